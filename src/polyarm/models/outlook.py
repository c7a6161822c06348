"""The variances of rows that are known in advance, worked out for many rows at once."""

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.matrices import add_product
from polyarm.core.options import elementwise, fused, outlined
from polyarm.core.state import State
from polyarm.core.vectors import copy, fill
from polyarm.models.model import FORESEEN

_STRIP = 16


class Outlook(State):
    """Holds the rows that will be asked about next, in order. It answers only for a row that it recognises."""

    def __init__(self, arms: int, size: int) -> None:
        self._rows, self._columns = np.zeros((FORESEEN, size)), np.zeros((size, FORESEEN))
        self._variances, self._known = np.zeros((arms, FORESEEN)), np.zeros(arms, np.int64)
        self._strip = np.zeros((_STRIP, FORESEEN))
        # `_known` has the edition of the rows for which each arm's variances were made.
        self._count = self._next = self._edition = 0
        self._at = -1

    def clear(self) -> None:
        self._count, self._next, self._at, self._edition = 0, 0, -1, self._edition + 1

    def add(self, z: Floats) -> None:
        row = self._count
        copy(z, self._rows[row])
        for j in range(z.size):
            self._columns[j, row] = z[j]
        self._count = row + 1

    def find(self, z: Floats) -> None:
        """Turn to this row: the next one, or the same one again."""
        if self._next < self._count and self._holds(self._next, z):
            self._at, self._next = self._next, self._next + 1
        elif self._at >= 0 and not self._holds(self._at, z):
            self._at = -1

    def _holds(self, row: int, z: Floats) -> bool:
        differences = 0
        for j in range(z.size):
            differences += self._rows[row, j] != z[j]
        return differences == 0

    def found(self) -> bool:
        return self._at >= 0

    def variance(self, roots: Floats, arm: int) -> float:
        """|M z|², for the arm's lower triangular root M."""
        if self._known[arm] != self._edition:
            self._multiply(roots[arm], self._variances[arm])
            self._known[arm] = self._edition
        return float(self._variances[arm, self._at])

    @outlined
    def _multiply(self, root: Floats, out: Floats) -> None:
        size, strip = root.shape[1], self._strip
        fill(out, FORESEEN, 0.0)
        for top in range(0, size, _STRIP):
            bottom = min(top + _STRIP, size)
            add_product(strip[: bottom - top], 0.0, 1.0, root[top:bottom, :bottom], self._columns[:bottom])
            for i in range(bottom - top):
                _add_squares(out, strip[i])


@elementwise
@fused
def _add_squares(sums: Floats, values: Floats) -> None:
    for i in range(sums.size):
        sums[i] += values[i] * values[i]
