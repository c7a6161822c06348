"""Many Beta draws at once."""

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.variates import gamma_constants, propose_gamma
from polyarm.core.state import State

# Above any sum of positions, so that one word can hold such a sum and a count.
_ONE = 1 << 42


class BetaSampler(State):
    """For each of many Beta(α, β) with shapes of 1 or more, a draw of p / (1 - p): a ratio of two gamma draws.

    The first try of every draw is made in one loop with no branch, which is vectorised. The few that it cannot be
    sure of are then settled one by one.
    """

    def __init__(self, size: int) -> None:
        # The numerators' gammas, then the denominators': their constants, and their first tries' random numbers.
        self.d, self.c, self.x, self.u = np.ones(2 * size), np.ones(2 * size), np.zeros(2 * size), np.zeros(2 * size)
        self.gammas, self.stocked = np.zeros(2 * size), False

    def shape(self, i: int, size: int, alpha: float, beta: float) -> None:
        """Set the shapes of one draw among so many."""
        self.d[i], self.c[i] = gamma_constants(alpha)
        self.d[size + i], self.c[size + i] = gamma_constants(beta)

    def draw(self, out: Floats, rng: Random) -> None:
        size, gammas, unsure = out.size, self.gammas, 0
        if not self.stocked:
            self._stock(size, rng)
        for i in range(2 * size):
            v, sure = propose_gamma(self.d[i], self.c[i], self.x[i], self.u[i])
            gammas[i] = self.d[i] * v if sure else 0.0
            unsure += 0 if sure else _ONE + i
        if unsure:
            self._settle(size, unsure, rng)
        for i in range(size):
            out[i] = gammas[i] / gammas[size + i]
        if rng.works_ahead:  # Numbers that have only just been written are slow to read.
            self._stock(size, rng)

    def _stock(self, size: int, rng: Random) -> None:
        rng.normals(self.x[: 2 * size])
        rng.uniforms(self.u[: 2 * size])
        self.stocked = rng.works_ahead

    @outlined
    def _settle(self, size: int, unsure: int, rng: Random) -> None:
        """`unsure` holds both their count and, if there is just one, its position."""
        only = unsure - _ONE
        for i in range(only, only + 1) if unsure < 2 * _ONE else range(2 * size):
            if self.gammas[i] == 0.0:
                self.gammas[i] = rng.settle_gamma(self.d[i], self.c[i], self.x[i], self.u[i])
