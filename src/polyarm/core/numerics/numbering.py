"""Numbers distinct vectors in the order in which they come."""

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.intrinsics import bit_cast
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import scramble
from polyarm.core.state import State


class Numbering(State):
    """A hash table of 64-bit fingerprints. Among a million vectors, the chance that two share one is 3e-8."""

    axes = {"fingerprints": "contexts"}

    def __init__(self, room: int) -> None:
        self.used = 0
        self.fingerprints = np.zeros(room, np.uint64)
        self._slots = np.full(1 << (2 * room).bit_length(), -1)
        self._indexed = 0

    def find(self, x: Floats) -> int:
        """The vector's number or, if it has none, the next free one."""
        number = self._slots[self._slot(self._fingerprint(x))]
        return int(number) if number >= 0 else self.used

    def enter(self, x: Floats) -> int:
        number = self.find(x)
        if number == self.used and number < self.fingerprints.size:
            self.fingerprints[number] = self._fingerprint(x)
            self.used += 1
        return number

    def _fingerprint(self, x: Floats) -> np.uint64:
        word = np.uint64(1)
        for value in x:
            word = scramble(word + bit_cast(np.float64(value + 0.0), np.uint64))  # Adding 0 turns -0.0 into 0.0.
        return word

    @outlined
    def _slot(self, fingerprint: np.uint64) -> int:
        while self._indexed < self.used:
            self._slots[self._probe(self.fingerprints[self._indexed])] = self._indexed
            self._indexed += 1
        return self._probe(fingerprint)

    def _probe(self, fingerprint: np.uint64) -> int:
        mask = self._slots.size - 1
        slot = int(np.int64(fingerprint >> np.uint64(1))) & mask
        while self._slots[slot] >= 0 and self.fingerprints[self._slots[slot]] != fingerprint:
            slot = (slot + 1) & mask
        return slot

    def sound(self, arms: int) -> bool:
        return 0 <= self.used <= self.fingerprints.size
