"""What one reward says against its prediction: whether it was 0, under a logistic link, or its size."""

import math

from polyarm.core.arrays import Floats
from polyarm.core.jit.intrinsics import greater, lesser
from polyarm.core.jit.options import outlined, reordered
from polyarm.core.numerics.maths import exp, log
from polyarm.core.state import State

# MacKay (1992) has π / 8, which suits even odds. For rare clicks it makes too much of the doubt.
_DOUBT = 0.3
_POINTS, _STEP = 48, 0.25
# How fast the shift that a prior gives all predictions alike is followed.
_FOLLOWING = 0.005


def log_odds(mean: float, variance: float) -> float:
    """About those of the mean of σ(f), for a normal f."""
    return mean / math.sqrt(1.0 + _DOUBT * variance)


def logistic(odds: float) -> float:
    return 1.0 / (1.0 + exp(lesser(-odds, 700.0)))


class Surprise(State):
    """The reward as a normal measurement: its `error`, and the `whole` variance of that, in units of `unit`²."""

    def __init__(self) -> None:
        self._error, self._whole, self._unit = 0.0, 1.0, 1.0
        # The sign is 1 if it paid and -1 if not, or 0 for a size.
        self._sign = self._mean = self._variance = 0.0

    def of_size(self, error: float, whole: float, unit: float) -> None:
        self._sign, self._error, self._whole, self._unit = 0.0, error, whole, unit

    @outlined
    @reordered
    def of_chance(self, paid: bool, mean: float, variance: float) -> None:
        """The measurement that gives the exact posterior's mean and variance, which are found by integration."""
        sign, deviation, mass, slope, curve = 1.0 if paid else -1.0, math.sqrt(variance), 0.0, 0.0, 0.0
        for i in range(_POINTS):
            z = (i - 0.5 * (_POINTS - 1)) * _STEP
            likelihood = logistic(greater(sign * (mean + deviation * z), -300.0))
            weight = exp(-0.5 * z * z) * likelihood
            mass, slope = mass + weight, slope + weight * (1.0 - likelihood)
            curve += weight * (1.0 - likelihood) * (1.0 - 2.0 * likelihood)
        self._whole = greater(1.0 / greater((slope / mass) ** 2 - curve / mass, 1e-9), 1.05 * variance)
        self._error, self._unit = sign * slope / mass * self._whole, 1.0
        self._sign, self._mean, self._variance = sign, mean, variance

    def losses(self, shifts: Floats, doubts: Floats, usual: Floats) -> None:
        """Turn `shifts` into the log losses of predictions whose mean and variance were greater by these amounts.

        Other weights would soon make up for a shift in all the log odds, so each one's `usual` shift is left out.
        """
        sign, mean, variance, error, whole, unit = (
            self._sign,
            self._mean,
            self._variance,
            self._error,
            self._whole,
            self._unit,
        )
        if sign == 0.0:
            for k in range(shifts.size):
                expected = greater(whole + doubts[k], 1e-6 * whole)
                shifts[k] = 0.5 * (((error - shifts[k]) / unit) ** 2 / expected + log(expected))
            return
        predicted = log_odds(mean, variance)
        for k in range(shifts.size):
            odds = log_odds(mean + shifts[k], greater(variance + doubts[k], 0.0)) - usual[k]
            usual[k] += (odds - predicted) * _FOLLOWING
            shifts[k] = log(1.0 + exp(lesser(-sign * odds, 30.0)))
