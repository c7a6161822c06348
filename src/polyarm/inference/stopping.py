"""When to stop: a verdict that stays valid however often it is read, under any adaptive allocation.

Plain means mislead under a bandit: if the base rate falls while traffic moves to one arm, that arm looks
worse for no fault of its own. So arms are compared decision by decision. With w a weight fixed before the
arm is drawn, p the propensity and m a forecast from earlier rewards, x = (w / p)(reward − m) on the chosen
arm, and 0 on the others, has expectation w(μ − m) for every arm. The difference of two arms' sums thus
estimates Σw(μₐ − μ_b) whatever the drift, and w ≤ p keeps x bounded, as the bounds in bets.py require.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.inference.bets import DOWN, LOG_PRIOR, STAKES, UP, Bets, lower_bound

ERROR = 0.05
MISMATCH_ERROR = 0.001
# The normal limit is not trusted on fewer observations of an arm than this.
FEWEST_UNBOUNDED = 100

Verdict = Literal["running", "winner", "equivalent"]


class Observations(NamedTuple):
    """Settled decisions in the order in which they were made."""

    arms: Ints
    rewards: Floats
    propensities: Floats
    # At most every arm's probability, and blind to the context; 0 keeps a decision out of the comparison.
    weights: Floats
    # How many arms were eligible.
    choices: Ints


class Estimate(NamedTuple):
    """Values with their 95% bounds. What is unknown is NaN or infinite."""

    value: Floats
    low: Floats
    high: Floats


class Comparison(NamedTuple):
    verdict: Verdict
    leader: int | None
    # Each compared arm less the leader.
    gaps: Estimate


@dataclass
class Evidence:
    """All that the verdict needs from any number of observations, in space proportional to the arms."""

    reward_range: tuple[float, float] = (0.0, 1.0)
    # The share of traffic that is spread evenly, which bounds the estimate of the gain.
    explore: float = 0.1
    # False once a reward has fallen outside the range, after which the bounds are asymptotic.
    exact: bool = True
    # For each arm: its count, and the sums of its rewards and of their forecasts.
    moments: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    squared_deviations: float = 0.0
    own: Bets = field(default_factory=lambda: Bets.empty(0))
    contest: Bets = field(default_factory=lambda: Bets.empty(0))
    contest_weight: float = 0.0
    gains: Bets = field(default_factory=lambda: Bets.empty(1))
    # The observations that had more than one arm to choose from.
    gain_count: int = 0

    @property
    def counts(self) -> Floats:
        return self.moments[:, 0]

    @property
    def contest_count(self) -> int:
        return int(self.contest.count.sum())

    def add_arms(self, number: int) -> None:
        """The comparison starts afresh, being fair only over decisions that every compared arm could have won."""
        self.moments = np.pad(self.moments, ((0, number), (0, 0)))
        self.own = Bets(np.pad(self.own.sums, ((0, number), (0, 0))))
        self.contest, self.contest_weight = Bets.empty(len(self.moments)), 0.0

    def add(self, seen: Observations) -> None:
        """Take in the next observations. How they are split between calls makes no difference."""
        arms, rewards = seen.arms, seen.rewards
        if not len(arms):
            return
        low, high = self.reward_range
        self.exact &= bool(low <= rewards.min() and rewards.max() <= high)
        earlier = self.counts.sum() + np.arange(len(arms))
        pooled = means_before(rewards, self.moments[:, 1].sum(), self.counts.sum())
        surprises = rewards - pooled
        self.squared_deviations += float(surprises**2 @ (earlier / (earlier + 1)))

        self.contest.add(arms, seen.weights / seen.propensities, surprises, high - low)
        self.contest_weight += float(seen.weights @ (earlier > 0))
        against_even = self.explore * (1 - 1 / (seen.choices * seen.propensities))
        self.gains.add(np.zeros_like(arms), against_even, surprises, high - low)
        self.gain_count += int(np.count_nonzero((seen.choices > 1) & (earlier > 0)))

        forecasts = np.empty_like(rewards)
        order = np.argsort(arms, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(arms[order])) + 1):
            count, total, _ = self.moments[arms[rows[0]]]
            forecasts[rows] = means_before(rewards[rows], total, count)
        self.own.add(arms, np.ones_like(rewards), rewards - forecasts, high - low)
        np.add.at(self.moments, arms, np.column_stack([np.ones_like(rewards), rewards, forecasts]))

    def values(self) -> Estimate:
        """Each arm's mean over the decisions that it received. The bounds hold for all arms together."""
        counts, totals, forecasts = self.moments.T
        wealth, stakes = self._wealth(self.own)
        bounds = lower_bound(wealth, stakes, ERROR / (2 * len(counts)))
        # An arm's first reward was its own forecast, and so no bet: it may be off by the range.
        slack = self.reward_range[1] - self.reward_range[0] if self.exact else 0.0
        with np.errstate(divide="ignore", invalid="ignore"):
            value = totals / counts
            low = (forecasts + bounds[:, UP] - slack) / counts
            high = (forecasts - bounds[:, DOWN] + slack) / counts
        if self.exact:
            return Estimate(value, np.clip(low, *self.reward_range), np.clip(high, *self.reward_range))
        enough = counts >= FEWEST_UNBOUNDED
        return Estimate(value, np.where(enough, low, -np.inf), np.where(enough, high, np.inf))

    def gain(self) -> Estimate | None:
        """The reward for each real choice beyond what an even split of its eligible arms would have earned."""
        if self.explore == 0 or self.gain_count < (1 if self.exact else FEWEST_UNBOUNDED):
            return None
        bounds = lower_bound(*self._wealth(self.gains), ERROR / 2)
        scale = self.explore * self.gain_count
        found = self.gains.total / scale, bounds[:, UP] / scale, -bounds[:, DOWN] / scale
        return Estimate(*map(self._possible_difference, found))

    def compare(self, arms: Ints, margin: float | None = None) -> Comparison:
        """Judge these arms, all of which were eligible wherever an observation had weight."""
        ready = self.exact or self.contest.count[arms].min(initial=np.inf) >= FEWEST_UNBOUNDED
        if len(arms) < 2 or self.contest_weight == 0 or not ready:
            return Comparison("running", None, Estimate(*np.full((3, len(arms)), np.nan)))
        wealth, stakes = self._wealth(self.contest)
        wealth, totals = wealth[arms], self.contest.total[arms]

        # A false verdict needs some arm's bound against the truly best one (or the best's against the
        # second) to fail: one event an arm. Arms since dropped count too, having been dropped on sight.
        def least_lead(ahead: int | slice, behind: int | slice) -> Floats:
            paired = wealth[ahead, UP] + wealth[behind, DOWN]
            return lower_bound(paired, stakes, ERROR / len(self.moments)) / self.contest_weight

        leader, everyone = int(totals.argmax()), slice(None)
        others = np.arange(len(arms)) != leader
        found = (totals - totals[leader]) / self.contest_weight, least_lead(everyone, leader)
        gaps = Estimate(*(self._possible_difference(x) * others for x in (*found, -least_lead(leader, everyone))))
        verdict: Verdict = "running"
        if (gaps.high[others] < 0).all():
            verdict = "winner"
        elif margin is not None and all(
            (np.delete(least_lead(int(arm), everyone), arm) > -margin).all() for arm in totals.argsort()
        ):
            verdict = "equivalent"
        return Comparison(verdict, int(arms[leader]), gaps)

    def mismatched(self, arms: Ints) -> list[int]:
        """The arms observed far more or less often than their propensities allow: a sample-ratio mismatch.

        Σw/p over an arm's observations has expectation Σw, and terms in [0, 1], so Poisson's bound holds.
        """
        tilts = np.concatenate([STAKES, -STAKES])
        wealth = self.contest.weight[arms, None] * tilts - self.contest_weight * np.expm1(tilts)
        mixed = np.logaddexp.reduce(wealth + np.tile(LOG_PRIOR, 2) - np.log(2), axis=1)
        return [int(arm) for arm in arms[mixed > np.log(len(self.moments) / MISMATCH_ERROR)]]

    def _possible_difference(self, difference: Floats) -> Floats:
        span = self.reward_range[1] - self.reward_range[0] if self.exact else np.inf
        return np.clip(difference, -span, span)

    def _wealth(self, bets: Bets) -> tuple[Floats, Floats]:
        if self.exact:
            return bets.exact(self.reward_range[1] - self.reward_range[0])
        return bets.asymptotic(max(self.squared_deviations / self.counts.sum(), 1e-200))


def means_before(rewards: Floats, total: float, count: float) -> Floats:
    """Each reward's forecast. The very first is its own, since any fixed guess could swamp a small scale."""
    counts = count + np.arange(len(rewards))
    return np.where(counts > 0, np.cumsum(np.append(total, rewards[:-1])) / np.maximum(counts, 1), rewards)
