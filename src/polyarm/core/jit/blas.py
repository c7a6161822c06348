"""Matrix products for compiled code, by the BLAS that SciPy ships."""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, lower_builtin, type_callable

from polyarm.core.arrays import Floats

_SYMBOL = "polyarm_dgemm"
binding.add_symbol(_SYMBOL, get_cython_function_address("scipy.linalg.cython_blas", "dgemm"))


def add_product(target: Floats, kept: float, factor: float, left: Floats, right: Floats) -> None:
    """target = kept · target + factor · left @ right.

    Each may be a block of a larger matrix, but not an empty one, and `left` and `right` may be transposed.
    Up to 262,144 multiplications, OpenBLAS starts no threads of its own, which would compete with ours.
    """
    target[...] = kept * target + factor * (left @ right)


type_callable(add_product)(lambda context: lambda target, kept, factor, left, right: types.none)


@lower_builtin(add_product, types.Array, types.float64, types.float64, types.Array, types.Array)  # type: ignore[untyped-decorator]
def _call_blas(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """BLAS reads by columns, so it is asked for the transpose of the whole: rightᵀ @ leftᵀ."""
    target, left, right = (_matrix(context, builder, signature.args[i], args[i]) for i in (0, 3, 4))

    def by_address(*values: Any) -> list[Any]:
        return [cgutils.alloca_once_value(builder, value) for value in values]

    # The sizes are 64-bit words. A BLAS with 32-bit ones reads their low halves, which come first.
    given = by_address(right.letter, left.letter, target.columns, target.rows, right.rows, args[2])
    given += [right.data, *by_address(right.stride), left.data, *by_address(left.stride, args[1])]
    given += [target.data, *by_address(target.stride)]
    kind = ir.FunctionType(ir.VoidType(), [value.type for value in given])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, _SYMBOL), given)
    return context.get_dummy_value()


def _matrix(context: Any, builder: Any, kind: Any, value: Any) -> SimpleNamespace:
    """An array as BLAS describes one."""
    array, word, letter = context.make_array(kind)(context, builder, value), ir.IntType(64), ir.IntType(8)
    rows, columns = cgutils.unpack_tuple(builder, array.shape)
    down, across = (builder.sdiv(each, word(8)) for each in cgutils.unpack_tuple(builder, array.strides))
    plain = builder.and_(builder.icmp_signed("==", across, word(1)), builder.icmp_signed(">=", down, columns))
    return SimpleNamespace(
        data=array.data,
        rows=rows,
        columns=columns,
        letter=builder.select(plain, letter(ord("N")), letter(ord("T"))),
        stride=builder.select(plain, down, across),
    )
