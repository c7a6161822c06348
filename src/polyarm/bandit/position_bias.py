"""How much less each position of a slate is seen, and what that means for its rewards."""

import math

import numpy as np

from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import Random
from polyarm.core.state import State

# Later positions share the bias of the last of these.
POSITIONS = 32
_ROWS, _PAID, _EARNED, _EXPECTED = range(4)
# A position's bias starts as that of the one above it, which counts for so many rewards that are not 0.
_PRIOR = 3.0
# Early rows count for less, as the estimates beside them were poor. A row's weight grows with this power of its number.
_RECENCY = 1.0


class PositionBias(State):
    """An arm earns its value times the chance that its position is seen (Craswell et al., 2008).

    That chance is what the position has earned over what the policy expected of its arms, relative to the best
    position's. So better arms at the top are not mistaken for a better position.

    Some of a position's zeros come from not being seen. That share of them is left out, at random, so any policy
    can learn from the rest as it would from the best position. If there are too few, the rewards are scaled up.
    """

    axes = {"sums": "fixed fixed"}

    def __init__(self) -> None:
        self.sums, self.rows, self.clicks_only, self.rng = np.zeros((POSITIONS, 4)), 0.0, True, Random()
        self._ratios = np.zeros(POSITIONS)

    @outlined
    def as_seen(self, position: int, expected: float, reward: float) -> float:
        """The reward to learn from, or NaN for none. Positions count from 0."""
        position = min(position, POSITIONS - 1)
        seen, sums = self.chance_seen(position), self.sums[position]
        self.clicks_only &= reward == 0.0 or reward == 1.0
        paid = (sums[_PAID] + 1e-9) / (sums[_ROWS] + 1e-9)
        if abs(expected) < math.inf:
            paid = seen * min(max(expected, 0.0), 0.99) if self.clicks_only else paid
            self._count(position, expected, reward)
        if reward != 0.0:
            return reward if self.clicks_only else reward * max(paid / seen, 1.0)
        return 0.0 if seen == 1.0 or self.rng.uniform() * (1.0 - paid) < seen - paid else math.nan

    def _count(self, position: int, expected: float, reward: float) -> None:
        self.rows += 1.0
        kept = (1.0 - 1.0 / (self.rows + 1.0)) ** _RECENCY
        for each in range(POSITIONS):
            for i in range(4):
                self.sums[each, i] *= kept
        sums = self.sums[position]
        sums[_ROWS], sums[_PAID] = sums[_ROWS] + 1.0, sums[_PAID] + (reward != 0.0)
        sums[_EARNED], sums[_EXPECTED] = sums[_EARNED] + abs(reward), sums[_EXPECTED] + abs(expected)

    def chance_seen(self, position: int) -> float:
        paid = earned = expected = 0.0
        for each in range(POSITIONS):
            sums = self.sums[each]
            paid, earned, expected = paid + sums[_PAID], earned + sums[_EARNED], expected + sums[_EXPECTED]
        if earned == 0.0 or expected == 0.0:
            return 1.0
        prior, ratio, best = _PRIOR * earned / paid, earned / expected, 0.0
        for each in range(POSITIONS):
            sums = self.sums[each]
            self._ratios[each] = ratio = (sums[_EARNED] + prior) / (sums[_EXPECTED] + prior / ratio)
            best = max(best, ratio if sums[_ROWS] > 0.0 else 0.0)
        return float(min(self._ratios[position] / best, 1.0))
