"""The means and variances of contexts that are known in advance, worked out for many at once."""

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.blas import add_product
from polyarm.core.jit.options import fused, outlined
from polyarm.core.numerics.vectors import copy, fill
from polyarm.core.state import State
from polyarm.models.linear.regression import Regression
from polyarm.models.model import FORESEEN

_STRIP = 16


class Predictions(State):
    """Each context's, worked out when it is asked for. `z` is the regression's row for the context in hand."""

    def clear(self) -> None:
        """The regression has changed."""

    def add(self, x: Floats, z: Floats) -> None:
        """This context will be asked about."""

    def find(self, x: Floats) -> bool:
        """Turn to this context. True if its row is known already."""
        return False

    def mean(self, fit: Regression, z: Floats, arm: int) -> float:
        return fit.predict(z, arm)

    def variance(self, fit: Regression, z: Floats, arm: int) -> float:
        return fit.variance(z, arm)


class PredictionCache(Predictions):
    """Holds the contexts that will be asked about next, in order. It answers only for one that it recognises."""

    def __init__(self, arms: int, features: int) -> None:
        self._contexts, self._columns = np.zeros((FORESEEN, features)), np.zeros((1 + features, FORESEEN))
        self._means, self._variances = np.zeros((2, arms, FORESEEN))
        # The edition of the contexts for which each arm's means and variances were made.
        self._means_for, self._variances_for = np.zeros((2, arms), np.int64)
        self._strip = np.zeros((_STRIP, FORESEEN))
        self._count = self._next = self._edition = 0
        self._at = -1

    def clear(self) -> None:
        self._count, self._next, self._at, self._edition = 0, 0, -1, self._edition + 1

    def add(self, x: Floats, z: Floats) -> None:
        row = self._count
        copy(x, self._contexts[row])
        for j in range(z.size):
            self._columns[j, row] = z[j]
        self._count = row + 1

    def find(self, x: Floats) -> bool:
        """It may be the next one, or the same one again."""
        if self._next < self._count and self._holds(self._next, x):
            self._at, self._next = self._next, self._next + 1
        elif self._at >= 0 and not self._holds(self._at, x):
            self._at = -1
        return self._at >= 0

    def _holds(self, row: int, x: Floats) -> bool:
        differences = 0
        for j in range(x.size):
            differences += self._contexts[row, j] != x[j]
        return differences == 0

    def mean(self, fit: Regression, z: Floats, arm: int) -> float:
        if self._at < 0:
            return fit.predict(z, arm)
        if self._means_for[arm] != self._edition:
            self._weigh(fit.weights[arm : arm + 1], self._means[arm : arm + 1])
            self._means_for[arm] = self._edition
        return float(self._means[arm, self._at])

    def variance(self, fit: Regression, z: Floats, arm: int) -> float:
        if self._at < 0:
            return fit.variance(z, arm)
        if self._variances_for[arm] != self._edition:
            self._multiply(fit.roots[arm], self._variances[arm])
            self._variances_for[arm] = self._edition
        return float(self._variances[arm, self._at])

    @outlined
    def _weigh(self, weights: Floats, out: Floats) -> None:
        add_product(out, 0.0, 1.0, weights, self._columns)

    @outlined
    def _multiply(self, root: Floats, out: Floats) -> None:
        """|M z|², for the lower triangular root M."""
        strip = self._strip
        fill(out, FORESEEN, 0.0)
        for top in range(0, root.shape[0], _STRIP):
            bottom = min(top + _STRIP, root.shape[0])
            add_product(strip[: bottom - top], 0.0, 1.0, root[top:bottom, :bottom], self._columns[:bottom])
            for i in range(0, bottom - top, 4):  # A root is padded with zeros to a multiple of four rows.
                _add_squares(out, strip[i], strip[i + 1], strip[i + 2], strip[i + 3])


@fused
def _add_squares(sums: Floats, a: Floats, b: Floats, c: Floats, d: Floats) -> None:
    for i in range(sums.size):
        sums[i] += (a[i] * a[i] + b[i] * b[i]) + (c[i] * c[i] + d[i] * d[i])
