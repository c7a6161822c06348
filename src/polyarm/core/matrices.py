"""Matrix products for compiled code, by the BLAS that SciPy ships."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, lower_builtin, type_callable

from polyarm.core.arrays import Floats

_SYMBOL = "polyarm_dgemm"
binding.add_symbol(_SYMBOL, get_cython_function_address("scipy.linalg.cython_blas", "dgemm"))


def add_product(target: Floats, kept: float, left: Floats, right: Floats, transposed: bool) -> None:
    """target = kept · target + left @ right, with `left` transposed first if asked.

    Each may be a block of a larger matrix, but not an empty one. Up to 262,144 multiplications, OpenBLAS
    starts no threads of its own, which would compete with ours.
    """
    target[...] = kept * target + (left.T if transposed else left) @ right


type_callable(add_product)(lambda context: lambda target, kept, left, right, transposed: types.none)


@lower_builtin(add_product, types.Array, types.Float, types.Array, types.Array, types.Boolean)  # type: ignore[untyped-decorator]
def _call_blas(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """BLAS reads by columns, so it is asked for the transpose: targetᵀ += rightᵀ @ leftᵀ."""
    word, letter = ir.IntType(64), ir.IntType(8)
    target, left, right = (context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 2, 3))

    def by_address(value: Any) -> Any:
        return cgutils.alloca_once_value(builder, value)

    def located(matrix: Any) -> tuple[Any, Any]:
        return matrix.data, by_address(builder.sdiv(builder.extract_value(matrix.strides, 0), word(8)))

    # The sizes are 64-bit words. A BLAS with 32-bit ones reads their low halves, which come first.
    rows, columns = cgutils.unpack_tuple(builder, target.shape)
    flags = letter(ord("N")), builder.select(args[4], letter(ord("T")), letter(ord("N")))
    numbers = columns, rows, builder.extract_value(right.shape, 0), ir.DoubleType()(1.0)
    given = [
        *map(by_address, (*flags, *numbers)),
        *located(right),
        *located(left),
        by_address(args[1]),
        *located(target),
    ]
    kind = ir.FunctionType(ir.VoidType(), [value.type for value in given])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, _SYMBOL), given)
    return context.get_dummy_value()
