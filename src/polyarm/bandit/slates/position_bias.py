"""How much less each position of a slate is seen, and what that means for its rewards."""

import math

import numpy as np

from polyarm.core.jit.options import outlined
from polyarm.core.numerics.maths import exp
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import add_scaled, dot, fill, scale
from polyarm.core.state import State

# Later positions share the bias of the last of these, and arms beyond this many share their rows of the table.
POSITIONS, _STRATA = 24, 64
# A position is first taken to be seen 1 / its number as much as the top, with the weight of this many clicks.
_FIRST_CLICKS = 2.0
# The bias is overstated by this many standard errors. Too strong a one flatters the lower arms, which then change
# places and so correct it. Too weak a one would keep each arm where it is.
_OPTIMISM = 0.8
# An arm is first taken to be average, with the weight of this many. With none, an arm that rose on luck and then
# fell would make the higher position look poor.
_ARM_CLICKS = 3.0
# An arm's usual estimate is a mean over about this many of its rows.
_RECENT = 10.0
# A reward counts as so many usual ones at most, so that a wild one does not decide the bias.
_MOST_CLICKS = 20.0


class RewardValues(State):
    """Which reward means that nothing happened: 0 or, if that never comes, the lowest, if a third of rows have it."""

    def __init__(self) -> None:
        self.lowest, self.highest, self.rows, self.at_lowest, self.at_highest, self.zeros = 1e300, -1e300, 0, 0, 0, 0

    def nothing_given(self, reward: float) -> float:
        """Takes the reward in."""
        self.at_lowest = 1 if reward < self.lowest else self.at_lowest + (reward == self.lowest)
        self.at_highest = 1 if reward > self.highest else self.at_highest + (reward == self.highest)
        self.lowest, self.highest = min(self.lowest, reward), max(self.highest, reward)
        self.rows, self.zeros = self.rows + 1, self.zeros + (reward == 0.0)
        return self.lowest if self.zeros == 0 and 3 * self.at_lowest > self.rows > self.at_lowest else 0.0

    def click(self) -> float:
        """The distance between the two values of the rewards, or 0 if they have fewer or more."""
        return self.highest - self.lowest if self.at_lowest + self.at_highest == self.rows else 0.0


class PositionBias(State):
    """An arm earns its value times the chance that its position is seen (Craswell et al., 2008).

    Both are fitted to a table of arms by positions, with a step of EM at each reward, so better arms at the top are
    not mistaken for a better position. Nor are contexts that suit an arm, as a row counts by the policy's estimate
    for it over the arm's usual one.

    Some of a position's zeros come from not being seen. That share of them is left out, at random, so any policy
    learns from the rest as it would at the best position. If there are too few, the rewards are scaled up instead.
    """

    axes = {"shown": "fixed fixed"} | dict.fromkeys(
        ["by_arm", "usual", "by_position", "rows", "paid", "seen", "overlaps"], "fixed"
    )

    def __init__(self) -> None:
        self.shown, self.usual = np.zeros((_STRATA, POSITIONS)), np.zeros(_STRATA)
        # What was earned, in clicks: rewards of the usual `size`.
        self.by_arm, self.by_position, self.size, self.sizes = np.zeros(_STRATA), np.zeros(POSITIONS), 1.0, 0.0
        self.rows, self.paid = np.zeros(POSITIONS), np.zeros(POSITIONS)
        self.seen, self.average = 1.0 / np.arange(1, POSITIONS + 1), 0.1
        self.values, self.rng = RewardValues(), Random()
        # The clicks by which each position can be compared with the one above: those of arms that have been in both.
        self.overlaps, self._expected = np.zeros(POSITIONS), np.zeros(POSITIONS)

    def chance_seen(self, position: int) -> float:
        """Relative to the position that is seen the most."""
        doubt, best, found = 0.0, 0.0, 0.0
        for each in range(POSITIONS):
            doubt += 1.0 / (self.overlaps[each] + _FIRST_CLICKS) if each else 0.0
            seen = self.seen[each] * exp(-_OPTIMISM * math.sqrt(doubt))
            best, found = max(best, seen), seen if each == position else found
        return found / best

    @outlined
    def as_seen(self, identity: int, position: int, estimate: float, reward: float) -> float:
        """The reward to learn from, or NaN for none. Positions count from 0."""
        position, known = min(position, POSITIONS - 1), abs(estimate) < math.inf
        seen, nothing = self.chance_seen(position), self.values.nothing_given(reward)
        gain, estimate = reward - nothing, abs(estimate - nothing) if known else 0.0
        self._count(identity % _STRATA, position, estimate, gain)
        self._refit()
        paid, click = self.paid[position] / self.rows[position], self.values.click()
        if gain != 0.0:
            return reward if click else nothing + gain * max(paid / seen, 1.0)
        paid = seen * min(estimate / click, 0.99) if click and known else paid
        return reward if seen == 1.0 or self.rng.uniform() * (1.0 - paid) < seen - paid else math.nan

    def _count(self, stratum: int, position: int, estimate: float, reward: float) -> None:
        usual = self.usual[stratum]
        usual = self.usual[stratum] = usual + (estimate - usual) / _RECENT if usual > 0.0 else estimate
        self.shown[stratum, position] += estimate / usual if usual > 0.0 else 1.0
        self.rows[position] += 1.0
        if reward != 0.0:
            size = min(abs(reward), _MOST_CLICKS * self.size) if self.sizes > 0.0 else abs(reward)
            self.sizes += 1.0
            self.size += (size - self.size) / self.sizes
            self.paid[position] += 1.0
            self.by_arm[stratum] += size / self.size
            self.by_position[position] += size / self.size

    def _refit(self) -> None:
        expected, seen, total, arms = self._expected, self.seen, 0.0, 0.0
        fill(expected, POSITIONS, 0.0)
        fill(self.overlaps, POSITIONS, 0.0)
        for stratum in range(_STRATA):
            looks = dot(self.shown[stratum], seen, POSITIONS)
            if looks > 0.0:
                value = (self.by_arm[stratum] + _ARM_CLICKS) / (looks + _ARM_CLICKS / self.average)
                add_scaled(expected, value, self.shown[stratum], POSITIONS)
                for each in range(1, POSITIONS):
                    above, here = seen[each - 1] * self.shown[stratum, each - 1], seen[each] * self.shown[stratum, each]
                    self.overlaps[each] += value * above * here / (above + here + 1e-9)
                total, arms = total + value, arms + 1.0
        self.average = max(total / max(arms, 1.0), 1e-9)
        for each in range(POSITIONS):
            first = seen[each - 1] * each / (each + 1.0) if each else 1.0
            seen[each] = (self.by_position[each] + _FIRST_CLICKS) / (expected[each] + _FIRST_CLICKS / first)
        # Only the products are known, so the top is held at 1. Otherwise the two factors would drift apart for ever.
        self.average *= seen[0]
        scale(seen, 1.0 / seen[0], seen)
