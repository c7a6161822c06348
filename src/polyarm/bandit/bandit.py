"""`Bandit`: choose, then learn from what came of it."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sized
from typing import Any

import numpy as np

from polyarm.bandit.arms.catalogue import Catalogue
from polyarm.bandit.arms.names import Arms, listed_arms
from polyarm.bandit.carry import Change, carry
from polyarm.bandit.questions import Questions
from polyarm.bandit.rewards import PROPENSITIES, column, number, slate_positions
from polyarm.bandit.saving import file
from polyarm.bandit.schema import BanditSchema
from polyarm.bandit.slates.sampler import LONGEST_SLATE, SLATES
from polyarm.bandit.state import EVERY_ARM, LOCKED
from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, listed, shown
from polyarm.core.files import expanded, replacing
from polyarm.core.problem import MOST_ARMS
from polyarm.core.spec import count
from polyarm.features.hashed.offers import as_offer
from polyarm.policies.auto import Auto
from polyarm.policies.exploit import Exploit
from polyarm.policies.registry import as_policy
from polyarm.rules.base.rule import Policy


class Bandit(Questions):
    """A policy at work on named arms. It is safe to share between threads, and a refused call changes nothing.

    `arms` is a list of names, a count, or a dict from each name to its features. With none, any may be offered.

    >>> bandit = Bandit(["red", "green"], seed=0)
    >>> for _ in range(100):
    ...     arm = bandit.choose()
    ...     bandit.update(arm, 1 if arm == "green" else 0)
    >>> bandit.rank()
    ['green', 'red']
    """

    def __init__(
        self,
        arms: int | Iterable[Any] | Mapping[Any, Any] | None = None,
        policy: Policy | str | None = None,
        seed: int | None = None,
    ) -> None:
        self._begin(BanditSchema.of(Auto() if policy is None else as_policy(policy), as_offer(arms)))
        self.reseed(seed)

    @property
    def arms(self) -> list[Any]:
        return list(self._arms.index)

    @property
    def is_open(self) -> bool:
        """Was it made with no list of arms, so that any name may be offered?"""
        return self._arms.open

    @property
    def policy(self) -> Policy:
        return self._schema.policy

    @property
    def features(self) -> list[Any] | None:
        """The names (or positions) of the context's features that it has met, or None if it uses no context."""
        known = self._catalogue.encoder.contexts.names if self._catalogue else self._schema.encoder.features
        return list(known) if self._schema.uses_context else None

    @property
    def arm_features(self) -> dict[Any, dict[Any, Any]] | None:
        """The features that each arm was registered with, or None if the bandit is not one that takes offers."""
        return {name: dict(each) for name, each in self._catalogue.features.items()} if self._catalogue else None

    @property
    def arm_feature_names(self) -> list[Any]:
        """Those that it has met in offers or among registered arms, if it is one that takes offers."""
        return self._catalogue.encoder.arms.names if self._catalogue else []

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

    def choose(self, context: Any = None, arms: Any = None) -> Any:
        """An arm for this context, from the `arms` on offer: names, a dict of their features, or a table of them."""
        if context is None and arms is None:
            choose, edition = self._calls.choose, self._edition  # As a local, it is quicker to call.
            arm = choose(edition, EVERY_ARM)
            # Python changes threads only at calls and loops, so no arm can go between this test and the look-up.
            if arm >= 0 and edition == self._edition:
                return self._arms.names[arm]
        with self._lock:
            names, size = self._set_scene(context, arms)
            return names[self._calls.choose(LOCKED, size)]

    def decide(self, context: Any = None, arms: Any = None) -> tuple[Any, float]:
        """An arm, and the exact probability with which it was drawn: what a log needs."""
        return self.draw(context, arms)[:2]

    def draw(self, context: Any = None, arms: Any = None, explore: float = 0.0) -> tuple[Any, float, float]:
        """As `decide`, with the share `explore` spread evenly. Also gives the eligible arms' least probability."""
        if type(explore) is not float or not 0.0 <= explore <= 1.0:
            explore = number(explore, "share to explore", (0.0, 1.0))
        with self._lock:
            names, size = self._set_scene(context, arms)
            arm, propensity, least = self._calls.draw(size, explore)
            return names[arm], float(propensity), float(least)

    def rank(self, context: Any = None, n: int | None = None, arms: Any = None) -> list[Any]:
        """A slate of `n` distinct arms, or of all the eligible ones. Each is chosen among those left."""
        n = None if n is None else count("n", n)
        with self._lock:
            names, size = self._set_scene(context, arms, least=n or 1)
            slate = np.zeros(n or size, np.int64)
            self._calls.rank(size, slate)
            return [names[arm] for arm in slate.tolist()]

    def decide_slate(self, context: Any = None, n: int = 1, arms: Any = None) -> list[tuple[Any, float]]:
        """`n` distinct arms from the top, each with the exact probability that it was drawn for its position."""
        return [drawn[:2] for drawn in self.draw_slate(context, n, arms)]

    def draw_slate(
        self, context: Any = None, n: int = 1, arms: Any = None, explore: float = 0.0
    ) -> list[tuple[Any, float, float]]:
        """What `draw` is to `decide`. Every arm has its part of the share `explore` at every position."""
        n, explore = count("n", n, most=LONGEST_SLATE), number(explore, "share to explore", (0.0, 1.0))
        with self._lock:
            names, size = self._set_scene(context, arms, least=n)
            slates, found = np.zeros((n, SLATES), np.int64), np.zeros((n, 2))
            self._calls.draw_slate(size, explore, True, slates, found)
            return list(zip([names[arm] for arm in slates[:, 0].tolist()], *found.T.tolist(), strict=True))

    def update(
        self,
        arm: Any,
        reward: float,
        context: Any = None,
        propensity: float | None = None,
        features: Any = None,
        position: int | None = None,
    ) -> None:
        """Learn that `arm` earned `reward` in `context`. Rewards may come late, in any order, or never.

        `features` are those that the arm was offered with, and `position` its place in a slate, counted from 1.
        Report failures too, as 0. A bandit that seems to be told only its successes warns once, if `warns` is true.
        """
        if (type(reward) is not float and type(reward) is not int) or not self._lowest <= reward <= self._highest:
            reward = number(reward, "reward", self.reward_range)
        if context is None and propensity is None and features is None and position is None:
            try:
                update, edition, held = self._calls.update, self._edition, self._arms.index[arm]
            except (KeyError, TypeError):
                pass  # The same look-up, below, explains it.
            else:
                if update(edition, held, reward, 0.0):
                    return
        propensity = 0.0 if propensity is None else number(propensity, "propensity", PROPENSITIES)
        position = 0 if position is None else count("position", position, most=MOST_ARMS)
        with self._lock:
            if self._learn_one(arm, reward, context, propensity, features, position):
                return
        self._check_for_failures()

    def update_many(
        self,
        arms: Any,
        rewards: Any,
        contexts: Any = None,
        propensities: Any = None,
        features: Any = None,
        positions: Any = None,
    ) -> None:
        """The same as `update` for each row in turn. If any row is refused, none is applied.

        If it is interrupted, as by Ctrl-C, the error says how many rows were applied.
        """
        arms = arms if isinstance(arms, Sized) else listed_arms(arms)  # An iterator can be read only once.
        with self._lock:
            held = None if self._catalogue or self._arms.open else self._arms.positions(arms)
            arms = listed_arms(arms) if held is None else arms
            rows = len(arms)
            rewards = column(rewards, "reward", self.reward_range, rows)
            chances = np.zeros(rows) if propensities is None else column(propensities, "propensity", PROPENSITIES, rows)
            places = None if positions is None else slate_positions(positions, rows)
            before = self._state._rewards
            try:
                self._learn_many(arms, held, rewards, contexts, chances, features, places)
            except InputError:
                raise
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
            if isinstance(x, Catalogue):
                names, _, rows = self._each_offer(x, n_or_contexts)
                return [names[self._calls.choose(LOCKED, len(names))] for _ in rows]
            chosen = np.zeros(len(x), np.int64)
            self._in_pieces(self._calls.choose_many, x, chosen)
            return self._arms.named(chosen)

    def decide_many(self, n_or_contexts: Any) -> tuple[list[Any], Floats]:
        """The same as `decide`, that many times or once for each context: the arms, and each row's own propensity."""
        with self._lock:
            x = self._load_many(n_or_contexts)
            if isinstance(x, Catalogue):
                names, _, rows = self._each_offer(x, n_or_contexts)
                drawn = [self._calls.draw(len(names), 0.0) for _ in rows]
                return [names[each[0]] for each in drawn], np.array([each[1] for each in drawn], float)
            chosen, propensities = np.zeros(len(x), np.int64), np.zeros(len(x))
            self._in_pieces(self._calls.decide_many, x, chosen, propensities)
            return self._arms.named(chosen), propensities

    def add_arm(self, arm: Any, features: Any = None) -> None:
        with self._lock:
            schema, name, row = self._schema, self._arms.new_name(arm), None
            if self._catalogue or (features is not None and self._can_take_up_offers()):
                self._register(self._catalogue_to_use(), name, features)
                return
            if features is not None or schema.arm_encoder is not None:
                schema, row = schema.describing(name, features)
            self._add(name, schema, row)

    def remove_arm(self, arm: Any) -> None:
        """A reward for it may still come, and is learned from."""
        with self._lock:
            arms = self._arms
            name = arms.names[arms.position(arm)]
            if len(arms.names) == 1 and not (self._catalogue and arms.open):
                raise InputError(f"{shown(arm)} is the only arm, and a bandit needs one. Add another first.")
            if self._catalogue:
                arms.remove(name)
                arms.note_gone(name, self._catalogue.withdraw(name))
            else:
                self._remove(name)

    def greedy(self) -> "Bandit":
        """A copy that always takes its best guess."""
        with self._lock:
            self._close()
            file.check_storable(self._schema, self._memory)
            old, catalogue = self._schema, self._catalogue and self._catalogue.copy()
            schema = dataclasses.replace(old.with_spare(0), policy=Exploit(old.policy), concrete=Exploit(old.concrete))
            copy = object.__new__(Bandit)._begin(dataclasses.replace(schema, arms=old.arms.copy(), catalogue=catalogue))
            if old.size():
                carry(self._memory, copy._memory, Change(old.size(), old.size()))
            copy._unseeded = self._unseeded
        return copy

    def untrained(self, policy: Policy | str, seed: int | None = None) -> "Bandit":
        """A new bandit on the same arms, with their features if they have any."""
        with self._lock:
            old, described, names = self._schema, self.arm_features, list(self._arms.index)
            if old.arm_features is not None:
                features = old.arm_features[self._arms.order()]
                schema = BanditSchema.first(as_policy(policy), Arms(names), old.arm_encoder, features)
            else:
                arms = None if old.arms.open else described if described and any(described.values()) else names
                schema = BanditSchema.of(as_policy(policy), arms)
        bandit = object.__new__(Bandit)._begin(schema)
        bandit.reseed(seed)
        for name in names if old.arms.open else []:
            bandit.add_arm(name, (described or {}).get(name) or None)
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
        arms = "None" if self._arms.open else f"[{listed(self.arms)}]"
        return f"Bandit({arms}, {self.policy!r})"
