"""Teaches Numba what a state is: a pointer, with attributes at known offsets and methods on its class."""

import functools
import hashlib
import inspect
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, errors, imputils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)

from polyarm.core.guards import built_in, guarded_methods
from polyarm.core.jit.calls import CallType
from polyarm.core.jit.diagnosis import missing
from polyarm.core.jit.layout import WORD, Array, Kind, Layout, Number, Repeated
from polyarm.core.state import overwrite

_WORD = ir.IntType(8 * WORD)


class StateType(types.Type):  # type: ignore[misc]
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        # Numba names machine code after its argument types, so two layouts must never share a name.
        digest = hashlib.sha256(repr(layout).encode()).hexdigest()[:16]
        self._classes = tuple(part.cls for part in layout.parts())
        super().__init__(f"{layout.cls.__name__}_{digest}")

    @property
    def key(self) -> tuple[Any, ...]:
        """The name, unlike the layout, is the same in the process that reads the disk cache."""
        return self.name, self._classes


class _CopiesType(types.Type):  # type: ignore[misc]
    def __init__(self, element: StateType) -> None:
        self.element = element
        super().__init__(f"Copies_{element.name}")

    @property
    def key(self) -> StateType:
        return self.element


for _pointer in StateType, _CopiesType:
    register_model(_pointer)(models.OpaqueModel)


@functools.cache
def _type_of(kind: Kind) -> Any:
    match kind:
        case Number():
            return numba.from_dtype(np.dtype(kind.dtype))
        case Array():
            return types.Array(numba.from_dtype(np.dtype(kind.dtype)), kind.dimensions, "C")
        case Repeated():
            return _CopiesType(StateType(kind.element))
        case Layout():
            return StateType(kind)


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = StateType

    def generic_resolve(self, state: StateType, name: str) -> Any:
        if name in state.layout.places:
            return _type_of(state.layout.places[name][1])
        cls = state.layout.cls
        value = guarded_methods(cls).get(name) or getattr(cls, name, None)
        if inspect.isfunction(value):
            if built_in(value) and "NotImplementedError" in value.__code__.co_names:
                raise missing(cls, name)
            return CallType(value, state)
        return numba.typeof(value) if isinstance(value, int | float) else None


def place_at(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.gep(pointer, [_WORD(offset) if isinstance(offset, int) else offset], inbounds=True)


def word_at(builder: Any, pointer: Any, index: int) -> Any:
    """A distance or a shape. Knowing that it never changes lets LLVM vectorise the loops that use it."""
    word = builder.load(builder.bitcast(place_at(builder, pointer, index * WORD), _WORD.as_pointer()))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


@imputils.lower_getattr_generic(StateType)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, state: StateType, pointer: Any, name: str) -> Any:
    if name not in state.layout.places:
        value = getattr(state.layout.cls, name)
        return pointer if callable(value) else context.get_constant(numba.typeof(value), value)
    offset, kind = state.layout.places[name]
    place, wanted = place_at(builder, pointer, offset), _type_of(kind)
    if isinstance(kind, Number):
        return context.unpack_value(builder, wanted, builder.bitcast(place, _data(context, wanted)))
    if not isinstance(kind, Array):
        return place
    first = word_at(builder, place, 0)
    data = builder.inttoptr(first, place.type) if kind.shared else builder.gep(place, [first])
    data = builder.bitcast(data, _data(context, wanted.dtype))
    shape = [word_at(builder, place, 1 + axis) for axis in range(kind.dimensions)]
    strides = [_WORD(np.dtype(kind.dtype).itemsize)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    members = {"nitems": functools.reduce(builder.mul, shape), "itemsize": strides[-1], "data": data}
    members |= {"shape": cgutils.pack_array(builder, shape), "strides": cgutils.pack_array(builder, strides)}
    # Built as a value: `context.make_array` goes through memory, with three times the code to compile.
    model, array = context.data_model_manager[wanted], context.get_constant_null(wanted)
    for name, member in members.items():
        array = model.set(builder, array, member, name)
    return array


def _data(context: Any, number: Any) -> Any:
    return context.get_data_type(number).as_pointer()


@imputils.lower_setattr_generic(StateType)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    state, wanted = signature.args
    offset, kind = state.layout.places.get(name, (0, None))
    where = f"{state.layout.cls.__name__}.{name}"
    if not isinstance(kind, Number):
        raise errors.TypingError(f"{where} cannot be replaced: only a number set in __init__ can.")
    # Numba has already cast the value, and would round it without a word.
    if getattr(args[1], "opname", "") == "fptosi":
        raise errors.TypingError(f"{where} starts as a whole number but is given a float. Start it as 0.0.")
    place = builder.bitcast(place_at(builder, args[0], offset), _data(context, wanted))
    context.pack_value(builder, wanted, args[1], place)


def element_at(builder: Any, place: Any, index: Any, stride: Any) -> Any:
    """The address of one of the copies, or one row of the array, that is described at this place."""
    return builder.gep(place, [builder.add(word_at(builder, place, 0), builder.mul(index, stride))])


def _on_copies(function: Callable[..., Any], typer: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """Unlike Numba's `overload`, this compiles no function of its own for each kind of copies."""
    type_callable(function)(lambda context: typer)
    return lower_builtin(function, _CopiesType, *arguments)  # type: ignore[no-any-return]


def _element_type(copies: Any, index: Any) -> Any:
    return copies.element if isinstance(copies, _CopiesType) else None


@_on_copies(len, lambda copies: types.int64 if isinstance(copies, _CopiesType) else None)
def _count(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return word_at(builder, args[0], 1)


@_on_copies(operator.getitem, _element_type, types.Integer)
def _copy_at(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return element_at(builder, args[0], args[1], word_at(builder, args[0], 2))


@_on_copies(overwrite, lambda copies, target, source: types.none, types.Integer, types.Integer)
def _overwrite(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    stride = word_at(builder, args[0], 2)
    target, source = (element_at(builder, args[0], index, stride) for index in args[1:])
    cgutils.raw_memcpy(builder, target, source, stride, 1)
    return context.get_dummy_value()


@unbox(StateType)  # type: ignore[untyped-decorator]
def _unbox(state: StateType, address: Any, c: Any) -> Any:
    return NativeValue(c.builder.inttoptr(c.pyapi.long_as_longlong(address), cgutils.voidptr_t))
