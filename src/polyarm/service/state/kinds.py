"""Features are learned long after they are accepted, so whatever could clash then is refused now.

A feature's first value fixes its kind. The kinds are in the store, so every replica refuses the same requests.
"""

from dataclasses import dataclass, field
from typing import Any

from polyarm.core.errors import InputError, shown
from polyarm.service import limits
from polyarm.service.state.offer import Described
from polyarm.service.storage.connection import Connection, Row
from polyarm.service.storage.heads import Head

# A list is of no one kind: see `_kind_of`.
_KINDS: dict[type, str] = {float: "number", bool: "boolean", str: "text", dict: "time", list: "list"}
_VECTOR = "-number vector"


def _kind_of(value: Any) -> str | None:
    """None for a missing value."""
    if type(value) is not list:
        return _KINDS.get(type(value))
    return None if not value else "tag" if type(value[0]) is str else f"{len(value)}{_VECTOR}"


def is_vector(kind: str) -> bool:
    return kind.endswith(_VECTOR)


@dataclass(slots=True)
class Kinds:
    """Each feature's kind, by its name. The names of these fields, and the kinds, are the store's format."""

    context: dict[str, str] = field(default_factory=dict)
    arms: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.context) + len(self.arms)

    def __or__(self, other: "Kinds") -> "Kinds":
        return Kinds(self.context | other.context, self.arms | other.arms)

    @classmethod
    def read(cls, database: Connection, head: Head) -> "Kinds":
        kinds = cls()
        statement = "SELECT owner, name, kind FROM polyarm_features WHERE experiment = ? AND number < ? ORDER BY number"
        for owner, name, kind in database.run(statement, head.key, head.features):
            getattr(kinds, owner)[name] = kind
        return kinds

    def rows(self, head: Head) -> list[Row]:
        """For adding these to the experiment's."""
        each = [(*feature, owner) for owner in ("context", "arms") for feature in getattr(self, owner).items()]
        return [(head.key, number, *row) for number, row in enumerate(each, head.features)]

    def check_context(self, values: dict[str, Any], new: "Kinds") -> bool:
        """Refuse values that clash with earlier ones. True if they bring more features, which are added to `new`."""
        return _check(values, self.context, new.context)

    def check_arms(self, arms: Described, new: "Kinds") -> bool:
        brings_more = False
        for arm, values in arms.items():
            try:
                brings_more |= _check(values, self.arms, new.arms)
            except InputError as error:
                raise InputError(f"The arm {shown(arm)}: {error}") from None
        return brings_more

    def check_room(self, hashed: bool, is_one_vector: bool) -> None:
        """Refuse more features than a learner can hold. One that hashes them has room for longer vectors.

        It takes a long context with no names as one vector, which is then one feature.
        """
        most = limits.HASHED_NUMBERS if hashed else limits.FEATURES
        for owner, kinds in ("contexts", self.context), ("arms", self.arms):
            if len(kinds) > limits.FEATURES:
                raise InputError(
                    f"An experiment holds at most {limits.FEATURES:,} feature names for its {owner}. "
                    "Put what varies in the values."
                )
            numbers = sum(int(kind.removesuffix(_VECTOR)) if is_vector(kind) else 1 for kind in kinds.values())
            if numbers > most:
                raise InputError(
                    f"The features of this experiment's {owner} would come to {numbers:,}, with each number of a "
                    f"vector counted, and the limit under its policy is {most:,}. Send shorter vectors."
                )
        if not is_one_vector and len(self.context) * len(self.arms) > limits.FEATURE_PAIRS:
            raise InputError(
                f"{len(self.context):,} features of the context and {len(self.arms):,} of the arms make more than "
                f"{limits.FEATURE_PAIRS:,} pairs. Send many numbers as one named vector, and flags as tags."
            )


def _check(values: dict[str, Any], known: dict[str, str], new: dict[str, str]) -> bool:
    # Nearly every request brings nothing new, which this sees with no loop in Python.
    if list(map(known.get, values)) == list(map(_KINDS.get, map(type, values.values()))):
        return False
    before = len(new)
    for name, value in values.items():
        if (given := _kind_of(value)) and given != (kind := known.get(name) or new.setdefault(name, given)):
            raise InputError(
                f"Feature {shown(name)} has held {kind} values so far, but got {shown(value)}, a {given} value. "
                "Send the same kind, or use a new name."
            )
    return len(new) > before
