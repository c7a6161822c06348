"""Loops over arrays that allocate nothing and are written so that they vectorise."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from polyarm.core.arrays import Floats, Ints, Reals
from polyarm.core.jit.intrinsics import bit_cast, greater, lesser, prefetch
from polyarm.core.jit.options import outlined, reordered
from polyarm.core.numerics.maths import exp, log
from polyarm.core.numerics.random import Random

_POSITION = 2**20 - 1
# Values are counted this many at a time, which costs about as much as one guess.
_STRETCH = 64
_FLOATS_IN_CACHE_LINE = 8


def fill(values: Reals, size: int, value: float) -> None:
    for i in range(size):
        values[i] = value


def copy(source: Floats, target: Floats) -> None:
    for i in range(source.size):
        target[i] = source[i]


def prefetch_all(values: Floats) -> None:
    """A long table's rows come too slowly for the processor to see the pattern, and ask for them itself."""
    for line in range((values.size + _FLOATS_IN_CACHE_LINE - 1) // _FLOATS_IN_CACHE_LINE):
        prefetch(values[line * _FLOATS_IN_CACHE_LINE :])


def gather(source: Floats, positions: Ints, target: Floats) -> None:
    for i in range(positions.size):
        target[i] = source[positions[i]]


def scale(source: Floats, factor: float, target: Floats) -> None:
    for i in range(source.size):
        target[i] = factor * source[i]


@reordered
def total(values: Floats, size: int) -> float:
    result = 0.0
    for i in range(size):
        result += values[i]
    return result


@reordered
def dot(left: Reals, right: Reals, size: int) -> float:
    result: float = left.dtype.type(0.0)
    for i in range(size):
        result += left[i] * right[i]
    return result


@reordered
def add_scaled(target: Reals, factor: float, source: Reals, size: int) -> None:
    factor = target.dtype.type(factor)
    for i in range(size):
        target[i] += factor * source[i]


def largest(values: Floats, size: int) -> float:
    top = -math.inf
    for i in range(size):
        top = greater(top, values[i])
    return top


def pick_largest(values: Floats, size: int, rng: Random) -> int:
    """The position of the largest of the first `size` values, with ties broken at random."""
    first = last = -math.inf
    for i in range(size):
        first, last = race(first, last, values[i], i)
    return winner(first, last) if winner(first, last) >= 0 else pick_among_ties(values, size, rng)


@outlined
def pick_among_ties(values: Floats, size: int, rng: Random) -> int:
    """`pick_largest`, where a race would probably not settle it."""
    top = largest(values, size)
    guessed = guess(_value_at, values, size, top, rng)
    if guessed >= 0:
        return guessed
    skip, start = rng.below(_occurrences(values[:size], top)), 0
    while start + _STRETCH < size:
        within = _occurrences(values[start : start + _STRETCH], top)
        if within > skip:
            break
        skip, start = skip - within, start + _STRETCH
    position = start
    for i in range(start, min(start + _STRETCH, size) - 1):
        skip -= values[i] == top
        position += skip >= 0
    return position


def guess(value_at: Callable[[Any, int], float], source: Any, size: int, wanted: float, rng: Random) -> int:
    """A position with the wanted value, or -1. Where there are many, guessing finds one long before a scan would."""
    for _ in range(size // _STRETCH):
        position = rng.below(size)
        if value_at(source, position) == wanted:
            return position
    return -1


def _value_at(values: Floats, position: int) -> float:
    return float(values[position])


def _occurrences(values: Floats, value: float) -> int:
    count = 0
    for i in range(values.size):
        count += values[i] == value
    return count


def race(first: float, last: float, value: float, position: int) -> tuple[float, float]:
    """One step of finding the largest value's position in a single pass, from two maxima that start at -∞.

    A value's lowest bits are replaced by its position in one, and by the position's complement in the other.
    The two point to the same place unless another value ties with it, or nearly does.
    """
    bits = bit_cast(np.float64(lesser(greater(value, -1e300), 1e300)), np.int64) & ~_POSITION
    tagged, reversed_ = bit_cast(bits | position, np.float64), bit_cast(bits | (position ^ _POSITION), np.float64)
    return greater(first, tagged), greater(last, reversed_)


def winner(first: float, last: float) -> int:
    """Where the `race` was won, or -1 if it was too close to call."""
    one, other = bit_cast(np.float64(first), np.int64), bit_cast(np.float64(last), np.int64)
    return int(one & _POSITION) if one ^ other == _POSITION else -1


def share_largest(values: Floats, size: int) -> None:
    """Turn values into the probabilities of `pick_largest`, in place."""
    top = largest(values, size)
    for i in range(size):
        values[i] = 1.0 if values[i] == top else 0.0
    normalise(values, size)


def normalise(weights: Floats, size: int) -> None:
    whole = total(weights, size)
    for i in range(size):
        weights[i] /= whole


def softmax(values: Floats, size: int, temperature: float) -> None:
    """Turn values into probabilities ∝ exp(value / temperature), in place. Infinite values share it all."""
    top = largest(values, size)
    for i in range(size):
        values[i] = 1.0 if values[i] == top else exp((values[i] - top) / temperature)
    normalise(values, size)


def gumbel(rng: Random) -> float:
    return -log(1e-300 - log(1.0 - rng.uniform()))


def add_gumbel(values: Floats, size: int, temperature: float, rng: Random) -> None:
    """Noise after which the values' order is that of `softmax` draws without replacement (Yellott, 1977)."""
    for i in range(size):
        values[i] += temperature * gumbel(rng)


def mix_even(probabilities: Floats, size: int, share: float) -> None:
    for i in range(size):
        probabilities[i] = (1.0 - share) * probabilities[i] + share / size


def pick(probabilities: Floats, size: int, rng: Random) -> int:
    """A position drawn from the probabilities. Rounding never lands it on one whose probability is 0."""
    left, position = rng.uniform(), 0
    for i in range(size - 1):
        left -= probabilities[i]
        position += left >= 0.0
    while position > 0 and not probabilities[position] > 0.0:
        position -= 1
    return position
