"""Where each attribute of a state lies in memory. States with equal layouts share their machine code."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from polyarm.core.guards import built_in
from polyarm.core.state import Copies, State

WORD = 8


@dataclass(frozen=True, eq=False)
class Number:
    dtype: str
    size = WORD

    @cached_property
    def format(self) -> str:
        return np.dtype(self.dtype).char


@dataclass(frozen=True, eq=False)
class Array:
    """Stored as the distance to its data, then its shape. Distances let a state be copied as bytes.

    A shared array lies outside the state, and is stored by its address.
    """

    dtype: str
    dimensions: int
    shared: bool

    @property
    def size(self) -> int:
        return WORD * (1 + self.dimensions)

    @cached_property
    def format(self) -> str:
        return f"{1 + self.dimensions}q"


@dataclass(frozen=True, eq=False)
class Repeated:
    """`Copies`, stored as the distance to the first, their count, and the distance from one to the next."""

    element: "Layout"
    size = 3 * WORD
    format = "3q"


@dataclass(frozen=True, eq=False)
class Opaque:
    """A Python object, which compiled code cannot use."""

    size = 0


@dataclass(frozen=True, eq=False)
class Layout:
    """Get one from `layout_of`, which gives the same object for states of the same layout."""

    cls: type
    fields: tuple[tuple[str, "Kind"], ...]

    @cached_property
    def places(self) -> dict[str, tuple[int, "Kind"]]:
        """Each attribute's offset in bytes, and its kind."""
        places, offset = {}, 0
        for name, kind in self.fields:
            places[name] = offset, kind
            offset += kind.size
        return places

    @cached_property
    def size(self) -> int:
        return sum(kind.size for _, kind in self.fields)

    def parts(self) -> Iterator["Layout"]:
        """This layout and all those within it."""
        yield self
        for _, kind in self.fields:
            inner = kind.element if isinstance(kind, Repeated) else kind
            if isinstance(inner, Layout):
                yield from inner.parts()

    @cached_property
    def built_in(self) -> bool:
        """Is there no class of a user's in it?"""
        return all(built_in(part.cls) for part in self.parts())

    @cached_property
    def compilable(self) -> bool:
        return not any(isinstance(kind, Opaque) for part in self.parts() for _, kind in part.fields)

    @cached_property
    def uncarried(self) -> list[str]:
        """The attributes that may hold something learned, but that lie outside the state's memory."""
        fields = ((part.cls.__name__, name, kind) for part in self.parts() for name, kind in part.fields)
        return [f"{cls}.{name}" for cls, name, kind in fields if isinstance(kind, Opaque) and not name.startswith("_")]


Kind = Number | Array | Repeated | Opaque | Layout


def layout_of(state: State) -> Layout:
    cls: Any = type(state)
    return _layout(cls, tuple([(name, _kind_of(value)) for name, value in vars(state).items()]))


# Equal kinds are one object, so that they are quick to compare, and work out their places once.
_layout, _repeated = cache(Layout), cache(Repeated)
_NUMBERS: dict[Number, Any] = {
    Number("float64"): float | np.floating,
    Number("bool"): bool | np.bool_,
    Number("uint64"): np.unsignedinteger,
    Number("int64"): int | np.integer,
}
_OPAQUE = Opaque()


def _kind_of(value: Any) -> Kind:
    cls: Any = type(value)
    if number := _number(cls):
        return number
    if isinstance(value, np.ndarray):
        return _array(value.dtype, value.ndim, not value.flags.writeable and value.flags.c_contiguous)
    if isinstance(value, State):
        return layout_of(value)
    return _repeated(layout_of(value.first)) if isinstance(value, Copies) else _OPAQUE


@cache
def _number(cls: type) -> Number | None:
    return next((kind for kind, classes in _NUMBERS.items() if issubclass(cls, classes)), None)


@cache
def _array(dtype: np.dtype[Any], dimensions: int, shared: bool) -> Array | Opaque:
    return Array(dtype.str, dimensions, shared) if dtype.kind in "biuf" and dimensions else _OPAQUE
