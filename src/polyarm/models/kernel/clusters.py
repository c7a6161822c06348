"""One arm's past contexts and rewards, in a fixed amount of room."""

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.vectors import copy, fill
from polyarm.core.state import State

# A cluster that has faded to less than this share of one reward is dropped.
_NEGLIGIBLE = 0.02


class Clusters(State):
    """Groups of observations, each with its count, mean reward, and every feature's mean and variance.

    Features are kept in their own units, so a new scale or metric spoils nothing.
    """

    axes = {
        "counts": "fixed",
        "rewards": "fixed",
        "scatters": "fixed",
        "centres": "fixed features",
        "variances": "fixed features",
    }

    def __init__(self, budget: int, features: int) -> None:
        self.size = 0
        self.counts = np.zeros(budget)
        self.rewards = np.zeros(budget)
        self.centres = np.zeros((budget, features))
        self.variances = np.zeros((budget, features))
        # The sum of the squared deviations of the cluster's rewards from their mean.
        self.scatters = np.zeros(budget)
        self.total = 0.0

    def add(self, x: Floats, reward: float) -> None:
        i = self.size
        self.counts[i], self.rewards[i], self.scatters[i] = 1.0, reward, 0.0
        copy(x, self.centres[i])
        fill(self.variances[i], x.size, 0.0)
        self.size += 1
        self.total += 1.0

    def merge(self, kept: int, other: int) -> None:
        """Pool two clusters. The second is left empty until `tidy`."""
        count = self.counts[kept] + self.counts[other]
        share = self.counts[other] / count
        centre, variance = self.centres[kept], self.variances[kept]
        for j in range(centre.size):
            gap = self.centres[other, j] - centre[j]
            centre[j] += share * gap
            variance[j] += share * (self.variances[other, j] - variance[j] + (1.0 - share) * gap * gap)
        gap = self.rewards[other] - self.rewards[kept]
        self.rewards[kept] += share * gap
        self.scatters[kept] += self.scatters[other] + self.counts[kept] * share * gap * gap
        self.counts[kept], self.counts[other] = count, 0.0

    def fade(self, factor: float) -> None:
        for i in range(self.size):
            self.counts[i] *= factor
            self.scatters[i] *= factor
        self.tidy()

    @outlined
    def tidy(self) -> None:
        size, self.total = 0, 0.0
        for i in range(self.size):
            if self.counts[i] >= _NEGLIGIBLE:
                self.counts[size], self.rewards[size] = self.counts[i], self.rewards[i]
                self.scatters[size] = self.scatters[i]
                copy(self.centres[i], self.centres[size])
                copy(self.variances[i], self.variances[size])
                self.total += self.counts[size]
                size += 1
        self.size = size

    def sound(self, arms: int) -> bool:
        return 0 <= self.size < self.counts.size and bool(np.all(self.counts[: self.size] >= _NEGLIGIBLE))
