"""How alike the values of two contexts are, and how that is learned."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined
from polyarm.core.state import State
from polyarm.models.statistics.scaler import Scaler

# Positions among the parameters. From RELEVANCE on there is one for each feature.
LEVEL, SIGNAL, SHARPNESS, RELEVANCE = range(4)
# The log of the most that a variance may exceed the noise's by. It keeps single precision enough.
_CEILING = 3.0
_FIRST_STEP, _LEAST_STEP, _MOST_STEP = 0.3, 0.05, 0.5


def likeness(square: np.float32) -> np.float32:
    """The rational quadratic kernel of a squared distance: a mixture of bell curves of every width."""
    return np.float32(1.0) / (np.float32(1.0) + square)


class Covariance(State):
    """k(x, y) = level + signal / (1 + Σⱼ wⱼ (xⱼ − yⱼ)²) on standardised features, in units of the noise.

    The weights w share out `sharpness` by each feature's relevance. All parameters are kept as logarithms,
    have normal priors, and climb the evidence by the sign of its slope (Riedmiller and Braun, 1993).
    """

    axes = {
        "prior_means": "features",
        "prior_variances": "features",
        "logs": "features",
        "steps": "features",
        "stretches": "features",
        "shares": "features",
    }

    def __init__(self, features: int, shrinks: bool) -> None:
        self.features = Scaler(features, shrinks)
        self.prior_means = np.concatenate([[-1.0, 0.0, -0.7], np.zeros(features)])
        self.prior_variances = np.concatenate([[4.0, 4.0, 0.5], np.ones(features)])
        self.logs = self.prior_means.copy()
        # The last step of each parameter, with its sign.
        self.steps = np.zeros(RELEVANCE + features)
        self.level, self.signal = np.exp(self.logs[:SHARPNESS])
        self.stretches = np.zeros(features)
        self.shares = np.zeros(features)
        self._slopes = np.zeros(RELEVANCE + features)

    def place(self, x: Floats, out: Floats) -> None:
        """Coordinates in which plain distance is the kernel's. Outliers are drawn in."""
        self.features.standardise(x, out)
        for j in range(x.size):
            out[j] = 2.0 * math.asinh(out[j] / 2.0) * self.stretches[j]

    def stretched(self, variance: float, j: int) -> float:
        """A feature's variance in those coordinates."""
        scale = self.features.scale[j]
        return float(variance / scale / scale * self.stretches[j] ** 2) if scale > 0.0 else 0.0

    def add_slope(self, parameter: int, slope: float) -> None:
        """Report part of the log evidence's slope. For a feature, that is along the log of its weight."""
        self._slopes[parameter] += slope

    @outlined
    def climb(self) -> None:
        slopes, logs = self._slopes, self.logs
        for j in range(self.shares.size):
            slopes[SHARPNESS] += slopes[RELEVANCE + j]
        for j in range(self.shares.size):  # What one feature gains, the others lose.
            slopes[RELEVANCE + j] -= self.shares[j] * slopes[SHARPNESS]
        for i in range(slopes.size):
            slope = slopes[i] - (logs[i] - self.prior_means[i]) / self.prior_variances[i]
            slopes[i], last = 0.0, self.steps[i]
            if abs(slope) > 1e-3:  # Below this, the sign is that of rounding errors.
                step = _FIRST_STEP if last == 0.0 else abs(last) * (1.3 if slope * last > 0.0 else 0.5)
                self.steps[i] = math.copysign(min(max(step, _LEAST_STEP), _MOST_STEP), slope)
                logs[i] += self.steps[i]
        logs[LEVEL], logs[SIGNAL] = min(logs[LEVEL], _CEILING), min(logs[SIGNAL], _CEILING)

    @outlined
    def settle(self) -> None:
        """Put the latest scales and parameters into effect."""
        self.features.settle()
        self.level, self.signal = math.exp(self.logs[LEVEL]), math.exp(self.logs[SIGNAL])
        total = 1e-100
        for j in range(self.shares.size):
            self.stretches[j] = math.exp(self.logs[RELEVANCE + j] / 2.0)
            self.shares[j] = self.stretched(self.features.variance(j), j)
            total += self.shares[j]
        for j in range(self.shares.size):
            self.shares[j] /= total
            self.stretches[j] *= math.sqrt(math.exp(self.logs[SHARPNESS]) / total)
