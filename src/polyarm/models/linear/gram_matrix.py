"""Each arm's Σ z zᵀ, added up a block of rows at a time."""

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.blas import add_product
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.vectors import copy, fill, scale
from polyarm.core.state import State

_TILE_ROWS, _TILE_COLUMNS = 32, 128


class GramMatrix(State):
    """Only the lower triangle of `sums` means anything, and only after `flush`."""

    axes = {
        "sums": "arms features features",
        "queue": "arms features features",
        "queue_weights": "arms features",
        "queued": "arms",
    }

    def __init__(self, arms: int, size: int) -> None:
        length = min(max(size, 16), 64)  # Long enough to add quickly, in little more room than the sums.
        self.sums = np.zeros((arms, size, size))
        self.queue, self.queue_weights = np.zeros((arms, length, size)), np.zeros((arms, length))
        self.queued = np.zeros(arms, np.int64)
        self._weighted = np.zeros((length, size))

    def add(self, z: Floats, arm: int, weight: float) -> None:
        slot = self.queued[arm]
        copy(z, self.queue[arm, slot])
        self.queue_weights[arm, slot], self.queued[arm] = weight, slot + 1
        if slot + 1 == self.queue.shape[1]:
            self.flush(arm)

    @outlined
    def flush(self, arm: int) -> None:
        count, size, rows, weighted = self.queued[arm], self.sums.shape[1], self.queue[arm], self._weighted
        for row in range(count):
            scale(rows[row], self.queue_weights[arm, row], weighted[row])
        for top in range(0, size if count else 0, _TILE_ROWS):
            bottom = min(top + _TILE_ROWS, size)
            for start in range(0, bottom, _TILE_COLUMNS):
                end = min(start + _TILE_COLUMNS, bottom)
                tile = self.sums[arm][top:bottom, start:end]
                add_product(tile, 1.0, 1.0, weighted[:count, top:bottom].T, rows[:count, start:end])
        self.queued[arm] = 0

    def clear(self, arm: int) -> None:
        self.queued[arm] = 0
        for row in range(self.sums.shape[1]):
            fill(self.sums[arm, row], row + 1, 0.0)

    def sound(self, arms: int) -> bool:
        return bool(np.all((self.queued >= 0) & (self.queued < self.queue.shape[1])))
