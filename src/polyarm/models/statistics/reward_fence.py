"""Tells a wild reward from a large one."""

import math

import numpy as np

from polyarm.core.jit.options import outlined
from polyarm.core.state import State
from polyarm.models.statistics.extremes import wild_extreme

# A wild reward lies this many usual steps from the mean. An arm whose loss is held goes on being played, so a real
# loss soon shows again, but an arm whose worth lies in rare large orders may get no second chance.
_STEPS_ABOVE, _STEPS_BELOW = 200.0, 20.0
# It also lies this many times as far out as any before it.
_RECORDS = 4.0
# The rewards must have changed so many times before any is judged. Their span is then about this many steps.
_FIRST_STEPS, _FIRST_SPAN = 8, 3.0


class RewardFence(State):
    """The first of its kind is taken for an error, and held to the most extreme reward before it. A second is real.

    A step is the distance between one reward and the next, where they differ: for orders and zeros, an order.
    """

    axes = {"firsts": "fixed"}

    def __init__(self) -> None:
        self.count = self.mean = self.last = 0.0
        self.lowest, self.highest = 1e300, -1e300
        # The count of steps, the mean of their logarithms, and the rewards that the first of them led to.
        self.steps, self.log_step, self.firsts = 0, 0.0, np.zeros(_FIRST_STEPS + 1)
        self.judged = False

    def hold(self, reward: float) -> float:
        """The reward to learn from."""
        held = reward if self.lowest <= reward <= self.highest else self._beyond(reward)
        if self.count > 0.0 and held != self.last:
            self.steps += 1
            self.log_step += (math.log(abs(held - self.last)) - self.log_step) / self.steps
        if self.steps <= _FIRST_STEPS:
            self.firsts[self.steps] = held
        self.count, self.last = self.count + 1.0, held
        self.mean += (held - self.mean) / self.count
        return held

    @outlined
    def _beyond(self, reward: float) -> float:
        lowest, highest, step = self.lowest, self.highest, math.exp(self.log_step)
        self.lowest, self.highest = min(lowest, reward), max(highest, reward)
        if self.judged and reward - self.mean > max(_RECORDS * (highest - self.mean), _STEPS_ABOVE * step):
            return highest
        if self.judged and self.mean - reward > max(_RECORDS * (self.mean - lowest), _STEPS_BELOW * step):
            return lowest
        return reward

    def due(self) -> bool:
        return self.steps >= _FIRST_STEPS and not self.judged

    @outlined
    def look_back(self) -> tuple[float, float]:
        """A wild one among the first rewards, and what it is held to. The two are the same if there was none."""
        self.judged = True
        for side, steps in (1.0, _STEPS_ABOVE), (-1.0, _STEPS_BELOW):
            extreme, following, span = wild_extreme(self.firsts, self.firsts.size, side, steps / _FIRST_SPAN, 1)
            if span > 0.0:
                self.mean += (following - extreme) / self.count
                self.log_step, self.last = math.log(span), following if self.last == extreme else self.last
                return extreme, following
        return 0.0, 0.0
