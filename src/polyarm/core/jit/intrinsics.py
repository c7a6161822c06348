"""Single instructions that Python has no word for. Uncompiled, each is the plain function that stands here."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from polyarm.core.arrays import Floats


def greater(first: float, second: float) -> float:
    """`max`, for numbers that are never NaN. Unlike `max`, it lets a loop be vectorised."""
    return max(first, second)


def lesser(first: float, second: float) -> float:
    return min(first, second)


def bit_cast(value: Any, kind: Any) -> Any:
    """A NumPy number's bits as a number of another kind. Numba's `view` takes far longer to compile."""
    return value.view(kind)


def prefetch(values: Floats) -> None:
    """Ask for the cache line in which these values start, before they are needed."""


def _declare(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.module.declare_intrinsic(name, [arguments[0].type], kind)


def _compile_as(function: Callable[[float, float], float], instruction: str) -> None:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        args = [context.cast(builder, *each, types.float64) for each in zip(args, signature.args, strict=True)]
        return builder.call(_declare(builder, instruction, args[0].type, args), args, fastmath=("nnan", "nsz"))

    type_callable(function)(lambda context: lambda first, second: types.float64)
    lower_builtin(function, types.Any, types.Any)(generate)


def _generate_bit_cast(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.bitcast(args[0], context.get_value_type(signature.return_type))


def _generate_prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    options = [ir.IntType(32)(value) for value in (0, 3, 1)]  # To be read; into every cache; as data.
    given = [builder.bitcast(data, ir.IntType(8).as_pointer()), *options]
    builder.call(_declare(builder, "llvm.prefetch", ir.VoidType(), given), given)
    return context.get_dummy_value()


_compile_as(greater, "llvm.maxnum")
_compile_as(lesser, "llvm.minnum")
type_callable(bit_cast)(lambda context: lambda value, kind: kind.instance_type)
lower_builtin(bit_cast, types.Number, types.NumberClass)(_generate_bit_cast)
type_callable(prefetch)(lambda context: lambda values: types.none)
lower_builtin(prefetch, types.Array)(_generate_prefetch)
