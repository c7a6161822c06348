"""A Bayesian linear regression for each arm, on a row z whose first entry is 1."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.options import outlined, reordered
from polyarm.core.vectors import add_scaled, copy, dot, fill
from polyarm.models.forgetting import Sums

_GROUP = 4


class Regression(Sums):
    """The posterior has precision A = prior + Σ z zᵀ and mean w = A⁻¹ (prior's pull + Σ z y).

    The sums are the truth. From them each arm keeps w and a lower triangular root M with MᵀM = A⁻¹, so that
    a variance is a sum of squares, and cannot turn negative. One more row updates the root in d² steps.
    After many rows, or a change of prior, it is worked out afresh when next needed.

    The prior is `penalties` on the weights, and `anchor_penalty` on w · anchor - `anchor_value`.
    A penalty of infinity keeps a weight at 0.
    """

    def __init__(self, arms: int, size: int, penalty: float, discount: float | None, window: int | None) -> None:
        super().__init__(discount, window, size)
        self.penalties = np.full(size, penalty)
        self.anchor = np.zeros(size)
        self.anchor_penalty = self.anchor_value = 0.0
        self.products = np.zeros((arms, size, size))
        self.targets = np.zeros((arms, size))
        self.squares = np.zeros(arms)
        self.counts = np.zeros(arms)
        self.queue, self.queue_weights = np.zeros((arms, _GROUP, size)), np.zeros((arms, _GROUP))
        self.queued = np.zeros(arms, np.int64)
        self.roots = np.zeros((arms, size + -size % _GROUP, size))
        self.weights = np.zeros((arms, size))
        # Rows since the arm was last read. At `size`, its root is out of date.
        self.unread = np.full(arms, size)
        self._gain = np.zeros(size)

    def accumulate(self, z: Floats, arm: int, y: float, weight: float) -> None:
        size, slot = z.size, self.queued[arm]
        copy(z, self.queue[arm, slot])
        self.queue_weights[arm, slot], self.queued[arm] = weight, slot + 1
        if slot + 1 == _GROUP:
            self._flush(arm)
        add_scaled(self.targets[arm], weight * y, z, size)
        self.counts[arm] += weight
        self.squares[arm] += weight * y * y
        self.unread[arm] = min(self.unread[arm] + 1, size) if weight > 0.0 else size
        if self.unread[arm] < size:
            self._absorb(z, arm, y, weight)

    @outlined
    @reordered
    def _flush(self, arm: int) -> None:
        """Add the queued rows' products to the sums. Four at once take hardly longer than one."""
        rows, weights = self.queue[arm], self.queue_weights[arm]
        first, second, third, fourth = rows[0], rows[1], rows[2], rows[3]
        for i in range(first.size if self.queued[arm] else 0):
            a, b, c, d = weights[0] * first[i], weights[1] * second[i], weights[2] * third[i], weights[3] * fourth[i]
            sums = self.products[arm, i]
            for j in range(i + 1 if abs(a) + abs(b) + abs(c) + abs(d) > 0.0 else 0):
                sums[j] += a * first[j] + b * second[j] + c * third[j] + d * fourth[j]
        fill(weights, _GROUP, 0.0)
        self.queued[arm] = 0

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
            self._flush(arm)
            for i in range(size):
                # Stop at 0, because arithmetic on the smallest floats is very slow.
                kept = factor if self.products[arm, i, i] > 1e-200 else 0.0
                self.targets[arm, i] *= kept
                for j in range(i + 1):
                    self.products[arm, i, j] *= kept
            self.counts[arm] = self.products[arm, 0, 0]
            self.squares[arm] *= factor if self.counts[arm] > 0.0 else 0.0
        self.outdate()

    def outdate(self) -> None:
        for arm in range(self.unread.size):
            self.unread[arm] = self.anchor.size

    def ready(self, arm: int) -> None:
        if self.unread[arm] >= self.anchor.size:
            self._solve(arm)
        self.unread[arm] = 0

    @outlined
    def _solve(self, arm: int) -> None:
        """Build the root a row at a time: each row is what the earlier ones leave unexplained."""
        size, root, weights, column = self.anchor.size, self.roots[arm], self.weights[arm], self._gain
        self._flush(arm)
        fill(weights, size, 0.0)
        for i in range(size):
            row = root[i]
            fill(row, size, 0.0)
            if self.penalties[i] == math.inf:
                continue
            for j in range(i + 1):
                column[j] = self.products[arm, i, j] + self.anchor_penalty * self.anchor[i] * self.anchor[j]
            left = column[i]
            for j in range(i):
                along = dot(root[j], column, j + 1)
                left -= along * along
                add_scaled(row, -along, root[j], j + 1)
            # Rounding can take a feature that repeats others below 0, where the true value cannot go.
            scale = 1.0 / math.sqrt(max(left, 1e-14 * column[i]) + self.penalties[i])
            row[i] = 1.0
            for j in range(i + 1):
                row[j] *= scale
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

    def unexplained(self, arm: int) -> float:
        """The squared errors plus the prior's penalty, whose mean over the rows estimates the noise."""
        pull = self.anchor_penalty * self.anchor_value * (self.anchor_value - self.predict(self.anchor, arm))
        return max(float(self.squares[arm] - self.predict(self.targets[arm], arm) + pull), 0.0)

    def weight_variance(self, arm: int, j: int) -> float:
        result = 0.0
        for i in range(j, self.anchor.size):
            result += self.roots[arm, i, j] ** 2
        return result

    def rearranged(self, moved: Ints, added: Ints) -> None:
        super().rearranged(moved, added)
        self.unread[:] = self.anchor.size

    def sound(self, arms: int) -> bool:
        return super().sound(arms) and bool(np.all((self.queued >= 0) & (self.queued < _GROUP)))
