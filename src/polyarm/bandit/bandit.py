"""`Bandit`: choose, then learn from what came of it."""

import dataclasses
import itertools
import math
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from polyarm.bandit import file
from polyarm.bandit.arms import Arms
from polyarm.bandit.base import BanditBase
from polyarm.bandit.carry import Change, carry
from polyarm.bandit.rewards import PROPENSITIES, column, number
from polyarm.bandit.schema import BanditSchema, described
from polyarm.bandit.state import EVERY_ARM, LOCKED
from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, listed, shown
from polyarm.core.files import expanded, replacing
from polyarm.core.jit.resizing import NONE_REMOVED
from polyarm.core.spec import count
from polyarm.features.encoder import Encoder
from polyarm.policies.auto import Auto
from polyarm.policies.exploit import Exploit
from polyarm.policies.registry import as_policy
from polyarm.rules.base.rule import Policy

if TYPE_CHECKING:
    import polars as pl

_ALL_ELIGIBLE = np.zeros((0, 0), bool)


class Bandit(BanditBase):
    """A policy at work on named arms. It is safe to share between threads, and a refused call changes nothing.

    `arms` is a list of names, a count, or a dict from each name to the arm's features.

    >>> bandit = Bandit(["red", "green"], seed=0)
    >>> for _ in range(100):
    ...     arm = bandit.choose()
    ...     bandit.update(arm, 1 if arm == "green" else 0)
    >>> bandit.rank()
    ['green', 'red']
    """

    def __init__(
        self,
        arms: int | Iterable[Any] | Mapping[Any, Any],
        policy: Policy | str | None = None,
        seed: int | None = None,
    ) -> None:
        names, encoder = Arms(arms), Encoder() if isinstance(arms, Mapping) else None
        features = described(encoder, arms) if encoder and isinstance(arms, Mapping) else None
        self._begin(BanditSchema.first(Auto() if policy is None else as_policy(policy), names, encoder, features))
        self.reseed(seed)

    @property
    def arms(self) -> list[Any]:
        return list(self._arms.index)

    @property
    def policy(self) -> Policy:
        return self._schema.policy

    @property
    def features(self) -> list[Any] | None:
        """The names (or positions) of the context's features that it has met, or None if it uses no context."""
        return list(self._schema.encoder.features) if self._schema.uses_context else None

    @property
    def reward_range(self) -> tuple[float, float]:
        return self._lowest, self._highest

    @property
    def in_order(self) -> bool:
        """Set this if rewards always come in the order of their choices, as when a log is replayed.

        `Auto()` can then see a change within a batch. Otherwise it takes all the rewards between two choices
        as one sample, so that a batch with its successes first is not mistaken for a change.
        """
        return bool(self._state.in_order)

    @in_order.setter
    def in_order(self, value: bool) -> None:
        with self._lock:
            self._state.in_order = bool(value)

    def choose(self, context: Any = None, arms: Iterable[Any] | None = None) -> Any:
        """An arm for this context. `arms` limits the choice to the eligible ones."""
        if context is None and arms is None:
            choose, edition = self._calls.choose, self._edition  # As a local, it is quicker to call.
            arm = choose(edition, EVERY_ARM)
            # Python changes threads only at calls and loops, so no arm can go between this test and the look-up.
            if arm >= 0 and edition == self._edition:
                return self._arms.names[arm]
        with self._lock:
            size = self._set_scene(context, arms)
            return self._arms.names[self._calls.choose(LOCKED, size)]

    def decide(self, context: Any = None, arms: Iterable[Any] | None = None) -> tuple[Any, float]:
        """An arm, and the exact probability with which it was drawn: what a log needs."""
        return self.draw(context, arms)[:2]

    def draw(
        self, context: Any = None, arms: Iterable[Any] | None = None, explore: float = 0.0
    ) -> tuple[Any, float, float]:
        """As `decide`, with the share `explore` spread evenly. Also gives the eligible arms' least probability."""
        if type(explore) is not float or not 0.0 <= explore <= 1.0:
            explore = number(explore, "share to explore", (0.0, 1.0))
        with self._lock:
            size = self._set_scene(context, arms)
            arm, propensity, least = self._calls.draw(size, explore)
            return self._arms.names[arm], float(propensity), float(least)

    def rank(self, context: Any = None, n: int | None = None, arms: Iterable[Any] | None = None) -> list[Any]:
        """A slate of `n` distinct arms, or of all the eligible ones. Each is chosen among those left."""
        n = None if n is None else count("n", n)
        with self._lock:
            size = self._set_scene(context, arms, least=n or 1)
            slate = np.zeros(n or size, np.int64)
            self._calls.rank(size, slate)
            return self._arms.named(slate)

    def update(self, arm: Any, reward: float, context: Any = None, propensity: float | None = None) -> None:
        """Learn that `arm` earned `reward` in `context`. Rewards may come late, in any order, or never.

        Report failures too, as 0. A bandit that seems to be told only its successes warns once, if `warns` is true.
        """
        if (type(reward) is not float and type(reward) is not int) or not self._lowest <= reward <= self._highest:
            reward = number(reward, "reward", self.reward_range)
        if context is None and propensity is None:
            try:
                update, edition, position = self._calls.update, self._edition, self._arms.index[arm]
            except (KeyError, TypeError):
                pass  # The same look-up, below, explains it.
            else:
                if update(edition, position, reward, 0.0):
                    return
        propensity = 0.0 if propensity is None else number(propensity, "propensity", PROPENSITIES)
        with self._lock:
            position = self._arms.position(arm)
            if context is not None or self._schema.uses_context:
                self._load(context, learn=True)
            else:
                self._open()
            if self._calls.update(LOCKED, position, reward, propensity):
                return
        self._check_for_failures()

    def update_many(self, arms: Any, rewards: Any, contexts: Any = None, propensities: Any = None) -> None:
        """The same as `update` for each row in turn. If any row is refused, none is applied.

        If it is interrupted, as by Ctrl-C, the error says how many rows were applied.
        """
        with self._lock:
            positions = self._arms.positions(arms)
            rows = positions.size
            rewards = column(rewards, "reward", self.reward_range, rows)
            chances = np.zeros(rows) if propensities is None else column(propensities, "propensity", PROPENSITIES, rows)
            x = self._schema.blank_rows(rows) if contexts is None else self._learn_features(contexts, rows)
            self._close()
            before = self._state._rewards
            try:
                self._in_pieces(self._calls.update_many, x, positions, rewards, chances)
            except BaseException as error:
                applied = f"The first {self._state._rewards - before:,} of the {rows:,} rows were applied."
                error.args = error.args or (applied,)
                if error.args != (applied,):
                    error.add_note(applied)
                raise
        self._check_for_failures()

    def choose_many(self, n_or_contexts: Any) -> list[Any]:
        """The same as `choose`, that many times or once for each context."""
        with self._lock:
            x = self._load_many(n_or_contexts)
            chosen = np.zeros(len(x), np.int64)
            self._in_pieces(self._calls.choose_many, x, chosen)
            return self._arms.named(chosen)

    def decide_many(self, n_or_contexts: Any) -> tuple[list[Any], Floats]:
        """The same as `decide`, that many times or once for each context: the arms, and each row's own propensity."""
        with self._lock:
            x = self._load_many(n_or_contexts)
            chosen, propensities = np.zeros(len(x), np.int64), np.zeros(len(x))
            self._in_pieces(self._calls.decide_many, x, chosen, propensities)
            return self._arms.named(chosen), propensities

    def probabilities(self, context: Any = None, arms: Iterable[Any] | None = None) -> dict[Any, float]:
        """Each eligible arm's probability of being chosen now."""
        with self._lock:
            index, mask = self._arms.index, _ALL_ELIGIBLE
            if arms is not None:
                mask = np.zeros((1, len(index)), bool)
                mask[0, self._arms.eligible(arms)] = True
                index = {
                    name: index[name] for name in itertools.compress(index, self._in_shown_order(mask)[0].tolist())
                }
            out = np.zeros((1, len(self._arms.names)))
            self._in_pieces(self._calls.probabilities, self._schema.row(context), mask, out)
            chances = out[0].tolist()
            return {name: chances[position] for name, position in index.items()}

    def probabilities_many(self, contexts: Any, eligible: Any = None) -> Floats:
        """A row for each context, and a column for each arm. `eligible` is a table of booleans of that shape."""
        with self._lock:
            x = self._schema.rows(contexts)
            out, mask = np.zeros((len(x), len(self._arms.names))), _ALL_ELIGIBLE
            if eligible is not None:
                mask = np.empty(out.shape, bool)
                mask[:, self._arms.order()] = _mask(eligible, out.shape)
            self._in_pieces(self._calls.probabilities, x, mask, out)
            return self._in_shown_order(out)

    def values(self, context: Any = None) -> dict[Any, float]:
        """Each arm's estimated reward. It is NaN for an arm that has to be tried before it is judged."""
        with self._lock:
            values = self._values(self._schema.row(context))[0].tolist()
            return {name: values[position] for name, position in self._arms.index.items()}

    def values_many(self, contexts: Any) -> Floats:
        """A row for each context, and a column for each arm."""
        with self._lock:
            return self._in_shown_order(self._values(self._schema.rows(contexts)))

    def _values(self, x: Floats) -> Floats:
        out = np.zeros((len(x), len(self._arms.names)))
        self._in_pieces(self._calls.values, x, out)
        out[out == math.inf] = math.nan
        return out

    def _in_shown_order(self, table: NDArray[Any]) -> NDArray[Any]:
        return table.take(self._arms.order(), axis=1) if self._arms.shuffled else table

    def summary(self, context: Any = None) -> "pl.DataFrame":
        """Each arm's count of rewards, its value with a 95% interval, and its probability of being the best.

        A bandit that uses contexts reports on the one given or, with none, on its plain record.
        """
        from polyarm.bandit.summary import summarise

        with self._lock:
            self._close()
            return summarise(self._schema, self._memory.view().statistics, self._calls, context)

    def add_arm(self, arm: Any, features: Any = None) -> None:
        with self._lock:
            schema, arms, row = self._schema, self._arms, None
            name, position = arms.new_name(arm), len(arms.names)
            if features is not None or schema.arm_encoder is not None:
                schema, row = schema.describing(name, features)
            # The last spare arm is never used: it shows how a new one starts.
            if position + 1 >= self._capacity or name in self._singled_out or schema.growth is not self._schema.growth:
                self._rebuild(schema.with_arm(name, row), self._room_to_grow())
                return
            self._edition += 1
            if schema.arm_features is not None:
                self._schema, schema.arm_features[position] = schema, row
            self._calls.resize(position + 1, NONE_REMOVED)
            arms.add(name)
            self._edition += 1

    def remove_arm(self, arm: Any) -> None:
        with self._lock:
            position, last = self._arms.position(arm), len(self._arms.names) - 1
            if not last:
                raise InputError(f"{shown(arm)} is the only arm, and a bandit needs one. Add another first.")
            if last + 1 == self._capacity:
                if not (spare := self._room_to_grow()):
                    self._rebuild(self._schema.without_arm(position), 0, position)
                    return
                self._rebuild(self._schema, spare)
            self._edition += 1
            if (table := self._schema.arm_features) is not None:
                table[position] = table[last]
            self._calls.resize(last, position)
            self._arms.remove(arm)
            self._edition += 1

    def greedy(self) -> "Bandit":
        """A copy that always takes its best guess."""
        with self._lock:
            self._close()
            file.check_storable(self._schema, self._memory)
            old, arms = self._schema, self._arms.copy()
            schema = dataclasses.replace(old.with_spare(0), policy=Exploit(old.policy), concrete=Exploit(old.concrete))
            copy = object.__new__(Bandit)._begin(dataclasses.replace(schema, arms=arms))
            carry(self._memory, copy._memory, Change(len(arms.names), len(arms.names)))
            copy._unseeded = self._unseeded
        return copy

    def untrained(self, policy: Policy | str, seed: int | None = None) -> "Bandit":
        """A new bandit on the same arms, with their features if they have any."""
        with self._lock:
            old = self._schema
            features = None if old.arm_features is None else old.arm_features[self._arms.order()]
            schema = BanditSchema.first(as_policy(policy), Arms(list(self._arms.index)), old.arm_encoder, features)
        bandit = object.__new__(Bandit)._begin(schema)
        bandit.reseed(seed)
        return bandit

    def to_bytes(self) -> bytes:
        with self._lock:
            self._close()
            return file.dump(self._schema, self._memory)

    @classmethod
    def from_bytes(cls, data: bytes, seed: int | None = None, name: str = "the data") -> "Bandit":
        schema, memory, problem = file.restore(data, name)
        bandit = object.__new__(cls)._begin(schema, (memory, problem))
        if seed is not None:
            bandit.reseed(seed)
        return bandit

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole bandit, atomically."""
        with replacing(path) as scratch:
            scratch.write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str], seed: int | None = None) -> "Bandit":
        """A saved bandit, which resumes exactly. A `seed` gives this copy draws of its own."""
        return cls.from_bytes(expanded(path).read_bytes(), seed, os.fspath(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),), {"unseeded": self._unseeded}

    def __setstate__(self, state: dict[str, bool]) -> None:
        if state["unseeded"]:  # Or every task that is sent this bandit would make the same draws.
            self.reseed()

    def __repr__(self) -> str:
        return f"Bandit([{listed(self.arms)}], {self.policy!r})"


def _mask(eligible: Any, shape: tuple[int, ...]) -> Any:
    mask = np.asarray(eligible)
    if mask.dtype != bool or mask.shape != shape:
        raise InputError(f"eligible must be booleans of shape {shape}, but is {mask.dtype} of shape {mask.shape}.")
    if not mask.any(axis=1).all():
        raise InputError(f"Row {mask.any(axis=1).argmin()}: no arm is eligible.")
    return mask
