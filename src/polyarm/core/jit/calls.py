"""Lets compiled code call a state's methods, and plain functions."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import errors, imputils
from numba.core.registry import cpu_target
from numba.core.typing.templates import Signature, fold_arguments
from numba.extending import lower_builtin, models, register_model

from polyarm.core.jit.pipeline import piece


class CallType(types.Callable):  # type: ignore[misc]
    """A function or, with an `owner`, a bound method, whose value is the owner's."""

    def __init__(self, function: Callable[..., Any], owner: Any = None) -> None:
        self.function, self.owner = function, owner
        self.bound = () if owner is None else (owner,)
        super().__init__(function.__name__ if owner is None else f"{owner.name}.{function.__name__}")

    @property
    def key(self) -> tuple[Any, ...]:
        return self.function, self.owner

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        parameters = inspect.Signature(list(inspect.signature(self.function).parameters.values())[len(self.bound) :])
        arguments = fold_arguments(
            parameters,
            args,
            kws,
            lambda index, parameter, given: types.unliteral(given),  # Or each constant would compile a version.
            lambda index, parameter, default: context.resolve_value_type(default),
            lambda index, parameter, given: types.StarArgTuple(given),
        )
        admit_callees(self.function)
        compiled = piece(self.function, (*self.bound, *arguments))
        return Signature(compiled.signature.return_type, arguments, self, parameters)

    def get_call_signatures(self) -> tuple[tuple[()], bool]:
        return (), True

    def get_impl_key(self, signature: Any) -> type:
        return CallType


register_model(CallType)(models.OpaqueModel)


@imputils.lower_constant(CallType)  # type: ignore[untyped-decorator]
def _function(context: Any, builder: Any, call: CallType, value: Any) -> Any:
    return context.get_dummy_value()


@lower_builtin(CallType, CallType, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
def _call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    call, *arguments = signature.args
    return _link(context, builder, piece(call.function, (*call.bound, *arguments)), args[1 - len(call.bound) :])


def call_method(context: Any, builder: Any, method: Callable[..., Any], owner: Any, *args: Any) -> Any:
    """A call from generated code, whose arguments are the owner's pointer and then whole numbers."""
    admit_callees(method)
    return _link(context, builder, piece(method, (owner, *[types.int64] * (len(args) - 1))), args)


def _link(context: Any, builder: Any, callee: Any, args: Any) -> Any:
    context.add_linking_libs(list(callee.library.with_callees))
    return imputils.user_function(callee.fndesc, ())(context, builder, callee.signature, args)


@functools.cache
def admit_callees(function: Callable[..., Any]) -> None:
    """Let compiled code call the plain Python functions that this one names, unless Numba has its own."""
    context, found = cpu_target.typing_context, inspect.getclosurevars(function)
    context.refresh()
    for value in *found.globals.values(), *found.nonlocals.values():
        if inspect.isfunction(value):
            try:
                context.resolve_value_type(value)
            except (ValueError, errors.TypingError):
                context.insert_global(value, CallType(value))
