"""Looks back over a few values for a wild one, which no running mean could have told when it came first."""

import math

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined


@outlined
def wild_extreme(values: Floats, size: int, side: float, spans: float, most: int) -> tuple[float, float, float]:
    """The extreme value on this side, 1 or -1; the next one in; and the span of all but the extreme.

    The span is 0 unless the extreme lies so many spans beyond the next, and came no more than `most` times.
    """
    extreme, following, opposite, count = -math.inf, -math.inf, math.inf, 0
    for i in range(size):
        extreme, opposite = max(extreme, side * values[i]), min(opposite, side * values[i])
    for i in range(size):
        if side * values[i] == extreme:
            count += 1
        else:
            following = max(following, side * values[i])
    span = following - opposite
    wild = count <= most and extreme - following > spans * span > 0.0
    return side * extreme, side * following, span if wild else 0.0
