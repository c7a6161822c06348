"""Running means and variances."""

import numpy as np

from polyarm.core.jit.options import fused
from polyarm.core.state import State


@fused
def welford(mean: float, count: float, value: float) -> tuple[float, float]:
    """The mean once `value` has come as number `count`, and what it adds to the sum of squared deviations.

    Unlike a sum of squares less a squared sum, this loses no digits to a large mean (Welford, 1962).
    """
    after = mean + (value - mean) * (1.0 / count)
    return after, (value - mean) * (value - after)


class ArmMoments(State):
    """Each arm's count of rewards, their mean, and the sum of their squared deviations from it."""

    axes = {"counts": "arms", "means": "arms", "squares": "arms"}

    def __init__(self, arms: int) -> None:
        self.counts, self.means, self.squares = np.zeros(arms), np.zeros(arms), np.zeros(arms)

    def add(self, arm: int, reward: float) -> float:
        """Returns what the reward adds to the squares."""
        count = self.counts[arm] + 1.0
        mean, square = welford(self.means[arm], count, reward)
        self.counts[arm], self.means[arm] = count, mean
        self.squares[arm] += square
        return square
