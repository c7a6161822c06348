"""Asks for memory before it is needed. A long table's rows come too slowly for the processor to see the pattern."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from polyarm.core.arrays import Floats

_FLOATS_IN_LINE = 8


def prefetch(values: Floats) -> None:
    for line in range((values.size + _FLOATS_IN_LINE - 1) // _FLOATS_IN_LINE):
        _prefetch_line(values[line * _FLOATS_IN_LINE :])


def _prefetch_line(values: Floats) -> None:
    pass


type_callable(_prefetch_line)(lambda context: lambda values: types.none)


@lower_builtin(_prefetch_line, types.Array)  # type: ignore[untyped-decorator]
def _generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = builder.bitcast(context.make_array(signature.args[0])(context, builder, args[0]).data, cgutils.voidptr_t)
    options = [cgutils.int32_t(value) for value in (0, 3, 1)]  # To be read; into every cache; as data.
    kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *options])
    return context.get_dummy_value()
