"""Contexts and offers, turned into requests. See `requests`."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from polyarm.core.errors import InputError, listed, shown
from polyarm.core.problem import Room
from polyarm.features.contexts import is_table, listed_contexts, table_rows
from polyarm.features.hashed.hashing import HashingEncoder, entry, name_entry
from polyarm.features.hashed.requests import ENTRY

MOST_NUMBERS = 50_000_000
# Of a context's terms times an arm's, each of which has statistics of its own.
MOST_GROUPS = 250_000
ARM_COLUMN = "arm"
_FLOAT, _LONG = 8, 512


def as_offer(arms: Any) -> Any:
    """A table of arms, or a list of its rows, as a dict from names to features. Anything else is left as it is."""
    if type(arms) is list:
        if not arms or type(arms[0]) is not dict or not all(type(row) is dict and ARM_COLUMN in row for row in arms):
            return arms
        rows = list(map(dict, arms))
    elif type(arms) is dict or isinstance(arms, Mapping):
        if ARM_COLUMN not in arms or arms[ARM_COLUMN] is None or isinstance(arms[ARM_COLUMN], Mapping):
            return arms
        rows = table_rows(arms, empty=True)
    elif isinstance(arms, str) or not is_table(arms):
        return arms
    else:
        rows = table_rows(arms, empty=True)
    if rows and ARM_COLUMN not in rows[0]:
        raise InputError(f"A table of arms needs a column named 'arm', but its columns are {listed(rows[0])}.")
    offer = {}
    for number, row in enumerate(rows):
        name = row.pop(ARM_COLUMN)
        if not isinstance(name, Hashable) or name in offer:
            fault = "is on offer more than once" if isinstance(name, Hashable) else "is not a name"
            raise InputError(f"Row {number} of the table of arms: {shown(name)} {fault}.")
        offer[name] = row
    return offer


def features_by_row(features: Any, arms: list[Any]) -> list[Any]:
    """A batch's features, from a table or a list with a row for each arm, or from one offer that has them all."""
    named = isinstance(features, Mapping) and all(isinstance(arm, Hashable) and arm in features for arm in arms)
    return [features[arm] for arm in arms] if named else listed_contexts(features)


def without_name(name: Hashable, features: Any) -> Any:
    """A row of a table of arms has the arm's name among its features."""
    if type(features) is not dict or ARM_COLUMN not in features:
        return features
    if str(features[ARM_COLUMN]) != str(name):
        raise InputError(
            f"The reward is for {shown(name)}, but its features are those of {shown(features[ARM_COLUMN])}."
        )
    return {feature: value for feature, value in features.items() if feature != ARM_COLUMN}


def has_features(offer: Any) -> bool:
    described = offer.values() if isinstance(offer, Mapping) else ()
    return any(each if type(each) is dict else each is not None for each in described)


def has_long_vector(context: Any) -> bool:
    """One that would make a model which weighs every pair of columns too slow."""
    values = context.values() if isinstance(context, Mapping) else ()
    return any(isinstance(value, list | tuple | np.ndarray) and np.size(value) > _LONG for value in values)


class RequestEncoder:
    """Used in a `with` block, it forgets the features that were new in it if the block fails."""

    def __init__(self, contexts: HashingEncoder | None = None, arms: HashingEncoder | None = None) -> None:
        self.contexts, self.arms = contexts or HashingEncoder(), arms or HashingEncoder()

    def __enter__(self) -> None:
        self._before = len(self.contexts.fields), len(self.arms.fields)

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:
            self.contexts.keep_first(self._before[0])
            self.arms.keep_first(self._before[1])

    def context(self, context: Any) -> bytes:
        return self.contexts.encode(context)

    def arm(self, name: Hashable, features: Any) -> bytes:
        try:
            return self.arms.encode_each((name_entry(name),), (features,))[0]
        except InputError as error:
            raise InputError(f"The arm {shown(name)}: {error}") from None

    def each_arm(self, names: list[Any], described: Iterable[Any]) -> list[bytes]:
        try:
            return self.arms.encode_each(map(name_entry, names), described)
        except InputError:
            return list(map(self.arm, names, described))  # To say which arm it was.

    def request(self, context: bytes, arms: list[bytes]) -> bytes:
        body = b"".join(arms)
        length = ENTRY + (len(context) + len(body)) // _FLOAT
        if length > MOST_NUMBERS:
            raise InputError(
                f"These {len(arms):,} arms and their context come to {length:,} numbers, and the limit is "
                f"{MOST_NUMBERS:,}. Offer fewer at a time."
            )
        return entry(length, len(arms), 0, 0) + context + body

    def fits(self, room: Room, length: int, parts: list[bytes]) -> bool:
        """Does a request of so many bytes, with this context and these arms?"""
        contexts, arms = self.contexts, self.arms
        return (
            length <= _FLOAT * room.length
            and (length <= _FLOAT * room.longest or max(map(len, parts)) <= _FLOAT * room.longest)
            and contexts.terms <= room.context_terms
            and arms.terms <= room.arm_terms
            and contexts.columns <= room.context_columns
            and arms.columns <= room.arm_columns
        )

    def room(self, length: int, parts: Iterable[bytes]) -> Room:
        """For a request of so many bytes, with these contexts and arms. It asks for no slots."""
        contexts, arms = self.contexts, self.arms
        if contexts.terms * arms.terms > MOST_GROUPS:
            raise InputError(
                f"{len(contexts.fields):,} features of the context and {len(arms.fields):,} of the arms make too many "
                "pairs. Give a long run of numbers as one vector, and many yes-or-no features as one list of tags."
            )
        longest = max(map(len, parts)) // _FLOAT
        return Room(length // _FLOAT, longest, contexts.terms, arms.terms, contexts.columns, arms.columns, 0)
