"""How arms come and go in a state that keeps a record for each."""

import contextlib
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from polyarm.bandit.base import BanditBase
from polyarm.bandit.schema import BanditSchema
from polyarm.core.arrays import Floats
from polyarm.core.jit.memory import MOST_BYTES
from polyarm.core.jit.resizing import NONE_REMOVED
from polyarm.features.hashed.hashing import twin

# With no list of arms, the records of this many are kept. Those that were offered longest ago make room.
MOST_HELD = 10_000


class ChangingArms(BanditBase):
    """These methods are called with the lock held."""

    def _add(self, name: Hashable, schema: BanditSchema, row: Floats | None) -> None:
        """`schema` has the columns for the arm's `row` of features."""
        position = len(self._arms.names)
        # The last spare arm is never used: it shows how a new one starts.
        if position + 1 >= self._capacity or name in self._singled_out or schema.growth is not self._schema.growth:
            self._rebuild(schema.with_arm(name, row), self._room_to_grow())
            return
        self._edition += 1
        if schema.arm_features is not None:
            self._schema, schema.arm_features[position] = schema, row
        self._calls.resize(position + 1, NONE_REMOVED)
        self._arms.add(name)
        self._edition += 1

    def _remove(self, name: Hashable) -> None:
        position, last, table = self._arms.index[name], len(self._arms.names) - 1, self._schema.arm_features
        row = None if table is None else table[position].tolist()
        if last + 1 == self._capacity and not (spare := self._room_to_grow()):
            self._rebuild(self._schema.without_arm(position), 0, position)
        else:
            if last + 1 == self._capacity:
                self._rebuild(self._schema, spare)
            self._edition += 1
            if (table := self._schema.arm_features) is not None:
                table[position] = table[last]
            self._calls.resize(last, position)
            self._arms.remove(name)
            self._edition += 1
        self._arms.note_gone(name, row)

    def _room_to_grow(self) -> int:
        """How many arms to keep spare: half as many again, within the limit on memory.

        A user's class gets none, as it may work anything out from the count of arms and their names.
        """
        if not (self._memory.compiled and self._memory.layout.built_in):
            return 0
        affordable = MOST_BYTES * self._capacity // self._memory.bytes.size - self._capacity - 1
        return max(min(len(self._arms.names) // 2 + 4, affordable), 0)

    def _admit(self, names: list[Any]) -> None:
        """Where the arms are open: hold a record for each of these."""
        for name in names:
            if name not in self._arms.index and twin(name) in self._arms.index:
                self._edition += 1
                self._arms.respell(name)
            elif name not in self._arms.index:
                self._add(name, self._schema, None)
            self._arms.put_last(name)
        while len(self._arms.names) > max(MOST_HELD, len(names)):
            self._remove(next(iter(self._arms.index)))

    @contextlib.contextmanager
    def _holding(self, names: Iterable[Any]) -> Iterator[None]:
        """While their rewards are learned, arms that were removed are back, so all that the arms share is taught."""
        distinct = list(dict.fromkeys(names))
        if self._arms.open:
            self._admit(distinct)
        lacking = [name for name in distinct if name not in self._arms.index]
        for name in lacking:
            row, width = self._arms.gone[name], self._schema.widths()[0]
            self._add(name, self._schema, None if row is None else np.pad(row, (0, width - len(row))))
        try:
            yield
        finally:
            for name in reversed(lacking):
                self._remove(name)
