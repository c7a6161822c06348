"""`Bandit`: choose, then learn from what came of it."""

import dataclasses
import math
import os
import threading
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from polyarm.bandit import file
from polyarm.bandit.engine import Engine
from polyarm.bandit.mind import Mind
from polyarm.bandit.rewards import PROPENSITIES, column, number
from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, listed
from polyarm.core.numerics.random import seed_word
from polyarm.core.spec import count
from polyarm.policies.auto import Auto
from polyarm.policies.exploit import Exploit
from polyarm.policies.registry import as_policy
from polyarm.rules.base.rule import Policy

if TYPE_CHECKING:
    import polars as pl

_ALL_ELIGIBLE = np.zeros((0, 0), bool)
# A long batch is taken in pieces, so that Ctrl-C is heard between them.
_PIECE = 20_000


class Bandit:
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
        self._begin(Mind.start(arms, Auto() if policy is None else as_policy(policy)))
        self.reseed(seed)

    def _begin(self, mind: Mind) -> "Bandit":
        self._mind, self._lock, self._unseeded = mind, threading.Lock(), False
        self._lowest, self._highest = mind.policy.reward_range
        _LIVING.add(self)
        return self

    @property
    def arms(self) -> list[Any]:
        return list(self._mind.arms.names)

    @property
    def policy(self) -> Policy:
        return self._mind.policy

    @property
    def features(self) -> list[Any] | None:
        """The names (or positions) of the context's features that it has met, or None if it uses no context."""
        return list(self._mind.encoder.features) if self._mind.uses_context else None

    @property
    def reward_range(self) -> tuple[float, float]:
        return self._lowest, self._highest

    @property
    def in_order(self) -> bool:
        """Set this if rewards always come in the order of their choices, as when a log is replayed.

        `Auto()` can then see a change within a batch. Otherwise it takes all the rewards between two choices
        as one sample, so that a batch with its successes first is not mistaken for a change.
        """
        return bool(self._mind.engine.agent.in_order)

    @in_order.setter
    def in_order(self, value: bool) -> None:
        with self._lock:
            self._mind.engine.agent.in_order = bool(value)

    def choose(self, context: Any = None, arms: Iterable[Any] | None = None) -> Any:
        """An arm for this context. `arms` limits the choice to the eligible ones."""
        mind = self._mind
        if context is None and arms is None:
            engine = mind.engine
            if (arm := engine.choose(0)) >= 0:
                return engine.arms.names[arm]
        with self._lock:
            size = self._set_scene(context, arms)
            return mind.engine.arms.names[mind.engine.choose(size)]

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
            arm, propensity, least = self._mind.engine.draw(size, explore)
            return self._mind.arms.names[arm], float(propensity), float(least)

    def rank(self, context: Any = None, n: int | None = None, arms: Iterable[Any] | None = None) -> list[Any]:
        """A slate of `n` distinct arms, or of all the eligible ones. Each is chosen among those left."""
        n = None if n is None else count("n", n)
        with self._lock:
            size = self._set_scene(context, arms, least=n or 1)
            slate = np.zeros(n or size, np.int64)
            self._mind.engine.rank(size, slate)
            return [self._mind.arms.names[arm] for arm in slate.tolist()]

    def _set_scene(self, context: Any, arms: Iterable[Any] | None, least: int = 1) -> int:
        """Hand the engine a context and the eligible arms. Returns how many there are."""
        mind = self._mind
        eligible = None if arms is None else mind.arms.eligible(arms)
        size = len(eligible or mind.engine.arms.names)
        if size < least:
            raise InputError(f"A slate of {least:,} needs as many arms, but only {size:,} are eligible.")
        if context is not None or mind.uses_context:
            mind.load(context, False)
        elif arms is None:
            mind.engine.open()
        if eligible:
            mind.engine.some[:size] = eligible
        return size

    def update(self, arm: Any, reward: float, context: Any = None, propensity: float | None = None) -> None:
        """Learn that `arm` earned `reward` in `context`. Rewards may come late, in any order, or never."""
        mind = self._mind
        if (type(reward) is not float and type(reward) is not int) or not self._lowest <= reward <= self._highest:
            reward = number(reward, "reward", self.reward_range)
        if context is None and propensity is None:
            engine = mind.engine
            try:
                if engine.update(engine.arms.index[arm], reward, -1.0):
                    return
            except (KeyError, TypeError):
                pass  # The same look-up, below, explains it.
        propensity = 0.0 if propensity is None else number(propensity, "propensity", PROPENSITIES)
        with self._lock:
            position = mind.engine.arms.position(arm)
            if context is not None or mind.uses_context:
                mind.load(context, True)
            else:
                mind.engine.open()
            mind.engine.update(position, reward, propensity)

    def update_many(self, arms: Any, rewards: Any, contexts: Any = None, propensities: Any = None) -> None:
        """The same as `update` for each row in turn. If any row is refused, none is applied."""
        mind = self._mind
        with self._lock:
            positions = mind.arms.positions(arms)
            rows = positions.size
            rewards = column(rewards, "reward", self.reward_range, rows)
            chances = np.zeros(rows) if propensities is None else column(propensities, "propensity", PROPENSITIES, rows)
            x = mind.blank(rows) if contexts is None else mind.take(contexts, rows)
            for piece in _pieces(rows):
                mind.engine.run("update_many", x[piece], positions[piece], rewards[piece], chances[piece])

    def choose_many(self, n_or_contexts: Any) -> list[Any]:
        """The same as `choose`, that many times or once for each context."""
        with self._lock:
            x = self._mind.take(n_or_contexts)
            chosen = np.zeros(len(x), np.int64)
            for piece in _pieces(len(x)):
                self._mind.engine.run("choose_many", x[piece], chosen[piece])
            return self._mind.arms.named(chosen)

    def probabilities(self, context: Any = None, arms: Iterable[Any] | None = None) -> dict[Any, float]:
        """Each eligible arm's probability of being chosen now."""
        mind = self._mind
        with self._lock:
            names, mask = mind.arms.names, _ALL_ELIGIBLE
            eligible = range(len(names)) if arms is None else mind.arms.eligible(arms)
            if arms is not None:
                mask = np.zeros((1, len(names)), bool)
                mask[0, eligible] = True
            out = np.zeros((1, len(names)))
            mind.engine.run("probabilities", mind.read_one(context), mask, out)
        chances = out[0].tolist()
        return {names[arm]: chances[arm] for arm in eligible}

    def probabilities_many(self, contexts: Any, eligible: Any = None) -> Floats:
        """A row for each context, and a column for each arm. `eligible` is a table of booleans of that shape."""
        with self._lock:
            x = self._mind.read(contexts)
            out = np.zeros((len(x), len(self._mind.arms.names)))
            mask = _ALL_ELIGIBLE if eligible is None else _mask(eligible, out.shape)
            for piece in _pieces(len(x)):
                self._mind.engine.run("probabilities", x[piece], mask[piece], out[piece])
        return out

    def values(self, context: Any = None) -> dict[Any, float]:
        """Each arm's estimated reward. It is NaN for an arm that has to be tried before it is judged."""
        with self._lock:
            out = np.zeros((1, len(self._mind.arms.names)))
            self._mind.engine.run("values", self._mind.read_one(context), out)
            values = (math.nan if value == math.inf else value for value in out[0].tolist())
            return dict(zip(self._mind.arms.names, values, strict=True))

    def values_many(self, contexts: Any) -> Floats:
        """A row for each context, and a column for each arm."""
        with self._lock:
            x = self._mind.read(contexts)
            out = np.zeros((len(x), len(self._mind.arms.names)))
            for piece in _pieces(len(x)):
                self._mind.engine.run("values", x[piece], out[piece])
        out[out == math.inf] = math.nan
        return out

    def summary(self, context: Any = None) -> "pl.DataFrame":
        """Each arm's count of rewards, its value with a 95% interval, and its probability of being the best.

        A bandit that uses contexts reports on the one given or, with none, on its plain record.
        """
        from polyarm.bandit.summary import summarise

        with self._lock:
            return summarise(self._mind, context)

    def add_arm(self, arm: Any, features: Any = None) -> None:
        with self._lock:
            self._mind.add_arm(arm, features)

    def remove_arm(self, arm: Any) -> None:
        with self._lock:
            self._mind.remove_arm(arm)

    def greedy(self) -> "Bandit":
        """A copy that always takes its best guess."""
        with self._lock:
            mind = self._mind
            mind.engine.close()
            engine = Engine(Exploit(mind.engine.policy), mind.engine.problem, mind.arms)
            for name, value in mind.engine.stored.items():
                engine.stored[name.replace("learner.", "learner.inner.", 1)][...] = value
            copy = dataclasses.replace(mind, policy=Exploit(mind.policy), engine=engine, encoder=mind.encoder.copy())
        return object.__new__(Bandit)._begin(copy)

    def untrained(self, policy: Policy | str, seed: int | None = None) -> "Bandit":
        """A new bandit on the same arms, with their features if they have any."""
        with self._lock:
            bandit = object.__new__(Bandit)._begin(self._mind.untrained(as_policy(policy)))
        bandit.reseed(seed)
        return bandit

    def reseed(self, seed: int | None = None) -> None:
        """Start the random draws anew. With no seed they are fresh, and are renewed in a forked process."""
        word = seed_word(seed)
        with self._lock:
            self._mind.engine.agent.rng.word, self._unseeded = word, seed is None

    def to_bytes(self) -> bytes:
        with self._lock:
            return file.dump(self._mind)

    @classmethod
    def from_bytes(cls, data: bytes, seed: int | None = None, name: str = "the data") -> "Bandit":
        bandit = object.__new__(cls)._begin(file.restore(data, name))
        if seed is not None:
            bandit.reseed(seed)
        return bandit

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole bandit, atomically."""
        file.write_atomically(path, self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str], seed: int | None = None) -> "Bandit":
        """A saved bandit, which resumes exactly. A `seed` gives this copy draws of its own."""
        return cls.from_bytes(Path(path).read_bytes(), seed, os.fspath(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"Bandit([{listed(self._mind.arms.names)}], {self.policy!r})"


def _pieces(rows: int) -> Iterable[slice]:
    return (slice(start, start + _PIECE) for start in range(0, rows, _PIECE))


def _mask(eligible: Any, shape: tuple[int, ...]) -> Any:
    mask = np.ascontiguousarray(eligible)
    if mask.dtype != bool or mask.shape != shape:
        raise InputError(f"eligible must be booleans of shape {shape}, but is {mask.dtype} of shape {mask.shape}.")
    if not mask.any(axis=1).all():
        raise InputError(f"Row {mask.any(axis=1).argmin()}: no arm is eligible.")
    return mask


def _after_fork() -> None:
    for bandit in _LIVING:
        bandit._lock = threading.Lock()  # Whichever thread held the old one is not in this process.
        if bandit._unseeded:
            bandit.reseed()


_LIVING: "weakref.WeakSet[Bandit]" = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
