"""What a bandit knows outside its compiled state: its policy, its arms, and how features become numbers."""

import dataclasses
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from polyarm.bandit.arms.catalogue import Catalogue
from polyarm.bandit.arms.names import Arms
from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, shown
from polyarm.core.problem import MOST_CONTEXTS, Problem, Room
from polyarm.core.spec import count
from polyarm.features.encoder import Encoder
from polyarm.features.keys import Keys
from polyarm.rules.base.rule import Policy

_MOST_ROWS = 10**9
FIRST_ROOM = Room(
    length=1024, longest=1024, context_terms=8, arm_terms=8, context_columns=0, arm_columns=0, slots=2**14
)


@dataclasses.dataclass(frozen=True, slots=True)
class BanditSchema:
    """A change makes a new one, which the bandit takes on only once its state is ready. So a refusal leaves nothing.

    The exception is an arm that comes or goes within the state's room: `arms` and `arm_features` then change in place.
    """

    policy: Policy
    # What `policy` stands for. That is settled once it is known whether there is a context, and then kept.
    concrete: Policy
    arms: Arms
    # The arms that the policy's parameters refer to.
    first_arms: tuple[Hashable, ...]
    encoder: Encoder | Keys
    uses_context: bool
    arm_encoder: Encoder | None = None
    # A row for each arm, and any to spare. See `Problem` for `growth`.
    arm_features: Floats | None = None
    growth: tuple[tuple[int, int], ...] = ()
    # How many distinct contexts `PerContext` has room for.
    contexts: int = 16
    # Set if the bandit hands its state requests, of at most so many arms. The encoders above then stay empty.
    catalogue: Catalogue | None = None
    room: Room | None = None
    places: int = 0

    @classmethod
    def of(cls, policy: Policy, arms: Any) -> "BanditSchema":
        """For a count, a list or a dict of arms, or None."""
        names, features = Arms([] if arms is None else arms, open=arms is None), isinstance(arms, Mapping)
        if policy.offers and (arms is None or features or policy.estimator.offers) and names.spelled_apart():
            given = dict(zip(names.names, arms.values() if features else [None] * len(names.names), strict=True))
            schema = cls(policy, policy, names, (), Encoder(), False)
            return schema.offering(Catalogue.of(given), FIRST_ROOM, 1)
        encoder = Encoder() if features else None
        return cls.first(policy, names, encoder, described(encoder, arms) if encoder else None)

    @classmethod
    def first(
        cls, policy: Policy, arms: Arms, arm_encoder: Encoder | None, arm_features: Floats | None
    ) -> "BanditSchema":
        encoder = Keys() if policy.keyed else Encoder()
        schema = cls(policy, policy, arms, tuple(arms.names), encoder, policy.keyed, arm_encoder, arm_features)
        concrete = policy.resolve(schema.problem())
        if arm_features is not None and (policy.keyed or not concrete.contextual):
            raise InputError(f"{policy!r} cannot use the arms' features. Use Auto(), or model=Linear().")
        return dataclasses.replace(schema, concrete=concrete)

    def offering(self, catalogue: Catalogue, needed: Room, places: int) -> "BanditSchema":
        """With room for requests like this one, and to spare."""
        room = Room(*map(_enough, needed, self.room or FIRST_ROOM))
        schema = dataclasses.replace(self, catalogue=catalogue, room=room, places=_enough(places, self.places))
        if self.catalogue:
            return schema
        concrete = self.policy.resolve(schema.problem())
        return dataclasses.replace(schema, concrete=concrete, encoder=Encoder(), first_arms=())

    def size(self) -> int:
        """How many arms its state has."""
        return self.places or len(self.arms.names)

    def problem(self, spare: int = 0) -> Problem:
        if self.room:
            return Problem(range(self.places), self.room.length, room=self.room)
        return Problem(
            tuple(self.arms.names),
            self.encoder.width,
            self.contexts,
            self.first_arms,
            spare if self.arms.names else 1,
            arm_features=self.arm_features,
            growth=self.growth,
            batches=True,
        )

    def rows(self, contexts: Any) -> Floats:
        """The rows for a question, which changes nothing. A count stands for that many without a context."""
        if (rows := self.counted(contexts)) is not None:
            return self.blank_rows(rows)
        self._check_contextual()
        return np.ascontiguousarray(self.encoder.encode_many(contexts), float)

    def counted(self, contexts: Any) -> int | None:
        """The count that was given in place of contexts, if one was."""
        if not is_count(contexts):
            return None
        self.blank_rows(0)
        return count("The number of rows", contexts, least=0, most=_MOST_ROWS)

    def row(self, context: Any) -> Floats:
        """The same for one context, as a table of one row."""
        if context is None:
            return self.blank_rows(1)
        self._check_contextual()
        return np.array(self.encoder.encode(context)[None])

    def blank_rows(self, rows: int) -> Floats:
        if self.uses_context:
            raise InputError("This bandit uses a context, and none was given. ({} means that all of it is missing.)")
        return np.zeros((rows, 0))

    def _check_contextual(self) -> None:
        if not self.uses_context and not self.policy.contextual:
            raise InputError(
                f"{self.policy!r} cannot use a context. Use Auto(), a rule with model=Linear(), or PerContext(...)."
            )

    def taught(
        self, teach: Callable[[Encoder | Keys], Floats], rewarded: Callable[[], bool]
    ) -> tuple["BanditSchema", Floats]:
        """With the features of the contexts that `teach` gives to an encoder, and their rows."""
        self._check_contextual()
        encoder = self.encoder.copy()
        if not self.uses_context and rewarded():
            encoder.learn({})  # The rewards so far came with everything missing.
        rows = np.ascontiguousarray(teach(encoder), float)
        if not len(rows):
            return self, rows
        schema = self._grown(encoder=encoder, uses_context=True)
        if encoder.width and not self.encoder.width and self.arm_features is None:
            schema = dataclasses.replace(schema, concrete=self.policy.given_context(self.concrete, schema.problem()))
        return schema, rows

    def with_room_for(self, rows: Floats, used: int) -> "BanditSchema":
        """For `PerContext`, which holds so many contexts already. Its room doubles, so growing is cheap."""
        if used + len(rows) <= self.contexts or (needed := used + len(np.unique(rows, axis=0))) <= self.contexts:
            return self
        if needed > MOST_CONTEXTS:
            raise InputError(f"PerContext holds {MOST_CONTEXTS:,} contexts at most. Use Auto() for more.")
        return dataclasses.replace(self, contexts=1 << (needed - 1).bit_length())

    def describing(self, name: Hashable, features: Any) -> tuple["BanditSchema", Floats]:
        """With columns for a new arm's features, and its row."""
        if self.arm_encoder is None or self.arm_features is None:
            raise InputError(f"The other arms have no features, so {shown(name)} cannot have any.")
        if features is None:
            raise InputError(f"The other arms have features, so {shown(name)} needs them too ({{}} means all missing).")
        encoder, table = self.arm_encoder.copy(), self.arm_features
        row = described(encoder, {name: features})[0]
        if row.size > table.shape[1]:
            table = np.pad(table, ((0, 0), (0, row.size - table.shape[1])))
        return self._grown(arm_encoder=encoder, arm_features=table), row

    def _grown(self, **changes: Any) -> "BanditSchema":
        schema = dataclasses.replace(self, **changes)
        if self.arm_encoder is None or schema.widths() == self.widths():
            return schema
        return dataclasses.replace(schema, growth=(*self.growth, self.widths()))

    def widths(self) -> tuple[int, int]:
        """The counts of columns for an arm's features and for a context."""
        return self.arm_encoder.width if self.arm_encoder else 0, self.encoder.width

    def with_arm(self, name: Hashable, row: Floats | None) -> "BanditSchema":
        arms, table = self.arms.copy(), self.arm_features
        arms.add(name)
        table = None if table is None or row is None else np.vstack([table[: len(self.arms.names)], row])
        return dataclasses.replace(self, arms=arms, arm_features=table)

    def without_arm(self, position: int) -> "BanditSchema":
        """The later arms close up."""
        names, order, table = self.arms.names, self.arms.order(), self.arm_features
        order = order[order != position]
        arms = Arms(names[:position] + names[position + 1 :], self.arms.open)
        arms = arms.shown_as((order - (order > position)).tolist())
        arms.gone = self.arms.gone
        return dataclasses.replace(
            self, arms=arms, arm_features=None if table is None else np.delete(table, position, 0)
        )

    def with_spare(self, spare: int) -> "BanditSchema":
        if self.arm_features is None:
            return self
        table = np.pad(self.arm_features[: len(self.arms.names)], ((0, spare), (0, 0)))
        return dataclasses.replace(self, arm_features=table)


def _enough(needed: int, held: int) -> int:
    return held if needed <= held else needed + needed // 2


def is_count(value: Any) -> bool:
    return isinstance(value, int | float | np.number)


def described(encoder: Encoder, arms: Mapping[Any, Any]) -> Floats:
    """Each arm's features as a row."""
    try:
        return np.array(encoder.learn_many(list(arms.values())), float, order="C")
    except InputError as error:
        raise InputError(f"In the arms' features: {error}") from None
