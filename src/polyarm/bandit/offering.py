"""How a bandit hands requests to its state, which grows to fit them. See `features.hashed.requests`."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

from polyarm.bandit.arms.catalogue import Catalogue
from polyarm.bandit.arms.names import as_name
from polyarm.bandit.arms.stand_ins import rewards_like
from polyarm.bandit.changing_arms import ChangingArms
from polyarm.bandit.state import LOCKED
from polyarm.core.errors import InputError
from polyarm.core.problem import Room
from polyarm.features.contexts import each_row, listed_contexts
from polyarm.features.hashed.offers import without_name

# The state is moved to one with this many times the slots when its weights are crowded.
_GROWTH = 4
# `Auto()` takes only each arm's record with it to its model for offers. It gives up the contexts of so many rewards.
YOUNG = 1000
# An arm, its context, and the features that it was offered with.
Row = tuple[Any, Any, Any]


class Offering(ChangingArms):
    """These methods are called with the lock held. Given a new `Catalogue`, they take it on once nothing is refused."""

    def _can_take_up_offers(self) -> bool:
        schema = self._schema
        young = not schema.uses_context or self._statistics().counts.sum() <= YOUNG
        return bool(young) and schema.policy.offers and schema.arm_features is None and schema.arms.spelled_apart()

    def _catalogue_to_use(self) -> Catalogue:
        """The one in use, or a new one."""
        if self._catalogue:
            return self._catalogue
        policy, features = self._schema.policy, "the features that arms are offered with"
        if not policy.offers:
            raise InputError(f"{policy!r} cannot use {features}. Use Auto(), or a rule with model=Sparse().")
        if not self._can_take_up_offers():
            raise InputError(
                f"This bandit cannot use {features} without losing what it has learned. Make a new one, with no arms "
                "or with a dict of them, and teach it your log with update_many."
            )
        return Catalogue.of(dict.fromkeys(self._arms.index))

    def _set_offer(self, catalogue: Catalogue, context: Any, offer: Any, least: int = 1) -> list[Any]:
        """Hand the state a request. Returns the names of its arms, in order."""
        encoder = catalogue.encoder
        with encoder:
            names, arms = catalogue.offer(offer, self._arms)
            check_enough(len(names), least)
            given = self._encoded(catalogue, context)
            request = encoder.request(given, arms)
            self._fit(catalogue, len(request), [given, *arms], context is not None)
        self._hand(request)
        return names

    def _hand(self, request: bytes) -> None:
        self._bytes[: len(request)] = request

    def _encoded(self, catalogue: Catalogue, context: Any) -> bytes:
        if context is None:
            self._schema.blank_rows(0)
        return catalogue.encoder.context(context)

    def _each_offer(self, catalogue: Catalogue, contexts: Any) -> tuple[list[Any], int, Iterator[int]]:
        """For a batch among all the registered arms: their names, the count of rows, and each row once it is set."""
        encoder = catalogue.encoder
        with encoder:
            names, arms = catalogue.offer(None, self._arms)
            rows = self._schema.counted(contexts)
            given = (
                [b""] * rows if rows is not None else each_row(encoder.context, enumerate(listed_contexts(contexts)))
            )
            longest = max(given, key=len, default=b"")
            self._fit(catalogue, len(encoder.request(longest, arms)), [longest, *arms], rows is None and bool(given))

        def set_each() -> Iterator[int]:
            for row, context in enumerate(given):
                self._hand(encoder.request(context, arms))
                yield row

        return names, len(given), set_each()

    def _lesson(self, catalogue: Catalogue, arm: Any, context: Any, features: Any) -> list[bytes]:
        """The context and the arm that a reward is about."""
        name, gone = as_name(arm), self._arms.gone
        registered = catalogue.registered(name) or gone.get(name)
        if not (self._arms.open or name in catalogue.features or name in gone):
            raise self._arms.unknown(name)
        return [self._encoded(catalogue, context), catalogue.arm(name, without_name(name, features), registered)]

    def _teach_one(self, catalogue: Catalogue, row: Row, reward: float, propensity: float, position: int) -> bool:
        with catalogue.encoder:
            parts = self._lesson(catalogue, *row)
            request = catalogue.encoder.request(parts[0], parts[1:])
            self._fit(catalogue, len(request), parts, row[1] is not None)
        return self._teach(request, reward, propensity, position)

    def _lessons(self, catalogue: Catalogue, rows: list[Row]) -> list[bytes]:
        """A request for each row of a batch. The state is made ready for them all."""
        encoder, uses_context = catalogue.encoder, any(context is not None for _, context, _ in rows)
        with encoder:
            lessons = each_row(lambda row: self._lesson(catalogue, *row), enumerate(rows), "Row")
            requests = [encoder.request(context, [arm]) for context, arm in lessons]
            if requests:
                longest = max(itertools.chain.from_iterable(lessons), key=len)
                self._fit(catalogue, max(map(len, requests)), [longest, b""], uses_context)
        return requests

    def _register(self, catalogue: Catalogue, name: Any, features: Any) -> None:
        with catalogue.encoder:
            arm = catalogue.encoder.arm(name, features)
            self._fit(catalogue, 0, [b"", arm], False)
            catalogue.register(name, features)
        self._arms.add(name)

    def _teach(self, lesson: bytes, reward: float, propensity: float, position: int) -> bool:
        """False if a check for missing failures is due."""
        self._hand(lesson)
        fine = self._update(0, reward, propensity, position)
        if self._calls.crowded():
            room = self._schema.room
            assert room
            self._rebuild(dataclasses.replace(self._schema, room=room._replace(slots=_GROWTH * room.slots)), 0)
        return fine

    def _update(self, arm: int, reward: float, propensity: float, position: int) -> bool:
        """`position` is 0 where there was no slate."""
        if position:
            return self._calls.update_at(arm, reward, propensity, position - 1)  # type: ignore[no-any-return]
        return self._calls.update(LOCKED, arm, reward, propensity)  # type: ignore[no-any-return]

    def _fit(self, catalogue: Catalogue, length: int, parts: list[bytes], uses_context: bool) -> None:
        """Make room for a request of so many bytes, with this context and these arms."""
        schema, encoder, places = self._schema, catalogue.encoder, len(parts) - 1
        if not (schema.room and places <= schema.places and encoder.fits(schema.room, length, parts)):
            self._grow(catalogue, encoder.room(length, parts), places)
        if uses_context and not self._schema.uses_context:
            self._schema = dataclasses.replace(self._schema, uses_context=True)

    def _grow(self, catalogue: Catalogue, needed: Room, places: int) -> None:
        old, statistics = self._schema, self._statistics()
        schema = old.offering(catalogue, needed, places)
        if old.catalogue:
            self._rebuild(schema, 0)
            return
        schema = dataclasses.replace(schema, uses_context=False)
        self._rebuild(schema, 0, afresh=True)
        rewards = self._state._rewards
        for position, reward in rewards_like(statistics):
            arm = catalogue.arm(old.arms.names[position], None, None)
            self._teach(catalogue.encoder.request(b"", [arm]), reward, 0.0, 0)
        self._state._rewards = rewards
        self._schema = dataclasses.replace(self._schema, uses_context=old.uses_context)


def check_enough(size: int, least: int) -> None:
    if size < least:
        raise InputError(f"A slate of {least:,} needs as many arms, but only {size:,} are eligible.")
