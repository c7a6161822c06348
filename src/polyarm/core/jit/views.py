"""A state's memory as Python sees it: the state's own class, whose numbers and arrays lie in the block."""

import functools
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyarm.core.guards import guarded_methods
from polyarm.core.jit.layout import Array, Layout, Number, Repeated
from polyarm.core.state import ARMS, POOLED, State, axes_of

# The count and the stride of each level of copies that a view spans.
Stack = tuple[tuple[int, int], ...]


def view_of(original: State, layout: Layout, block: Any, at: int = 0, stack: Stack = ()) -> State:
    """The original supplies what lies outside the block. With a `stack`, every array has those axes first."""
    view = object.__new__(_view_class(layout))
    attributes = vars(view)
    for (name, (offset, kind)), value in zip(layout.places.items(), vars(original).values(), strict=True):
        here = at + offset
        if isinstance(kind, Number):
            value = _stacked(np.ndarray((), kind.dtype, block, here), stack)
        elif isinstance(kind, Array) and not kind.shared:
            distance, *shape = struct.unpack_from(kind.format, block, here)
            value = _stacked(np.ndarray(shape, kind.dtype, block, here + distance), stack)
        elif isinstance(kind, Layout):
            value = view_of(value, kind, block, here, stack)
        elif isinstance(kind, Repeated):
            value = CopiesView(value.first, kind, block, here, stack)
        attributes[name] = value
    return view


def _stacked(first: NDArray[Any], stack: Stack) -> NDArray[Any]:
    if not stack:
        return first
    counts, strides = zip(*stack, strict=True)
    return np.lib.stride_tricks.as_strided(first, (*counts, *first.shape), (*strides, *first.strides))


@functools.cache
def _view_class(layout: Layout) -> type[State]:
    def number(name: str) -> property:
        return property(lambda self: vars(self)[name][()], lambda self, value: vars(self)[name].__setitem__((), value))

    numbers = {name: number(name) for name, kind in layout.fields if isinstance(kind, Number)}
    return type(layout.cls.__name__, (layout.cls,), {**guarded_methods(layout.cls), **numbers, "is_view": True})


def class_of(view: State) -> type:
    return type(view).__bases__[0]


class CopiesView:
    def __init__(self, first: State, kind: Repeated, block: Any, at: int, stack: Stack) -> None:
        distance, self._count, self._stride = struct.unpack_from(kind.format, block, at)
        self._block, self._stack = block[at + distance :], stack
        self._view = functools.lru_cache(16)(functools.partial(view_of, first, kind.element, self._block))

    def __len__(self) -> int:
        return int(self._count)

    def __getitem__(self, index: int) -> State:
        return self._view(index * self._stride)

    def __iter__(self) -> Iterator[State]:
        return map(self.__getitem__, range(self._count))

    def bytes_of(self, index: int) -> Any:
        return self._block[index * self._stride :][: self._stride]

    def together(self) -> State:
        """One view of all the copies, in which each array has a first axis for them."""
        return self._view(0, (*self._stack, (self._count, self._stride)))


def saved_attributes(view: State) -> Iterator[tuple[str, NDArray[Any] | State | CopiesView]]:
    """A number comes as an array with no axes, so that it can be written to."""
    for name, value in vars(view).items():
        saved = value.flags.writeable if isinstance(value, np.ndarray) else isinstance(value, State | CopiesView)
        if saved and not name.startswith("_"):
            yield name, value


def saved_arrays(view: State, prefix: str = "") -> dict[str, NDArray[Any]]:
    """Every number and array that a view keeps, live, by dotted name. `Copies` add a first axis."""
    found = {}
    for name, value in saved_attributes(view):
        if isinstance(value, np.ndarray):
            found[prefix + name] = value
        else:
            found |= saved_arrays(value.together() if isinstance(value, CopiesView) else value, f"{prefix}{name}.")
    return found


def parts(view: State, one_arm: bool = False) -> Iterator[tuple[State, bool]]:
    """Every state within a view, the innermost first, and whether it was started for a single arm."""
    for name, value in vars(view).items():
        if isinstance(value, State | CopiesView):
            alone = one_arm or axes_of(class_of(view)).get(name) in ([POOLED], [ARMS])
            for inner in value if isinstance(value, CopiesView) else [value]:
                yield from parts(inner, alone)
    yield view, one_arm
