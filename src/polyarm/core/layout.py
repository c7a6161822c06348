"""Where each attribute of a state lies in memory. States with equal layouts share their machine code."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from polyarm.core.state import Copies, State

WORD = 8


@dataclass(frozen=True)
class Number:
    dtype: str
    size = WORD


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Repeated:
    """`Copies`, stored as the distance to the first and the distance from one to the next."""

    element: "Layout"
    size = 2 * WORD


@dataclass(frozen=True)
class Opaque:
    """A Python object, which compiled code cannot use."""

    size = 0


@dataclass(frozen=True)
class Layout:
    cls: type[State]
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
    def compilable(self) -> bool:
        return not any(isinstance(kind, Opaque) for part in self.parts() for _, kind in part.fields)


Kind = Number | Array | Repeated | Opaque | Layout


def layout_of(state: State) -> Layout:
    return Layout(type(state), tuple((name, _kind_of(value)) for name, value in vars(state).items()))


def _kind_of(value: object) -> Kind:
    match value:
        case bool() | np.bool_():
            return Number("bool")
        case np.unsignedinteger():
            return Number("uint64")
        case int() | np.integer():
            return Number("int64")
        case float() | np.floating():
            return Number("float64")
        case np.ndarray() if value.dtype.kind in "biuf" and value.ndim:
            return Array(value.dtype.name, value.ndim, not value.flags.writeable and value.flags.c_contiguous)
        case State():
            return layout_of(value)
        case Copies():
            return Repeated(layout_of(value.first))
    return Opaque()
