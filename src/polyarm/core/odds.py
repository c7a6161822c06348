"""Many Beta draws at once."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.maths import log
from polyarm.core.options import fused
from polyarm.core.random import Random, gamma_constants, propose_gamma, reserved
from polyarm.core.state import State


class Gammas(State):
    """The constants of many gamma draws, and the normal and uniform numbers of their first tries."""

    def __init__(self, size: int) -> None:
        self.d, self.c, self.x, self.u = np.ones(size), np.ones(size), np.zeros(size), np.zeros(size)

    def attempt(self, i: int, x: float, bits: np.int64) -> tuple[float, bool]:
        u = float(bits & (2**32 - 1)) * 2.0**-32
        v, sure = propose_gamma(self.d[i], self.c[i], x, u)
        value = self.d[i] * v
        self.x[i], self.u[i] = x, u
        return value, sure

    def settle(self, i: int, rng: Random) -> float:
        return rng.settle_gamma(self.d[i], self.c[i], self.x[i], self.u[i])


class Odds(State):
    """For each of many Beta(α, β) with shapes of 1 or more, a draw of p / (1 - p): a ratio of two gamma draws.

    The first try of every draw is made in one loop with no branch, which is vectorised. The few that it cannot be
    sure of are then settled one by one.
    """

    def __init__(self, size: int) -> None:
        self.above, self.below = Gammas(size), Gammas(size)

    def shape(self, i: int, alpha: float, beta: float) -> None:
        self.above.d[i], self.above.c[i] = gamma_constants(alpha)
        self.below.d[i], self.below.c[i] = gamma_constants(beta)

    def draw(self, out: Floats, rng: Random) -> None:
        size = self.above.d.size
        if self._attempt(out, size, rng.reserve(2 * size)):
            for i in range(size):
                if not out[i] > 0.0:
                    out[i] = self.above.settle(i, rng) / self.below.settle(i, rng)

    def _attempt(self, out: Floats, size: int, start: np.uint64) -> int:
        """Returns how many are unsure, and leaves those negative."""
        unsure = 0
        for i in range(size):
            first, second = reserved(start, 2 * i), reserved(start, 2 * i + 1)
            x, y = _two_normals(float((first >> 24) & (2**40 - 1)) + 0.5, float(first & (2**24 - 1)) + 0.5)
            above, above_sure = self.above.attempt(i, x, second)
            below, below_sure = self.below.attempt(i, y, second >> 32)
            out[i] = math.copysign(above / below, 1.0 if above_sure & below_sure else -1.0)
            unsure += not (above_sure & below_sure)
        return unsure


@fused
def _two_normals(radial: float, angular: float) -> tuple[float, float]:
    """Box and Muller's (1958) transform of two uniform numbers, of 40 and 24 bits. It needs no table."""
    radius = math.sqrt(-2.0 * log(radial * 2.0**-40))
    h = (angular * 2.0**-24 - 0.5) * (math.pi / 2.0)  # A quarter of the angle, for which short series do.
    s = h * h
    sine = h * (1.0 - s * (1 / 6 - s * (1 / 120 - s * (1 / 5040 - s * (1 / 362880)))))
    cosine = 1.0 - s * (1 / 2 - s * (1 / 24 - s * (1 / 720 - s * (1 / 40320 - s * (1 / 3628800)))))
    sine, cosine = 2.0 * sine * cosine, 1.0 - 2.0 * sine * sine
    return radius * 2.0 * sine * cosine, radius * (1.0 - 2.0 * sine * sine)
