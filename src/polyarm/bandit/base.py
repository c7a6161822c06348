"""How a `Bandit` holds its compiled state: under a lock, and moved to a new one as features and arms are added."""

import os
import threading
import warnings
import weakref
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from polyarm.bandit.arms.statistics import ArmStatistics
from polyarm.bandit.carry import Change, carry
from polyarm.bandit.missing_failures import MissingFailures
from polyarm.bandit.saving import file
from polyarm.bandit.schema import BanditSchema
from polyarm.bandit.state import CLOSED, LONG_CALLS, SHORT_CALLS, BanditState
from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError
from polyarm.core.jit.memory import Calls, Memory, within_memory
from polyarm.core.jit.resizing import NONE_REMOVED
from polyarm.core.jit.views import parts
from polyarm.core.numerics.numbering import Numbering
from polyarm.core.numerics.random import seed_word
from polyarm.core.problem import Problem

# A long batch is taken in pieces, so that Ctrl-C is heard between them.
_PIECE = 20_000


class BanditBase:
    """The methods from `_open` on are called with the lock held."""

    def _begin(self, schema: BanditSchema, started: tuple[Memory[BanditState], Problem] | None = None) -> Self:
        self._lock, self._unseeded = threading.Lock(), False
        # Goes up before and after each change of arms, so that a call without the lock can tell that one has met it.
        self._edition = 0
        self.warns, self._missing_failures = True, MissingFailures()
        self._lowest, self._highest = schema.policy.reward_range
        memory, problem = started or _start(schema, spare=0)
        self._install(schema, memory, Calls(memory, SHORT_CALLS, LONG_CALLS), problem)
        _LIVING.add(self)
        return self

    def _install(self, schema: BanditSchema, memory: Memory[BanditState], calls: Calls, problem: Problem) -> None:
        self._edition += 1
        self._schema, self._arms, self._memory, self._calls = schema, schema.arms, memory, calls
        self._state, self._capacity, self._singled_out = memory.state, problem.arms, problem.singled_out
        self._x, self._some, self._catalogue = self._state._x, self._state._some, schema.catalogue
        self._bytes = self._x.view(np.uint8).data
        found = (part for part, _ in parts(self._state) if isinstance(part, Numbering))
        self._contexts = next(found) if schema.policy.keyed else None
        self._edition += 1

    def reseed(self, seed: int | None = None) -> None:
        """Start the random draws anew. With no seed they are fresh, and so is each forked or pickled copy's."""
        word = seed_word(seed)
        with self._lock:
            self._state.rng.word, self._unseeded = word, seed is None

    def _check_for_failures(self) -> None:
        """The warning is given outside the lock, as its handler may use the bandit."""
        with self._lock:
            due = self._state._choices >= self._state._next_check
            message = self._missing_failures.check(self._state, self._statistics()) if due else None
        if message and self.warns:
            warnings.warn(message, stacklevel=3)

    def _open(self) -> None:
        self._state._open_to = self._edition if self._memory.compiled else CLOSED

    def _close(self) -> None:
        self._state._open_to = CLOSED

    def _in_pieces(self, call: Callable[..., None], *tables: NDArray[Any]) -> None:
        """Make a long call, during which other threads run."""
        self._close()
        for start in range(0, len(tables[0]), _PIECE):
            call(*[table[start : start + _PIECE] for table in tables])

    def _statistics(self) -> ArmStatistics:
        self._close()
        return (self._state if self._capacity == self._schema.size() else self._memory.view()).statistics

    def _rewarded(self) -> bool:
        return bool(self._statistics().counts.any())

    def _adopt(self, schema: BanditSchema, rows: Floats) -> Floats:
        """Take on the schema, with a state that has room for these rows."""
        if self._contexts:
            schema = schema.with_room_for(rows, int(self._contexts.used))
        if schema.encoder.width > self._x.size or schema.contexts > self._schema.contexts:
            self._rebuild(schema, self._capacity - len(self._arms.names))
        else:
            self._schema = schema
        return rows

    def _rebuild(self, schema: BanditSchema, spare: int, removed: int | None = None, afresh: bool = False) -> None:
        """Move to a new state that fits the schema, with all that has been learned unless it is to start `afresh`."""
        schema, old = schema.with_spare(spare), self._schema
        memory, problem = _start(schema, spare)
        calls = Calls(memory, SHORT_CALLS, LONG_CALLS)
        if spare and problem.names:
            calls.resize(len(problem.names), NONE_REMOVED)
        grown = (schema.widths(), schema.room) != (old.widths(), old.room)
        change = Change(old.size(), len(problem.names), removed, grown)
        rewarded = self._rewarded()
        try:
            if old.size() and not afresh and (rewarded or old.uses_context or not schema.uses_context or old.room):
                file.check_storable(old, self._memory)
                carry(self._memory, memory, change)
        except InputError:
            if rewarded:  # Until then, there is nothing to lose.
                raise
        memory.state.rng.word = self._state.rng.word
        for name in "in_order", "_choices", "_rewards", "_next_check":
            setattr(memory.state, name, getattr(self._state, name))
        self._install(schema, memory, calls, problem)


def _start(schema: BanditSchema, spare: int) -> tuple[Memory[BanditState], Problem]:
    problem = schema.problem(spare)
    with within_memory():
        return Memory(BanditState(schema.concrete.start(problem), problem, schema.policy.reward_range)), problem


def _after_fork() -> None:
    for bandit in _LIVING:
        bandit._lock = threading.Lock()  # Whichever thread held the old one is not in this process.
        if bandit._unseeded:
            bandit.reseed()


_LIVING: "weakref.WeakSet[BanditBase]" = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
