"""Teaches Numba what a state is: a pointer, with attributes at known offsets and methods on its class."""

import functools
import hashlib
import inspect
import operator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, errors, imputils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    overload,
    overload_method,
    register_model,
    type_callable,
    unbox,
)

from polyarm.core.guards import built_in, guarded_methods
from polyarm.core.jit.calls import CallType
from polyarm.core.jit.diagnosis import missing
from polyarm.core.jit.layout import WORD, Array, Kind, Layout, Number, Repeated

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
    array = context.make_array(wanted)(context, builder)
    first = word_at(builder, place, 0)
    data = builder.inttoptr(first, place.type) if kind.shared else builder.gep(place, [first])
    data = builder.bitcast(data, _data(context, wanted.dtype))
    shape = [word_at(builder, place, 1 + axis) for axis in range(kind.dimensions)]
    strides = [_WORD(np.dtype(kind.dtype).itemsize)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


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


@lower_builtin(len, _CopiesType)  # type: ignore[untyped-decorator]
def _count(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return word_at(builder, args[0], 1)


type_callable(len)(lambda context: lambda copies: types.int64 if isinstance(copies, _CopiesType) else None)


@intrinsic  # type: ignore[untyped-decorator]
def _copy_at(typing: Any, copies: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return element_at(builder, args[0], args[1], word_at(builder, args[0], 2))

    return copies.element(copies, types.int64), generate


@overload(operator.getitem, strict=False)  # type: ignore[untyped-decorator]
def _getitem(copies: Any, index: Any) -> Any:
    if isinstance(copies, _CopiesType):
        return lambda copies, index: _copy_at(copies, index)
    return None


@intrinsic  # type: ignore[untyped-decorator]
def _overwrite(typing: Any, copies: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, args[1], args[2], word_at(builder, args[0], 2), 1)
        return context.get_dummy_value()

    return types.none(copies, target, source), generate


@overload_method(_CopiesType, "overwrite", strict=False)  # type: ignore[untyped-decorator]
def _copies_overwrite(copies: Any, target: Any, source: Any) -> Any:
    return lambda copies, target, source: _overwrite(copies, copies[target], copies[source])


@unbox(StateType)  # type: ignore[untyped-decorator]
def _unbox(state: StateType, address: Any, c: Any) -> Any:
    return NativeValue(c.builder.inttoptr(c.pyapi.long_as_longlong(address), cgutils.voidptr_t))
