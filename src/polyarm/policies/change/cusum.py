"""Notices when an arm's rewards stop behaving as they did."""

import math

import numpy as np

from polyarm.core.jit.intrinsics import greater, lesser
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.vectors import largest
from polyarm.core.state import State
from polyarm.models.statistics.reward_scale import RewardScale

# The shifts that are watched for, in standard deviations of a reward.
_SHIFTS = np.array([0.04, 0.125, 0.4, 1.2, -0.04, -0.125, -0.4, -1.2])
# One batch, however wild, multiplies the evidence by no more than this. An alarm takes several.
_MOST_EVIDENCE = 20.0
_ODDS_FOR_EACH_REWARD = 300.0


class Cusum(State):
    """A CUSUM for each arm and size of shift, in a form that assumes only a variance.

    With u = shift · z for a standardised surprise z, the evidence is multiplied by (1 + u + u²/2) over its
    expected value (Catoni, 2012). While nothing changes that is a fair bet, however skewed the rewards. The
    odds needed grow with the count of rewards, so false alarms die out.

    An arm's rewards between two reviews count as one batch, so their order does not matter.
    """

    axes = {"evidence": "arms fixed", "counts": "arms", "means": "arms"}

    def __init__(self, arms: int, rises: bool = True) -> None:
        self._first_shift = 0 if rises else _SHIFTS.size // 2
        # Below u = -1 the bet pays again, so that a large rise would count as a fall.
        self._floor = -math.inf if rises else -1.0
        self.scale = RewardScale(arms)
        self.evidence = np.ones((arms, _SHIFTS.size))
        # Each arm's count and mean at the last review.
        self.counts = np.zeros(arms)
        self.means = np.zeros(arms)
        self.unreviewed = 0
        self.last_arm = 0

    def update(self, arm: int, value: float) -> None:
        self.scale.update(arm, value)
        self.unreviewed, self.last_arm = self.unreviewed + 1, arm

    def watch(self, arm: int, reward: float, expected: float) -> None:
        self.update(arm, reward - expected)

    def review(self) -> bool:
        """Weigh the values since the last review. True if the world has changed."""
        if self.unreviewed == 0:
            return False
        first, last = (self.last_arm, self.last_arm) if self.unreviewed == 1 else (0, self.counts.size - 1)
        self.unreviewed, most = 0, 0.0
        for arm in range(first, last + 1):
            most = greater(most, self._weigh(arm))
        return most > _ODDS_FOR_EACH_REWARD * (self.scale.count + 100.0)

    def _weigh(self, arm: int) -> float:
        before, now, moved = self.counts[arm], self.scale.counts[arm], self.scale.means[arm] - self.means[arm]
        self.counts[arm], self.means[arm] = now, self.scale.means[arm]
        if before == 0.0 or before == now:
            return 0.0
        # The batch's mean less the earlier mean has the variance of the mean of `size` rewards.
        size, most = before * (now - before) / now, 0.0
        surprise = moved * before / math.sqrt(self.scale.arm_variance(arm))
        evidence = self.evidence[arm]
        for i in range(self._first_shift, _SHIFTS.size):
            u = greater(_SHIFTS[i] * surprise, self._floor)
            factor = (1.0 + u + 0.5 * u * u) / (1.0 + 0.5 * _SHIFTS[i] * _SHIFTS[i] * size)
            evidence[i] = greater(evidence[i] * lesser(factor, _MOST_EVIDENCE), 1.0)
            most = greater(most, evidence[i])
        return most

    @outlined
    def shift(self) -> float:
        """After an alarm: the largest shift, in standard deviations, that has half as much log evidence as any."""
        most, found = 0.0, 0.0
        for arm in range(self.counts.size):
            most = greater(most, largest(self.evidence[arm], _SHIFTS.size))
        for arm in range(self.counts.size):
            for i in range(_SHIFTS.size):
                if self.evidence[arm, i] ** 2 >= most and abs(_SHIFTS[i]) > abs(found):
                    found = _SHIFTS[i]
        return found

    def arm_removed(self, arm: int, first: int, places: int) -> None:
        self.unreviewed, self.last_arm = 2, 0  # The next review looks at every arm.

    def sound(self, arms: int) -> bool:
        return 0 <= self.last_arm < self.counts.size
