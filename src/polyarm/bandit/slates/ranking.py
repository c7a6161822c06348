"""Several distinct arms, best first."""

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import Random
from polyarm.core.state import State


class Slate(State):
    """A binary heap, so that a slate of n from k arms takes k + n log k steps."""

    def __init__(self, arms: int) -> None:
        self._heap = np.zeros(arms, np.int64)

    def fill(self, arms: Ints, keys: Floats, explore: float, out: Ints, rng: Random) -> None:
        """Each place goes to the highest key that is left or, with probability `explore`, to any."""
        heap, size = self._heap, arms.size
        for i in range(size):  # Shuffled, so that ties split evenly.
            other = rng.below(i + 1)
            heap[i] = heap[other]
            heap[other] = i
        for i in range(size // 2 - 1, -1, -1):
            self._sink(keys, i, heap[i], size)
        for place in range(out.size):
            at = rng.below(size) if rng.uniform() < explore else 0
            out[place] = arms[heap[at]]
            while at > 0:
                heap[at] = heap[(at - 1) // 2]
                at = (at - 1) // 2
            size -= 1
            self._sink(keys, 0, heap[size], size)

    @outlined
    def _sink(self, keys: Floats, at: int, entry: int, size: int) -> None:
        heap = self._heap
        while 2 * at + 1 < size:
            child = 2 * at + 1
            child += keys[heap[min(child + 1, size - 1)]] > keys[heap[child]]
            if not keys[heap[child]] > keys[entry]:
                break
            heap[at] = heap[child]
            at = child
        heap[at] = entry
