"""Adds or removes an arm within a state's memory, at a cost that does not depend on how many arms there are.

The state was started with arms to spare, and its arrays are then cut short. The spare rows stay as they were
started, so a new arm only needs the arrays to be one row longer. The last arm takes the place of a removed one.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from polyarm.core.jit.calls import call_method
from polyarm.core.jit.layout import WORD, Array, Layout, Repeated
from polyarm.core.jit.native import StateType, element_at, place_at, word_at
from polyarm.core.state import ARMS, POOLED, State, axes_of

NONE_REMOVED = -1


def resize(state: State, arms: int, removed: int, blank: int) -> None:
    """Leave the state with so many arms. `blank` is the number of a spare arm that has never been used.

    Only for compiled, built-in states, in which an axis of arms is always an array's first.
    """
    raise TypeError("Only compiled code can resize a state in place.")


type_callable(resize)(lambda context: lambda state, arms, removed, blank: types.none)


@lower_builtin(resize, StateType, types.int64, types.int64, types.int64)  # type: ignore[untyped-decorator]
def _generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer, arms, removed, blank = args
    removing = builder.icmp_signed("!=", removed, removed.type(NONE_REMOVED))

    def notify(layout: Layout, state: Any, name: str, *numbers: Any) -> None:
        if getattr(layout.cls, name) is not getattr(State, name):
            call_method(context, builder, getattr(layout.cls, name), StateType(layout), state, *numbers)

    def follow_arms(kind: Any, place: Any) -> None:
        with builder.if_then(removing):
            stride = _row_bytes(builder, kind, place)
            hole, last, new = (element_at(builder, place, arm, stride) for arm in (removed, arms, blank))
            cgutils.raw_memmove(builder, hole, last, stride, 1)
            cgutils.raw_memcpy(builder, last, new, stride, 1)
        builder.store(arms, builder.bitcast(place_at(builder, place, WORD), arms.type.as_pointer()))

    def visit(layout: Layout, state: Any) -> None:
        with builder.if_then(removing):
            notify(layout, state, "arm_removed", removed, arms, builder.sub(arms, removed))
        for name, (offset, kind) in layout.places.items():
            first_axis, place = axes_of(layout.cls).get(name, [None])[0], place_at(builder, state, offset)
            if first_axis == ARMS:
                follow_arms(kind, place)
            elif isinstance(kind, Layout) and first_axis != POOLED:
                visit(kind, place)
            elif isinstance(kind, Repeated):
                with cgutils.for_range(builder, word_at(builder, place, 1)) as copies:
                    visit(kind.element, element_at(builder, place, copies.index, _row_bytes(builder, kind, place)))
        notify(layout, state, "arms_changed")

    visit(signature.args[0].layout, pointer)
    return context.get_dummy_value()


def _row_bytes(builder: Any, kind: Array | Repeated, place: Any) -> Any:
    if isinstance(kind, Repeated):
        return word_at(builder, place, 2)
    size = ir.IntType(8 * WORD)(np.dtype(kind.dtype).itemsize)
    for axis in range(1, kind.dimensions):
        size = builder.mul(size, word_at(builder, place, 1 + axis))
    return size
