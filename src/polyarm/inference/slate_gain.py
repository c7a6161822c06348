"""What a policy earned beyond a random choice from the same offers, valid however often it is read.

Take a position with k arms on offer, p the propensity of the one shown, and m a forecast from earlier requests. Then
(1 − 1/(kp))(reward − m) has the expectation of the policy's reward there, less that of a random arm's, provided
that a reward depends on its arm and position and not on the arms around it. The rewards of one slate may be
correlated in any way, since the mean over its positions is one observation. With the share `explore` spread
evenly, kp ≥ explore, which bounds that observation as bets.py requires.
"""

from dataclasses import dataclass, field

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.inference.bets import DOWN, UP, Bets, lower_bound
from polyarm.inference.stopping import ERROR, FEWEST_UNBOUNDED, Estimate, means_before

_GAIN, _EARNED = range(2)
# The two series share the chance of error. What was earned is known far better than the gain, and needs little.
_ERRORS = 0.9 * ERROR, 0.1 * ERROR


@dataclass
class SlateGain:
    """Each request counts the same, whatever the length of its slate. A single decision is a slate of one."""

    reward_range: tuple[float, float] = (0.0, 1.0)
    explore: float = 0.1
    # False once a reward has fallen outside the range, after which the bounds are asymptotic.
    exact: bool = True
    # For each position: the count of its rewards, and their sum.
    moments: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    bets: Bets = field(default_factory=lambda: Bets.empty(2))
    requests: int = 0
    # Over requests, the sums of their mean forecasts and of their mean squared surprises.
    forecasts: float = 0.0
    squares: float = 0.0

    def add(self, requests: Ints, positions: Ints, rewards: Floats, propensities: Floats, choices: Ints) -> None:
        """Take in the rows of whole requests, which are numbered in their order. Positions count from 0."""
        if not len(rewards):
            return
        low, high = self.reward_range
        self.exact &= bool(low <= rewards.min() and rewards.max() <= high)
        forecasts = self._forecasts(positions, rewards)
        used = (choices > 1) & ~np.isnan(forecasts)
        _, request, sizes = np.unique(requests[used], return_inverse=True, return_counts=True)

        def mean(values: Floats) -> Floats:
            return np.bincount(request, values[used], len(sizes)) / sizes

        weights, surprises = self.explore * (1 - 1 / (choices * propensities)), rewards - forecasts
        # The weight of one reward that would vary as much as the mean of these, were they independent.
        weight = np.sqrt(mean(weights**2) / sizes)
        gains = mean(weights * surprises) / np.where(weight > 0, weight, 1)
        self.bets.add(np.full(len(sizes), _GAIN), weight, gains, high - low)
        self.bets.add(np.full(len(sizes), _EARNED), np.ones(len(sizes)), mean(surprises), high - low)
        self.requests += len(sizes)
        self.forecasts += float(mean(forecasts).sum())
        self.squares += float(mean(surprises**2).sum())

    def _forecasts(self, positions: Ints, rewards: Floats) -> Floats:
        """The mean of the earlier rewards at each row's position, or NaN if there were none."""
        self.moments = np.pad(self.moments, ((0, max(int(positions.max()) + 1 - len(self.moments), 0)), (0, 0)))
        forecasts = np.empty_like(rewards)
        for position in np.unique(positions):
            rows, (count, total) = np.flatnonzero(positions == position), self.moments[position]
            forecasts[rows] = means_before(rewards[rows], total, count)
            if not count:
                forecasts[rows[0]] = np.nan
            self.moments[position] += len(rows), rewards[rows].sum()
        return forecasts

    def estimates(self) -> Estimate:
        """The gain for each position shown, then as a share of what a random choice earns. The bounds hold together."""
        found = np.full((3, 2), np.nan)
        if self.explore > 0 and self.requests >= (1 if self.exact else FEWEST_UNBOUNDED):
            span = self.reward_range[1] - self.reward_range[0] if self.exact else np.inf
            gain = np.clip(self._sum(_GAIN) / (self.explore * self.requests), -span, span)
            earned = (self.forecasts + self._sum(_EARNED)) / self.requests
            found[:, 0], found[:, 1] = gain, _relative(gain, earned)
        return Estimate(*found)

    def _sum(self, series: int) -> Floats:
        """A series' total, and the least and the most that its expectation can be."""
        if self.exact:
            wealth, stakes = self.bets.exact(self.reward_range[1] - self.reward_range[0])
        else:
            wealth, stakes = self.bets.asymptotic(max(self.squares / self.requests, 1e-200))
        bounds = lower_bound(wealth[series], stakes, _ERRORS[series] / 2)
        return np.array([self.bets.total[series], bounds[UP], -bounds[DOWN]])


def _relative(gain: Floats, earned: Floats) -> Floats:
    """gain / (earned − gain), at the estimates and at the worst corners of their bounds. It needs positive rewards."""
    if earned[1] <= 0:
        return np.full(3, np.nan)
    baselines = earned - gain[:, None]
    shares = np.divide(gain[:, None], baselines, out=np.full((3, 3), np.inf), where=baselines > 0)
    return np.array([shares[0, 0], shares[1, 1:].min(), shares[2, 1:].max()])
