"""The arms that each context is explained among."""

import itertools
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, shown
from polyarm.features.contexts import as_named, each_row, is_table, listed_contexts
from polyarm.features.hashed.offers import as_offer


class Offers:
    """`each` has an offer for each context, or is None if they share one. An offer is a dict or a list of names."""

    def __init__(self, bandit: Bandit, arms: Any) -> None:
        self.bandit, self.registered = bandit, bandit.arm_features
        if arms is not None and self.registered is None:
            raise InputError(f"{bandit!r} has taken no offers with features, so explain takes no arms= for it.")
        if arms is None and not bandit.arms:
            raise InputError(f"{bandit!r} has no registered arms. Give arms=, as one offer or one for each context.")
        if _is_collection(arms) and not is_table(arms):
            arms = arms.to_list() if hasattr(arms, "to_list") else list(arms)
        self.each: list[Any] | None = arms if isinstance(arms, list) and any(map(_is_collection, arms[:1])) else None
        self._read = {} if self.each else {0: _checked(bandit.arms if arms is None else arms)}
        self._places = 0
        # A context that says nothing.
        self.blank: Any = None if bandit.features is None else {}

    def check_count(self, contexts: int) -> None:
        if self.each and len(self.each) != contexts:
            raise InputError(f"There are {contexts:,} contexts, but {len(self.each):,} offers. Give one, or one each.")

    def at(self, row: int) -> Any:
        """The offer for a row of the user's contexts."""
        if self.each and row not in self._read:
            (self._read[row],) = each_row(_checked, [(row, self.each[row])], "The offers, row")
        return self._read[row if self.each else 0]

    def one_arm(self) -> list[Hashable] | None:
        """Enough of an offer to find out whether a context is refused."""
        return None if self.registered is None else list(itertools.islice(self.at(0), 1))

    def widest(self) -> int:
        """The most arms in any of a hundred offers."""
        return max(len(self.at(row)) for row in np.linspace(0, len(self.each or [0]) - 1, 100, dtype=int).tolist())

    def features(self, row: int, name: Hashable) -> dict[Any, Any]:
        """Those that the arm is offered with, over those that it was registered with."""
        offer, registered = self.at(row), (self.registered or {}).get(name) or {}
        offered = offer[name] if isinstance(offer, Mapping) else None
        return registered if offered is None else registered | as_named(offered)[0]

    def values(self, contexts: Any, rows: Ints) -> Floats:
        """A row for each context, which stands for that row of the user's, and a column for each place on offer."""
        if self.registered is None:
            return self.bandit.values_many(contexts)
        asked = zip(listed_contexts(contexts), map(self.at, rows.tolist()), strict=True)
        found = each_row(lambda each: self.bandit.values(*each), zip(rows.tolist(), asked, strict=True), "Row")
        self._places = max(self._places, *map(len, found))
        values = np.full((len(found), self._places), np.nan)
        for row, each in zip(values, found, strict=True):
            row[: len(each)] = list(each.values())
        return values


def _is_collection(given: Any) -> bool:
    return not isinstance(given, str) and (isinstance(given, Iterable) or is_table(given))


def _checked(given: Any) -> Any:
    offer = as_offer(given)
    if _is_collection(offer) and not isinstance(offer, Mapping):
        offer = offer.tolist() if isinstance(offer, np.ndarray) else list(offer)
    if not _is_collection(offer) or not offer:
        raise InputError(
            f"Expected an offer of one arm or more, such as a dict of their features, but got {shown(given)}."
        )
    return offer
