"""Each arm's count and total of rewards."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.models.statistics.forgetting import Sums


class ArmTotals(Sums):
    axes = {"counts": "arms", "totals": "arms", "shifts": "arms", "efficiencies": "arms"}

    def __init__(self, arms: int, discount: float | None = None, window: int | None = None) -> None:
        super().__init__(discount, window, features=0)
        self.counts = np.zeros(arms)
        self.totals = np.zeros(arms)
        self.shifts = np.zeros(arms)
        self.efficiencies = np.ones(arms)

    def accumulate(self, x: Floats, arm: int, reward: float, weight: float) -> None:
        self.counts[arm] += weight
        self.totals[arm] += weight * reward

    def taken_out(self, arm: int, weight: float) -> None:
        if self.counts[arm] == 0.0:
            self.totals[arm] = 0.0

    def fade(self, factor: float) -> None:
        for arm in range(self.counts.size):
            # Stop at 0, because arithmetic on the smallest floats is very slow.
            kept = factor if self.counts[arm] > 1e-100 else 0.0
            self.counts[arm] *= kept
            self.totals[arm] *= kept

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        if self.horizon == math.inf:  # The correction is for the whole history.
            self.shifts[arm], self.efficiencies[arm] = shift, efficiency

    def count(self, arm: int) -> float:
        return float(self.counts[arm] * self.efficiencies[arm])

    def total(self, arm: int) -> float:
        return float((self.totals[arm] + self.counts[arm] * self.shifts[arm]) * self.efficiencies[arm])
