"""Loops over arrays that allocate nothing and are written so that they vectorise."""

import math

from polyarm.core.arrays import Floats
from polyarm.core.options import compiled, reordered
from polyarm.core.random import Random


@compiled
def fill(values: Floats, size: int, value: float) -> None:
    for i in range(size):
        values[i] = value


@compiled
def copy(source: Floats, target: Floats) -> None:
    for i in range(source.size):
        target[i] = source[i]


@compiled
@reordered
def total(values: Floats, size: int) -> float:
    result = 0.0
    for i in range(size):
        result += values[i]
    return result


@compiled
@reordered
def dot(left: Floats, right: Floats, size: int) -> float:
    result = 0.0
    for i in range(size):
        result += left[i] * right[i]
    return result


@compiled
@reordered
def add_scaled(target: Floats, factor: float, source: Floats, size: int) -> None:
    for i in range(size):
        target[i] += factor * source[i]


@compiled
@reordered
def largest(values: Floats, size: int) -> float:
    top = -math.inf
    for i in range(size):
        top = values[i] if values[i] > top else top
    return top


@compiled
def pick_largest(values: Floats, size: int, rng: Random) -> int:
    """The position of the largest of the first `size` values, with ties broken at random."""
    top = largest(values, size)
    ties = position = 0
    for i in range(size):
        tied = values[i] == top
        ties += tied
        position += i * tied
    if ties > 1:
        skip = rng.below(ties)
        for position in range(size):
            skip -= values[position] == top
            if skip < 0:
                break
    return position


@compiled
def share_largest(values: Floats, size: int) -> None:
    """Turn values into the probabilities of `pick_largest`, in place."""
    top = largest(values, size)
    for i in range(size):
        values[i] = 1.0 if values[i] == top else 0.0
    normalise(values, size)


@compiled
def normalise(weights: Floats, size: int) -> None:
    factor = total(weights, size)
    for i in range(size):
        weights[i] /= factor


@compiled
def softmax(values: Floats, size: int, temperature: float) -> None:
    """Turn values into probabilities ∝ exp(value / temperature), in place. Infinite values share it all."""
    top = largest(values, size)
    for i in range(size):
        values[i] = 1.0 if values[i] == top else math.exp((values[i] - top) / temperature)
    normalise(values, size)


@compiled
def mix_even(probabilities: Floats, size: int, share: float) -> None:
    for i in range(size):
        probabilities[i] = (1.0 - share) * probabilities[i] + share / size


@compiled
def pick(probabilities: Floats, size: int, rng: Random) -> int:
    """A position drawn from the probabilities. Rounding never lands it on one whose probability is 0."""
    left, position = rng.uniform(), 0
    for i in range(size - 1):
        left -= probabilities[i]
        position += left >= 0.0
    while position > 0 and not probabilities[position] > 0.0:
        position -= 1
    return position
