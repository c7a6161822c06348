"""Arms that learn from each other."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.intrinsics import greater, lesser
from polyarm.core.problem import Problem
from polyarm.models.model import Beliefs, Model
from polyarm.models.statistics.reward_scale import RewardScale

# The prior's variance is this share of that between the arms' means, which is partly noise. The prior is never
# worth more than a share of the rewards that an arm gets under an even split.
_APART, _MOST_SHARE = 0.8, 0.125
_TOWARD_BEST = 0.9


class Pooled(Model):
    """Each arm's mean, shrunk toward the others' by how little the arms have differed (empirical Bayes).

    A reward's variance is φ · (mean − lowest) · (highest − mean), from the lowest and highest rewards so far, with a
    dispersion φ of at most 1 for each arm (Wedderburn, 1974). For clicks that is p(1 − p). An arm's spread takes
    this variance near the best arm's mean, since the question is whether it could be that good. So rates near 0
    and near 1 are both judged rightly.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], pa.Greedy(Pooled()))
    >>> bandit.update_many(["a", "a", "b", "b"], [1, 1, 0, 1])
    >>> 0.5 < bandit.values()["b"] < bandit.values()["a"] < 1
    True
    """

    posterior = True

    def start(self, problem: Problem) -> Beliefs:
        return PooledBeliefs(problem)


class PooledBeliefs(Beliefs):
    axes = {"shifts": "arms", "efficiencies": "arms"}

    def __init__(self, problem: Problem) -> None:
        self.scale = RewardScale(problem.arms)
        self.shifts, self.efficiencies = np.zeros(problem.arms), np.ones(problem.arms)
        self.lowest = self.highest = 0.0
        # How many rewards the prior is worth, and φ for all arms together.
        self.prior_count = self.dispersion = 1.0
        self._best = 0.0

    def update(self, x: Floats, arm: int, reward: float) -> None:
        scale = self.scale
        scale.update(arm, reward)
        self.lowest = min(self.lowest, reward) if scale.count > 1.0 else reward
        self.highest = max(self.highest, reward) if scale.count > 1.0 else reward
        if scale.known:
            # As in `RewardScale.arm_variance`, a variance takes as many rewards to measure as their kurtosis.
            most = self._most_variance(scale.mean)
            room = max(scale.count * most - (scale.second - scale.within), 0.0) * (1.0 - scale.tried / scale.count)
            self.dispersion = min((scale.within + scale.kurtosis * scale.variance) / (room + scale.kurtosis * most), 1)
            noise, doubt = self.dispersion * self._most_variance(scale.centre), scale.variance
            if scale.tried > 2.0 and scale.within > 0.0:
                least = noise / _MOST_SHARE * self.shifts.size / scale.count
                doubt = max(_APART * scale.between / (scale.tried - 1.0), least)
            self.prior_count = noise / doubt

    def _most_variance(self, mean: float) -> float:
        """The bound of Bhatia and Davis (2000), kept above 0."""
        span = self.highest - self.lowest
        return greater((mean - self.lowest) * (self.highest - mean), 1e-9 * span * span + 1e-300)

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        self.shifts[arm], self.efficiencies[arm] = shift, efficiency

    def consider(self, x: Floats, arms: Ints) -> None:
        best = -math.inf
        for arm in arms:
            best = greater(best, self.mean(arm))
        self._best = best

    def count(self, arm: int) -> float:
        return float(self.scale.counts[arm] * self.efficiencies[arm])

    def mean(self, arm: int) -> float:
        n, centre = self.count(arm), self.scale.centre
        return float(centre + n / (n + self.prior_count) * (self.scale.means[arm] + self.shifts[arm] - centre))

    def spread(self, arm: int) -> float:
        scale, mean = self.scale, self.mean(arm)
        imagined = scale.kurtosis * self._most_variance(mean)
        room = greater(scale.counts[arm] - 1.0, 0.0) * self._most_variance(scale.means[arm])
        dispersion = lesser((scale.squares[arm] + imagined * self.dispersion) / (room + imagined), 1.0)
        variance = dispersion * self._most_variance(mean + _TOWARD_BEST * (self._best - mean))
        return math.sqrt((variance if scale.known > 0.0 else 1.0) / (self.count(arm) + self.prior_count))
