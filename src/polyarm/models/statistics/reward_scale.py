"""The location, size and shape of the rewards so far: the source of every number that a user leaves out."""

import math

from polyarm.core.jit.intrinsics import greater
from polyarm.core.jit.options import outlined
from polyarm.models.statistics.moments import ArmMoments, welford


class RewardScale(ArmMoments):
    def __init__(self, arms: int) -> None:
        super().__init__(arms)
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
        self.within += self.add(arm, reward)
        if self.counts[arm] == 1.0:  # The arm enters at the centre, which changes no sum.
            self.tried += 1.0
            before = self.centre
        self._move_mean(before, self.means[arm])
        if self.second > 0.0:
            # One steady arm that takes nearly every step must not shrink the scale that the others are
            # judged by, so the variance is at least that between the arms.
            self.known = 1.0
            self.variance = max(self.second / self.count, self.between / max(self.tried - 1.0, 1.0))
            self.kurtosis = max(self.count * self.fourth / self.second / self.second, 3.0)
            self.within_variance = self.within / max(self.count - self.tried, 1.0)

    def _move_mean(self, before: float, after: float) -> None:
        """One of the tried arms' means has changed."""
        centre = self.centre + (after - before) / self.tried
        self.between += (after - before) * (after - centre + before - self.centre)
        self.centre = centre

    def _pool(self, reward: float) -> None:
        """One step of the running central moments (Pébay, 2008)."""
        n = self.count + 1.0
        step = (reward - self.mean) * (1.0 / n)
        self.mean, gain = welford(self.mean, n, reward)
        self.fourth += step * (step * (gain * (n * n - 3.0 * n + 3.0) + 6.0 * self.second) - 4.0 * self.third)
        self.third += step * (gain * (n - 2.0) - 3.0 * self.second)
        self.second += gain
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

    def arm_removed(self, arm: int, first: int, places: int) -> None:
        if self.counts[arm] == 0.0:
            return
        mean, before = self.means[arm], self.between
        if self.tried > 1.0:  # It moves to the centre of the others, from where its leaving changes no sum.
            self._move_mean(mean, self.centre + (self.centre - mean) / (self.tried - 1.0))
        self.tried -= 1.0
        if self.tried == 0.0 or self.between < 1e-6 * before:
            self._sum_afresh(arm)

    @outlined
    def _sum_afresh(self, without: int) -> None:
        """Once an arm that was far from the rest is taken out, what is left is mostly rounding error."""
        self.tried = self.centre = self.between = 0.0
        for arm in range(self.counts.size):
            if self.counts[arm] > 0.0 and arm != without:
                self.tried += 1.0
                self._move_mean(self.centre, self.means[arm])
