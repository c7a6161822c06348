"""Checks on a user's own `probabilities` and `choose`."""

from typing import Any

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import CodeError
from polyarm.core.guards import Method
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import fill

# Single precision, summed over many arms, stays within this.
_TOLERANCE = 1e-5


def fills_distribution(method: Method, name: str) -> Method:
    message = f"{name} must fill `out` with a probability for each of the `arms`: none below 0, and summing to 1."

    def checked(self: Any, x: Floats, arms: Ints, out: Floats) -> None:
        fill(out, arms.size, 0.0)
        method(self, x, arms, out)
        total = least = 0.0
        for i in range(arms.size):
            total, least = total + out[i], min(least, out[i])
        if not (abs(total - 1.0) < _TOLERANCE and least > -1e-12):
            raise CodeError(message)

    return checked


def returns_eligible(method: Method, name: str) -> Method:
    message = f"{name} must return one of the eligible `arms`."

    def checked(self: Any, x: Floats, arms: Ints, rng: Random) -> int:
        arm = method(self, x, arms, rng)
        if 0 <= arm < arms.size and arms[int(arm)] == arm:  # As it is when every arm is eligible.
            return int(arm)
        for eligible in arms:
            if eligible == arm:
                return int(eligible)
        raise CodeError(message)

    return checked
