"""A Bayesian linear regression for each arm, on a row z whose first entry is 1."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined, reordered
from polyarm.core.numerics.vectors import add_scaled, dot, fill
from polyarm.models.linear.gram_matrix import GramMatrix
from polyarm.models.linear.inverse_cholesky import InverseCholesky
from polyarm.models.statistics.forgetting import Sums

_GROUP = 4


class Regression(Sums):
    """The posterior has precision A = prior + Σ z zᵀ and mean w = A⁻¹ (prior's pull + Σ z y).

    The sums are the truth. From them each arm keeps w and a lower triangular root M with MᵀM = A⁻¹, so that
    a variance is a sum of squares, and cannot turn negative. One more row updates the root in d² steps.
    After many rows, or a change of prior, it is worked out afresh when next needed.

    The prior is `penalties` on the weights, and `anchor_penalty` on w · anchor - `anchor_value`.
    A penalty of infinity keeps a weight at 0.
    """

    axes = {
        "penalties": "features",
        "anchor": "features",
        "targets": "arms features",
        "weights": "arms features",
        "roots": "arms features features",
        "squares": "arms",
        "counts": "arms",
        "unread": "arms",
        "_unexplained": "arms",
    }

    def __init__(self, arms: int, size: int, penalty: float, discount: float | None, window: int | None) -> None:
        super().__init__(discount, window, size)
        self.penalties = np.full(size, penalty)
        self.anchor = np.zeros(size)
        self.anchor_penalty = self.anchor_value = 0.0
        self.products = GramMatrix(arms, size)
        self.targets = np.zeros((arms, size))
        self.squares = np.zeros(arms)
        self.counts = np.zeros(arms)
        self.roots = np.zeros((arms, size + -size % _GROUP, size))
        self.weights = np.zeros((arms, size))
        # Rows since the arm was last read. At `size`, its root is out of date.
        self.unread = np.full(arms, size)
        self._cholesky, self._gain = InverseCholesky(size), np.zeros(size)
        self._unexplained = np.full(arms, -1.0)

    def accumulate(self, z: Floats, arm: int, y: float, weight: float) -> None:
        size = z.size
        self.products.add(z, arm, weight)
        add_scaled(self.targets[arm], weight * y, z, size)
        self.counts[arm] += weight
        self.squares[arm] += weight * y * y
        self._unexplained[arm] = -1.0
        # Working the root out afresh costs about as much as taking in a quarter of `size` rows.
        self.unread[arm] = self.unread[arm] + 1 if weight > 0.0 and 4 * self.unread[arm] < size else size
        if self.unread[arm] < size:
            self._absorb(z, arm, y, weight)

    def taken_out(self, arm: int, weight: float) -> None:
        if self.counts[arm] < 1e-9 * weight:
            self.products.clear(arm)
            fill(self.targets[arm], self.anchor.size, 0.0)
            self.counts[arm] = self.squares[arm] = 0.0

    @outlined
    def _absorb(self, z: Floats, arm: int, y: float, weight: float) -> None:
        """The rank-one update of a triangular root (Carlson, 1973)."""
        size, gain, before = z.size, self._gain, 1.0 / weight
        fill(gain, size, 0.0)
        for i in range(size):
            row = self.roots[arm, i]
            along = dot(row, z, i + 1)
            after = before + along * along
            shrink, pull = math.sqrt(before / after), along / before
            for j in range(i + 1):
                row[j], gain[j] = shrink * (row[j] - pull * gain[j]), gain[j] + along * row[j]
            before = after
        add_scaled(self.weights[arm], (y - dot(self.weights[arm], z, size)) / before, gain, size)

    def fade(self, factor: float) -> None:
        size = self.anchor.size
        for arm in range(self.squares.size):
            self.products.flush(arm)
            for i in range(size):
                # Stop at 0, because arithmetic on the smallest floats is very slow.
                kept = factor if self.products.sums[arm, i, i] > 1e-200 else 0.0
                self.targets[arm, i] *= kept
                for j in range(i + 1):
                    self.products.sums[arm, i, j] *= kept
            self.counts[arm] = self.products.sums[arm, 0, 0]
            self.squares[arm] *= factor if self.counts[arm] > 0.0 else 0.0
        self.outdate()

    @outlined
    def subtract(self, weights: Floats) -> None:
        """As if every y so far had been less by weights · z."""
        for arm in range(self.squares.size):
            self.products.flush(arm)
            sums, targets = self.products.sums[arm], self.targets[arm]
            self.squares[arm] -= dot(weights, targets, weights.size)
            for i in range(weights.size):
                targets[i] -= dot(sums[i], weights, i + 1)
                add_scaled(targets, -weights[i], sums[i], i)
            self.squares[arm] -= dot(weights, targets, weights.size)
        self.outdate()

    def outdate(self) -> None:
        for arm in range(self.unread.size):
            self.unread[arm], self._unexplained[arm] = self.anchor.size, -1.0

    def ready(self, arm: int) -> None:
        if self.unread[arm] >= self.anchor.size:
            self._solve(arm)
        self.unread[arm] = 0

    @outlined
    def _solve(self, arm: int) -> None:
        size, root, weights = self.anchor.size, self.roots[arm], self.weights[arm]
        self.products.flush(arm)
        self._cholesky.make(root, self.products.sums[arm], self.penalties, self.anchor, self.anchor_penalty)
        fill(weights, size, 0.0)
        for i in range(size):
            row = root[i]
            pull = self.anchor_penalty * self.anchor_value * dot(row, self.anchor, i + 1)
            add_scaled(weights, dot(row, self.targets[arm], i + 1) + pull, row, i + 1)

    def predict(self, z: Floats, arm: int) -> float:
        return dot(self.weights[arm], z, z.size)

    @reordered
    def variance(self, z: Floats, arm: int) -> float:
        """zᵀ A⁻¹ z = |M z|², four rows of M at a time."""
        root, result = self.roots[arm], 0.0
        for group in range(root.shape[0] // _GROUP):
            i, a, b, c, d = _GROUP * group, 0.0, 0.0, 0.0, 0.0
            first, second, third, fourth = root[i], root[i + 1], root[i + 2], root[i + 3]
            for j in range(min(i + _GROUP, z.size)):
                a, b, c, d = a + first[j] * z[j], b + second[j] * z[j], c + third[j] * z[j], d + fourth[j] * z[j]
            result += a * a + b * b + c * c + d * d
        return result

    def count(self, arm: int) -> float:
        return max(float(self.counts[arm]), 0.0)

    @outlined
    def noise_variance(self, guess: float) -> float:
        """The mean over the rows of the squared errors plus the prior's penalty. The guess counts as one row."""
        unexplained, rows = guess, 1.0
        for arm in range(self.squares.size):
            if self.count(arm) > 0.0:
                if self._unexplained[arm] < 0.0:
                    self._measure(arm)
                unexplained, rows = unexplained + self._unexplained[arm], rows + self.count(arm)
        return unexplained / rows

    def _measure(self, arm: int) -> None:
        self.ready(arm)
        pull = self.anchor_penalty * self.anchor_value * (self.anchor_value - self.predict(self.anchor, arm))
        self._unexplained[arm] = max(self.squares[arm] - self.predict(self.targets[arm], arm) + pull, 0.0)

    def weight_variance(self, arm: int, j: int) -> float:
        result = 0.0
        for i in range(j, self.anchor.size):
            result += self.roots[arm, i, j] ** 2
        return result

    def features_added(self) -> None:
        self.outdate()
