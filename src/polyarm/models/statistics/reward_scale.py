"""The location, size and shape of the rewards so far: the source of every number that a user leaves out."""

import math

import numpy as np

from polyarm.core.arrays import Ints
from polyarm.core.numerics.maths import greater
from polyarm.core.state import State


class RewardScale(State):
    def __init__(self, arms: int) -> None:
        self.counts = np.zeros(arms)
        self.means = np.zeros(arms)
        self.squares = np.zeros(arms)
        # All rewards pooled: their count, mean and sums of powers of deviations.
        self.count = self.mean = self.second = self.third = self.fourth = 0.0
        self.within = 0.0
        # The same for the means of the arms that have been tried, each counted once.
        self.tried = self.centre = self.between = 0.0
        # Until two rewards differ `known` is 0 and the variance a guess, but then no choice depends on it.
        self.known = 0.0
        self.variance = 1.0
        self.kurtosis = 3.0
        self.within_variance = 0.0

    def update(self, arm: int, reward: float) -> None:
        self._pool(reward)
        before = self.means[arm]
        self.counts[arm] += 1.0
        after = before + (reward - before) / self.counts[arm]
        self.means[arm] = after
        self.squares[arm] += (reward - before) * (reward - after)
        self.within += (reward - before) * (reward - after)
        if self.counts[arm] == 1.0:
            self.tried += 1.0
            before = self.centre
        centre = self.centre + (after - before) / self.tried
        self.between += (after - before) * (after - centre + before - self.centre)
        self.centre = centre
        if self.second > 0.0:
            # One steady arm that takes nearly every step must not shrink the scale that the others are
            # judged by, so the variance is at least that between the arms.
            self.known = 1.0
            self.variance = max(self.second / self.count, self.between / max(self.tried - 1.0, 1.0))
            self.kurtosis = max(self.count * self.fourth / self.second / self.second, 3.0)
            self.within_variance = self.within / max(self.count - self.tried, 1.0)

    def _pool(self, reward: float) -> None:
        """One step of the running central moments (Pébay, 2008)."""
        n = self.count + 1.0
        step = (reward - self.mean) / n
        gain = step * step * n * self.count
        self.fourth += step * (step * (gain * (n * n - 3.0 * n + 3.0) + 6.0 * self.second) - 4.0 * self.third)
        self.third += step * (gain * (n - 2.0) - 3.0 * self.second)
        self.second += gain
        self.mean += step
        self.count = n

    def arm_variance(self, arm: int) -> float:
        """The arm's own variance, shrunk toward the pooled one.

        A variance takes about as many rewards to measure as their kurtosis: 3 if they are normal, 300 for
        clicks at 0.3%. So an arm that has not yet had a rare success is not taken to be steady. Nor is
        one that opened with a run of failures: it gets at least the variance within all the arms.
        """
        own = (self.squares[arm] + self.kurtosis * self.variance) / (self.counts[arm] + self.kurtosis)
        return greater(own, self.within_variance)

    def large_deviation(self) -> float:
        """The size of the deviations that make up the variance: 1 for rare clicks, 1.7 sd if normal."""
        return math.sqrt(self.variance * self.kurtosis)

    def rearranged(self, moved: Ints, added: Ints) -> None:
        if np.any(moved < 0):
            means = self.means[self.counts > 0]
            self.tried, self.centre = means.size, means.mean() if means.size else 0.0
            self.between = np.sum((means - self.centre) ** 2)
