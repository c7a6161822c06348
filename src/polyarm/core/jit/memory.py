"""A state laid out in one block of bytes, which compiled code and Python both work on in place."""

import contextlib
import functools
import struct
from collections.abc import Callable, Iterator
from typing import Any, Generic, cast

import numpy as np
from numpy.typing import NDArray

from polyarm.core.errors import InputError
from polyarm.core.jit import compiler
from polyarm.core.jit.layout import Array, Layout, Number, Repeated, layout_of
from polyarm.core.state import Copies, State, StateT

MOST_BYTES = 8 * 2**30
_CACHE_LINE = 64


class Memory(Generic[StateT]):
    """A working copy of a state. `state` is a live view of it, and `method` compiles a way in."""

    def __init__(self, state: StateT) -> None:
        self.layout = layout_of(state)
        self.compiled = compiler.ENABLED and self.layout.compilable
        size = size_of(state, self.layout)
        if size > MOST_BYTES:
            raise _too_large(f"{size / 2**30:,.0f} GiB")
        # Whole cache lines, so that two threads' states never share one.
        block = np.zeros(size + _CACHE_LINE, np.uint8)
        start = block.ctypes.data
        self.bytes, self._address = block[-start % _CACHE_LINE :][:size], _aligned(start)
        _write(state, self.layout, self.bytes, 0, _aligned(self.layout.size))
        self._original = state

    @functools.cached_property
    def state(self) -> StateT:
        return cast(StateT, _view(vars(self).pop("_original"), self.layout, self.bytes, 0))

    def method(self, name: str, *examples: object, long: bool = False) -> Callable[..., Any]:
        """The state's method, compiled for arguments of exactly the examples' types, which it trusts.

        A `long` one lets other threads run meanwhile.
        """
        if not self.compiled:
            method: Callable[..., Any] = getattr(self.state, name)
            return np.errstate(all="ignore")(method)
        call = functools.partial(compiler.entry(self.layout, name, examples, long), self._address)
        call.keeps_alive = self  # type: ignore[attr-defined]
        return call


@contextlib.contextmanager
def within_memory() -> Iterator[None]:
    """Around the building of a state, whose arrays may be too large even to reserve."""
    try:
        yield
    except MemoryError:
        raise _too_large("more memory than there is") from None


def _too_large(amount: str) -> InputError:
    return InputError(
        f"This would take {amount}, and the limit is {MOST_BYTES // 2**30} GiB. "
        "Use fewer arms, features or contexts, or a shorter window."
    )


def parts(view: State, one_arm: bool = False) -> Iterator[tuple[State, bool]]:
    """Every state within a view, the innermost first, and whether it was started for a single arm."""
    for value in vars(view).values():
        for inner in value if isinstance(value, _CopiesView) else [value]:
            if isinstance(inner, State):
                yield from parts(inner, one_arm or view.holds_one_arm)
    yield view, one_arm


def leaves(view: State, prefix: str = "") -> dict[str, NDArray[Any]]:
    """Every number and array that a view keeps, live, by dotted name. `Copies` add a first axis."""
    found = {}
    for name, value in vars(view).items():
        if name.startswith("_"):
            continue
        if isinstance(value, np.ndarray) and value.flags.writeable:
            found[prefix + name] = value
        elif isinstance(value, State):
            found |= leaves(value, f"{prefix}{name}.")
        elif isinstance(value, _CopiesView):
            for path, first in leaves(value[0], f"{prefix}{name}.").items():
                shape, strides = (value.count, *first.shape), (value.stride, *first.strides)
                found[path] = np.lib.stride_tricks.as_strided(first, shape, strides)
    return found


def size_of(state: State, layout: Layout | None = None) -> int:
    layout = layout or layout_of(state)
    return _aligned(layout.size) + _data_size(state, layout)


def _aligned(size: int) -> int:
    return -(-size // _CACHE_LINE) * _CACHE_LINE


def _data_size(state: State, layout: Layout) -> int:
    size = 0
    for (_, kind), value in zip(layout.fields, vars(state).values(), strict=True):
        if isinstance(kind, Array) and not kind.shared:
            size += _aligned(value.nbytes)
        elif isinstance(kind, Layout):
            size += _data_size(value, kind)
        elif isinstance(kind, Repeated):
            size += value.count * size_of(value.first, kind.element)
    return size


def _write(state: State, layout: Layout, block: Any, at: int, free: int) -> int:
    """Put the state's fields at `at` and its arrays from `free` on. Returns the first byte still free."""
    for (offset, kind), value in zip(layout.places.values(), vars(state).values(), strict=True):
        here = at + offset
        if isinstance(kind, Number):
            struct.pack_into(kind.format, block, here, value)
        elif isinstance(kind, Array):
            struct.pack_into(kind.format, block, here, value.ctypes.data if kind.shared else free - here, *value.shape)
            if value.size and not kind.shared:
                np.ndarray(value.shape, value.dtype, block, free)[...] = value
                free += _aligned(value.nbytes)
        elif isinstance(kind, Layout):
            free = _write(value, kind, block, here, free)
        elif isinstance(kind, Repeated):
            header = _aligned(kind.element.size)
            stride = _write(value.first, kind.element, block, free, free + header) - free
            struct.pack_into(kind.format, block, here, free - here, stride)
            copies = np.ndarray((value.count, stride), np.uint8, block, free)
            copies[1:] = copies[0]
            free += copies.size
    return free


def _view(state: State, layout: Layout, block: Any, at: int) -> State:
    view = object.__new__(_view_class(layout))
    attributes = vars(view)
    for (name, (offset, kind)), value in zip(layout.places.items(), vars(state).values(), strict=True):
        here = at + offset
        if isinstance(kind, Number):
            value = np.ndarray((), kind.dtype, block, here)
        elif isinstance(kind, Array) and not kind.shared:
            value = np.ndarray(value.shape, value.dtype, block, here + struct.unpack_from(kind.format, block, here)[0])
        elif isinstance(kind, Layout):
            value = _view(value, kind, block, here)
        elif isinstance(kind, Repeated):
            distance, stride = struct.unpack_from(kind.format, block, here)
            value = _CopiesView(value, kind.element, block[here + distance :], stride)
        attributes[name] = value
    return view


@functools.cache
def _view_class(layout: Layout) -> type[State]:
    """The state's own class, with its numbers read from the block and written to it."""

    def number(name: str) -> property:
        return property(lambda self: vars(self)[name][()], lambda self, value: vars(self)[name].fill(value))

    numbers = {name: number(name) for name, kind in layout.fields if isinstance(kind, Number)}
    return type(layout.cls.__name__, (layout.cls,), {**numbers, "is_view": True})


class _CopiesView:
    def __init__(self, copies: Copies[Any], layout: Layout, block: NDArray[np.uint8], stride: int) -> None:
        self.first, self.count = copies.first, copies.count
        self.layout, self.block, self.stride = layout, block, stride
        self._recent = functools.lru_cache(16)(functools.partial(_view, self.first, layout, block))

    def __getitem__(self, index: int) -> State:
        return self._recent(index * self.stride)

    def overwrite(self, target: int, source: int) -> None:
        self.block[target * self.stride :][: self.stride] = self.block[source * self.stride :][: self.stride]

    def __iter__(self) -> Iterator[State]:
        return map(self.__getitem__, range(self.count))
