"""Confidence bounds for a weighted mean, which hold with rare clicks, heavy weights and heavy tails.

The normal interval fails when a few rows carry the sum, and fails worst when those rows happen to be absent:
an arm with no clicks gets no width at all. So each bound imagines one more row, as extreme in its direction as
the log makes plausible, and follows the skew of the sum. For a count of clicks, the upper bound is then the
exact Poisson one. The idea is that of Fay and Feuer's gamma interval for a weighted sum of counts (1997).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from polyarm.core.arrays import Floats

# A skewed sum has one short tail, but three moments cannot say how short: one outlier among ordinary noise
# has the moments of a sum with a hard floor. So the short side is trusted only this far.
LEAST_SKEW = -0.5
POWER = 0.8
# The ratio of the data's precision to the mixing prior's. Robbins's boundary is about its narrowest there.
MIXTURE = 10


class Moments:
    """The shape of the noise, pooled over every arm: an arm's own rows may have missed its tail."""

    def __init__(self, origin: float) -> None:
        # Powers are taken about a point near the mean, so that a large offset costs no digits.
        self._origin = origin
        self.sums = np.zeros(4)

    def add(self, values: Floats) -> None:
        values = values - self._origin
        squares = values * values
        self.sums += np.array([len(values), values.sum(), squares.sum(), squares @ values])

    def extremes(self) -> tuple[float, float]:
        """How far below and above the rest one more row should be imagined.

        Half the third moment over the variance makes a bound right to second order. A sample of a heavy tail
        usually understates that moment, so three quarters are taken. And no less than one standard deviation,
        so that a few equal rows never look exact.
        """
        first, second, third = (float(total / max(self.sums[0], 1)) for total in self.sums[1:])
        variance = second - first**2
        if variance <= 0:
            return 0.0, 0.0
        tail = 0.75 * (third - 3 * first * second + 2 * first**3) / variance
        return max(-tail, math.sqrt(variance)), max(tail, math.sqrt(variance))


@dataclass(frozen=True)
class Uncertainty:
    """What is known about the error of an estimate."""

    standard_error: float
    skew: float
    #: How far one more extreme row would lower, and raise, the estimate.
    fall: float
    rise: float
    degrees_of_freedom: float

    @classmethod
    def of(cls, influence: Floats, fall: float, rise: float, groups: float) -> "Uncertainty":
        """From each independent group's share of the error, and the number of groups that count."""
        largest = float(abs(influence).max())
        freedom = max(groups - 1, 1)
        if largest == 0:
            return cls(0.0, 0.0, fall, rise, freedom)
        scaled = influence / largest
        squares = scaled * scaled
        variance = float(squares.sum())
        skew = float(squares @ scaled) / variance**1.5
        return cls(largest * math.sqrt(variance * (1 + 1 / freedom)), skew, fall, rise, freedom)

    def margins(self, alpha: float) -> tuple[float, float]:
        """How far below and above the estimate the truth may lie, missing it with this chance in all.

        >>> no_clicks_in_1000 = Uncertainty(standard_error=0, skew=0, fall=0, rise=1 / 1000, degrees_of_freedom=1e9)
        >>> [round(margin, 5) for margin in no_clicks_in_1000.margins(0.05)]
        [0.0, 0.00369]
        """
        # Beyond 8 the normal tail is lost to rounding; one or two groups reach that, and say nothing anyway.
        score = min(-float(special.stdtrit(self.degrees_of_freedom, alpha / 2)), 8.0)
        return self._margin(-self.skew, self.fall, score), self._margin(self.skew, self.rise, score)

    def _margin(self, skew: float, jump: float, score: float) -> float:
        spread = math.hypot(self.standard_error, jump)
        if spread == 0:
            return 0.0
        # Each group's share is multiplied by an exponential variable, whose third cumulant is 2.
        skew = 2 * (skew * (self.standard_error / spread) ** 3 + (jump / spread) ** 3)
        return jump + spread * _gamma_quantile(max(skew, LEAST_SKEW), score)


@dataclass(frozen=True)
class Quantity:
    """An estimated number."""

    value: float
    #: The unbiased estimate, on which intervals are centred.
    centre: float
    uncertainty: Uncertainty
    #: What the cases that the data say nothing about could add or take away.
    unknown: float
    possible: tuple[float, float]
    alpha: float

    def interval(self, alpha: float | None = None) -> tuple[float, float]:
        """The 95% interval, or one with another chance of missing."""
        below, above = self.uncertainty.margins(alpha or self.alpha)
        least, most = self.possible
        # An estimate beyond what is possible (IPS gives them) keeps its width on the possible side.
        low = max(min(self.centre, most) - below - self.unknown, least)
        high = min(max(self.centre, least) + above + self.unknown, most)
        return min(low, self.value), max(high, self.value)


def anytime_alpha(alpha: float) -> float:
    """The stricter level of Robbins's normal-mixture boundary, at about its narrowest.

    A bandit's log has a variance that the rewards themselves decided, and is often read while it grows. The
    boundary holds for a martingale at every variance at once, where the normal quantile holds at a fixed one.
    """
    score = math.sqrt((1 + 1 / MIXTURE) * (math.log1p(MIXTURE) - 2 * math.log(alpha)))
    return 2 * float(special.ndtr(-score))


def sample_factor(standard_error: float, effect: float, alpha: float) -> float:
    """How many times as much data would show an effect of this size four times in five."""
    score = float(special.ndtri(POWER) - special.ndtri(alpha / 2))
    return (score * standard_error / effect) ** 2


def _gamma_quantile(skew: float, score: float) -> float:
    """The point of a standardised gamma variable with this skew that matches a normal score."""
    if abs(skew) < 1e-3:
        return score
    shape = 4 / skew**2
    inverse = special.gammainccinv if skew > 0 else special.gammaincinv
    return (float(inverse(shape, special.ndtr(-score))) - shape) * skew / 2
