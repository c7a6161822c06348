"""A state laid out in one block of bytes, which compiled code and Python both work on in place."""

import contextlib
import functools
import struct
import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Generic, cast

import numpy as np

from polyarm.core.errors import InputError
from polyarm.core.jit import compiler
from polyarm.core.jit.layout import Array, Layout, Number, Repeated, layout_of
from polyarm.core.jit.views import view_of
from polyarm.core.state import State, StateT

MOST_BYTES = 8 * 2**30
_CACHE_LINE = 64
# Examples of the arguments of each method, by name.
Examples = dict[str, tuple[object, ...]]


class Memory(Generic[StateT]):
    """A working copy of a state. `state` is a live view of it, and `method` compiles a way in."""

    def __init__(self, state: StateT) -> None:
        self.layout, self.original = layout_of(state), state
        self.compiled = compiler.ENABLED and self.layout.compilable
        size = size_of(state, self.layout)
        if size > MOST_BYTES:
            raise _too_large(f"{size / 2**30:,.0f} GiB")
        # Whole cache lines, so that two threads' states never share one.
        block = np.zeros(size + _CACHE_LINE, np.uint8)
        start = block.ctypes.data
        self.bytes, self._address = block[-start % _CACHE_LINE :][:size], _aligned(start)
        _write(state, self.layout, self.bytes, 0, _aligned(self.layout.size))

    @functools.cached_property
    def state(self) -> StateT:
        return self.view()

    def view(self) -> StateT:
        """A new live view. Once an arm has come or gone, an older one's arrays of arms have the wrong length."""
        return cast(StateT, view_of(self.original, self.layout, self.bytes))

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


class Calls:
    """A memory's methods as attributes. Each is compiled when first called: a program waits only for what it uses."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]: ...

    def __init__(self, memory: Memory[Any], short: Examples, long: Examples) -> None:
        owner = weakref.ref(self)  # So that the memory is freed as soon as this is dropped.

        def first_call(name: str, *arguments: object) -> Any:
            method = memory.method(name, *(short | long)[name], long=name in long)
            if calls := owner():
                setattr(calls, name, method)
            return method(*arguments)

        for name in *short, *long:
            setattr(self, name, functools.partial(first_call, name))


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
            struct.pack_into(kind.format, block, here, free - here, value.count, stride)
            copies = np.ndarray((value.count, stride), np.uint8, block, free)
            copies[1:] = copies[0]
            free += copies.size
    return free
