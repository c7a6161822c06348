"""A lower triangular root M of a matrix's inverse: MᵀM = A⁻¹."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.blas import add_product
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.vectors import add_scaled, dot, fill, scale
from polyarm.core.state import State

_ROWS, _STRIP = 16, 64


class InverseCholesky(State):
    """Each row of the root is what the earlier ones leave unexplained. Earlier blocks of rows are taken out at once."""

    def __init__(self, size: int) -> None:
        self._block, self._along = np.zeros((2, min(size, _ROWS), size))

    @outlined
    def make(self, root: Floats, sums: Floats, penalties: Floats, anchor: Floats, anchor_penalty: float) -> None:
        """For A = sums + diag(penalties) + anchor_penalty · anchor anchorᵀ. An infinite penalty gives a row of 0."""
        size = penalties.size
        for top in range(0, size, _ROWS):
            bottom = min(top + _ROWS, size)
            for i in range(top, bottom):
                fill(root[i], size, 0.0)
                for j in range(bottom):
                    self._block[i - top, j] = sums[i, j] + anchor_penalty * anchor[i] * anchor[j]
            self._take_out_earlier(root, top, bottom)
            for i in range(top, bottom):
                # Rounding can take a feature that repeats others below 0, where the true value cannot go.
                least = 1e-14 * (sums[i, i] + anchor_penalty * anchor[i] * anchor[i])
                self._finish_row(root, top, i, least, penalties[i])

    def _take_out_earlier(self, root: Floats, top: int, bottom: int) -> None:
        block = self._block[: bottom - top]
        for start in range(0, top, _STRIP):
            end = min(start + _STRIP, top)
            earlier, along = root[start:end, :end], self._along[: bottom - top, start:end]
            add_product(along, 0.0, 1.0, block[:, :end], earlier.T)
            add_product(block[:, top:bottom], 1.0, -1.0, along, along.T)
            add_product(root[top:bottom, :end], 1.0, -1.0, along, earlier)

    def _finish_row(self, root: Floats, top: int, i: int, least: float, penalty: float) -> None:
        row, column = root[i], self._block[i - top][top:]
        left = column[i - top]
        for j in range(top, i):
            along = dot(root[j][top:], column, j + 1 - top)
            left -= along * along
            add_scaled(row, -along, root[j], j + 1)
        shrink = 1.0 / math.sqrt(max(left, least) + penalty)
        row[i] = 1.0
        scale(row[: i + 1], shrink, row)
