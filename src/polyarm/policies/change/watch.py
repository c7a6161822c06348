"""What `Rechecking` keeps from one alarm to the next."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.state import State
from polyarm.models.statistics.moments import ArmMoments
from polyarm.policies.change.cusum import Cusum
from polyarm.policies.change.trial import Trial


class Watch(State):
    """The last alarm's trial, and the watch for the next. With a context, learning lifts rewards: only falls count."""

    axes = {"pooled": "pooled", "expected": "arms"}

    def __init__(self, arms: int, predicts: bool) -> None:
        self.each, self.pooled = Cusum(arms, rises=not predicts), Cusum(1, rises=False)
        self.trial = Trial(arms, predicts)
        # The policy's estimates at the alarm, and its most played arm until then. An arm that comes later has none,
        # and is left out of the trial. With a context, the estimates are made anew for each.
        self.expected, self.favourite = np.full(arms, -math.inf), 0
        # With a context: the mean of the predicted gaps, which parts the favoured choices from the others.
        self.mean_gap = 0.0

    def alarm(self) -> float:
        """The move in the rewards that sounds an alarm now, or 0."""
        if self.each.review():
            return self.each.shift() * math.sqrt(self.noise())
        return self.pooled.shift() * math.sqrt(self.noise()) if self.pooled.review() else 0.0

    def noise(self) -> float:
        return max(self.each.scale.within_variance, 1e-6 * self.each.scale.variance)

    def most_played(self) -> int:
        counts, most = self.each.scale.counts, 0
        for arm in range(counts.size):
            most = arm if counts[arm] > counts[most] else most
        return most

    def usual_rewards(self, ever: ArmMoments, move: float, out: Floats) -> None:
        """Each arm's mean lately or ever, whichever the move has left farther behind. So slow moves add up."""
        lately = self.each.scale
        for arm in range(lately.counts.size):
            farther = lately.counts[arm] >= 30.0 and (lately.means[arm] - ever.means[arm]) * move < 0.0
            out[arm] = lately.means[arm] if farther else ever.means[arm]

    def arm_removed(self, arm: int, first: int, places: int) -> None:
        if arm == self.favourite:
            self.favourite = 0
            self.trial.call_off()
        elif self.favourite >= first:
            self.favourite -= places

    def sound(self, arms: int) -> bool:
        return 0 <= self.favourite < arms
