"""The level that all arms' rewards share, as it wanders."""

import math

import numpy as np

from polyarm.core.jit.intrinsics import greater
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.vectors import dot
from polyarm.core.state import State
from polyarm.models.statistics.moments import ArmMoments

# The variance of the level's step at each reward. Like every variance here, it is in units of the noise's.
_SPEEDS = np.array([0.0, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1.0])
# What each speed knows of an arm: how far its rewards' levels were understated in all, and how many of them are
# so recent that a move of the level revises theirs.
_DEBT, _RECENT = range(2)
# At each reward the speed is drawn anew with the chance `_SWITCH`, and is then 0 nine times in ten.
_SWITCH, _DRAWN = 1e-5, np.where(_SPEEDS == 0.0, 0.9, 0.1 / (_SPEEDS.size - 1))


class LocalLevel(State):
    """A random walk seen through noise, with a Kalman filter for each speed, weighted by how well it predicts.

    The speed itself may change, so before each step the filters are mixed a little (Blom and Bar-Shalom, 1988).
    A reward is taught less the `level` of its time. Later rewards revise that level, as in the smoother of Rauch,
    Tung and Striebel (1965), and an arm's `debts` are the sum of those revisions.
    """

    axes = {
        "weights": "fixed",
        "levels": "fixed",
        "variances": "fixed",
        "records": "arms fixed fixed",
        "debts": "arms",
        "counts": "arms",
    }

    def __init__(self, arms: int) -> None:
        self.weights = 1.0 * (_SPEEDS == 0.0)
        self.levels, self.variances = np.zeros(_SPEEDS.size), np.zeros(_SPEEDS.size)
        self.records = np.zeros((arms, 2, _SPEEDS.size))
        self.debts, self.counts = np.zeros(arms), np.zeros(arms)
        self.level = 0.0
        self._shares, self._moves, self._reaches = (np.zeros(_SPEEDS.size) for _ in range(3))

    def moving(self) -> float:
        """The probability that the speed is not 0."""
        return float(1.0 - self.weights[0])

    @outlined
    def follow(self, old: "LocalLevel", errors: ArmMoments, size: float, noise: float) -> None:
        """Become `old`, which may be this one, after a block of rewards with these errors of prediction."""
        taught = old.level
        self._mix(old, _SWITCH * min(size, 1000.0))
        self._filter(errors, taught, size, noise)
        self._smooth(errors, taught)

    def _mix(self, old: "LocalLevel", switch: float) -> None:
        """Each filter takes a share of its state from all of them together."""
        speeds, shares = _SPEEDS.size, self._shares
        for i in range(speeds):
            shares[i] = switch * _DRAWN[i] / ((1.0 - switch) * old.weights[i] + switch * _DRAWN[i])
        for arm in range(self.counts.size):
            self.counts[arm] = old.counts[arm]
            for kind in _DEBT, _RECENT:
                record = old.records[arm, kind]
                mean = dot(old.weights, record, speeds)
                for i in range(speeds):
                    self.records[arm, kind, i] = record[i] + shares[i] * (mean - record[i])
        variance = dot(old.weights, old.variances, speeds)
        for i in range(speeds):
            self.levels[i] = old.levels[i] + shares[i] * (old.level - old.levels[i])
            self.variances[i] = old.variances[i] + shares[i] * (variance - old.variances[i])
            self.weights[i] = (1.0 - switch) * old.weights[i] + switch * _DRAWN[i]

    def _filter(self, errors: ArmMoments, taught: float, size: float, noise: float) -> None:
        whole = 0.0
        for i in range(_SPEEDS.size):
            # An arm's errors tell of the level only as far as the arm's own mean is known.
            precision, total = 1e-9, 0.0
            for arm in range(self.counts.size):
                earlier = self.counts[arm]
                share = errors.counts[arm] / greater(errors.counts[arm] + earlier, 1.0)
                precision += share * earlier
                total += share * (earlier * errors.means[arm] + self.records[arm, _DEBT, i])
            # The first block is where the level is measured from.
            variance = self.variances[i] + (_SPEEDS[i] * size if precision > 1e-9 else 0.0)
            surprise, expected = taught + total / precision - self.levels[i], variance + 1.0 / precision
            # Student's t with 30 degrees of freedom, as a block's mean is only roughly normal.
            self.weights[i] *= (1.0 + min(surprise**2 / (expected * noise), 1e6) / 30.0) ** -15.5 / math.sqrt(expected)
            self._moves[i], self._reaches[i] = variance / expected * surprise, self.variances[i] / max(variance, 1e-300)
            self.levels[i], self.variances[i] = self.levels[i] + self._moves[i], variance / (precision * expected)
            whole += self.weights[i]
        for i in range(_SPEEDS.size):
            self.weights[i] /= whole
        self.level = dot(self.weights, self.levels, _SPEEDS.size)

    def _smooth(self, errors: ArmMoments, taught: float) -> None:
        for arm in range(self.counts.size):
            n, record = errors.counts[arm], self.records[arm]
            for i in range(_SPEEDS.size):
                recent = self._reaches[i] * record[_RECENT, i] * (record[_RECENT, i] > 1e-9)
                record[_DEBT, i] += self._moves[i] * recent + n * (self.levels[i] - taught)
                record[_RECENT, i] = recent + n
            self.counts[arm] += n
            self.debts[arm] = dot(self.weights, record[_DEBT], _SPEEDS.size)
