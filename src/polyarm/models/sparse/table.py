"""A hash table of weights, which makes room by dropping those that have long gone unused."""

import numpy as np

from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import scramble
from polyarm.core.state import State

# A weight's record. The first two are what the rewards say of it, without its prior: 1 / variance, and mean / variance.
# Then come its group's drift when it was last taught, its recent movement, and the number of that reward.
PRECISION, SHIFT, DRIFT, TRACE, TIME = range(5)
ABSENT = -1
# A search never wraps round, but runs on into these slots. The last stays empty.
_MARGIN = 256
_MOST_LOAD, _CROWDED = 0.7, 0.4
_SAMPLED = 8
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class WeightTable(State):
    """Linear probing (Knuth, 6.4, Algorithms L and R). A key is known by a tag of 32 bits, and 0 marks an empty slot.

    Keys do not share weights, as they would under plain hashing. So however many items have passed, a new one is new.
    """

    axes = {"tags": "contexts", "records": "contexts fixed"}

    def __init__(self, slots: int) -> None:
        self.tags, self.records = np.zeros(slots + _MARGIN, np.uint32), np.zeros((slots + _MARGIN, 5))
        self.used = self.dropped = 0

    def _home(self, tag: int) -> int:
        return (tag * (self.tags.size - _MARGIN)) >> 32

    def _search(self, tag: int) -> int:
        slot = self._home(tag)
        while self.tags[slot] != tag and self.tags[slot] != 0:
            slot += 1
        return slot

    def find(self, key: np.uint64) -> int:
        slot = self._search(_tag(key))
        return slot if self.tags[slot] != 0 else ABSENT

    @outlined
    def claim(self, key: np.uint64) -> int:
        """The key's slot, with a record of zeros if it is new."""
        tag = _tag(key)
        slot = self._search(tag)
        if self.tags[slot] == 0:
            if self.used >= _MOST_LOAD * (self.tags.size - _MARGIN):
                self._drop(self._stalest())
            if self._search(tag) == self.tags.size - 1:
                self._drop(self.tags.size - 2)
            slot = self._search(tag)
            self.tags[slot], self.used = tag, self.used + 1
            for i in range(self.records.shape[1]):
                self.records[slot, i] = 0.0
        return slot

    def _stalest(self) -> int:
        """Of a few weights from a random place on."""
        slot = self._home(_tag(scramble(np.uint64(self.dropped + 1))))
        stalest, seen = ABSENT, 0
        for _ in range(self.tags.size):
            if self.tags[slot] != 0:
                seen += 1
                stalest = (
                    slot if stalest == ABSENT or self.records[slot, TIME] < self.records[stalest, TIME] else stalest
                )
            if seen == _SAMPLED:
                break
            slot = (slot + 1) % self.tags.size
        return stalest

    @outlined
    def _drop(self, hole: int) -> None:
        """Later entries move up, so that no search stops short at the hole."""
        slot = hole + 1
        while self.tags[slot] != 0:
            if self._home(int(self.tags[slot])) <= hole:
                self.tags[hole] = self.tags[slot]
                for i in range(self.records.shape[1]):
                    self.records[hole, i] = self.records[slot, i]
                hole = slot
            slot += 1
        self.tags[hole], self.used, self.dropped = 0, self.used - 1, self.dropped + 1

    def crowded(self, most_slots: int) -> bool:
        """Should it grow, and may it?"""
        slots = self.tags.size - _MARGIN
        return self.used > _CROWDED * slots and slots < most_slots

    def features_added(self) -> None:
        """The table may have grown, so each weight goes to its home or, if that is taken, to the next free slot."""
        held = np.flatnonzero(self.tags)
        held = held[self.tags[held].argsort(kind="stable")]
        tags, records, ranks = self.tags[held], self.records[held], np.arange(held.size)
        slots = np.maximum.accumulate(self._home(tags.astype(np.int64)) - ranks) + ranks  # type: ignore[arg-type]
        self.tags[:], self.records[:] = 0, 0.0
        self.tags[slots], self.records[slots] = tags, records

    def sound(self, arms: int) -> bool:
        return bool(self.tags[-1] == 0 and self.used == np.count_nonzero(self.tags))


def _tag(key: np.uint64) -> int:
    return max(np.int64((key * _MIXER) >> np.uint64(32)), 1)  # type: ignore[return-value]
