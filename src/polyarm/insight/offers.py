"""The arms that each context is explained among."""

import itertools
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, shown
from polyarm.features.contexts import as_named, each_row, is_table, listed_contexts
from polyarm.features.offers import as_offer


class Offers:
    """`each` has an offer for each context, or is None if they all have the `shared` one. That is None for all the arms."""

    def __init__(self, bandit: Bandit, arms: Any) -> None:
        self.bandit, self.registered = bandit, bandit.arm_features
        if arms is not None and self.registered is None:
            raise InputError(f"{bandit!r} has taken no offers with features, so explain takes no arms= for it.")
        if arms is None and not bandit.arms:
            raise InputError(f"{bandit!r} has no registered arms. Give arms=, as one offer or one for each context.")
        if isinstance(arms, Iterable) and not is_table(arms):
            arms = arms.to_list() if hasattr(arms, "to_list") else list(arms)
        several = isinstance(arms, list) and any(isinstance(each, Iterable) and not isinstance(each, str) for each in arms[:1])
        self.each: list[Any] | None = arms if several else None
        self.shared = None if several or arms is None else as_offer(arms)
        self._read: dict[int, Any] = {}
        self._places = 0

    def check_count(self, contexts: int) -> None:
        if self.each and len(self.each) != contexts:
            raise InputError(f"There are {contexts:,} contexts, but {len(self.each):,} offers. Give one, or one for each.")

    def at(self, row: int) -> Any:
        """The offer for a row of the user's contexts: a dict of features, or a list of names."""
        if not self.each:
            offer = self.bandit.arms if self.shared is None else self.shared
        elif (offer := self._read.get(row)) is None:
            offer = self._read[row] = as_offer(self.each[row])
        if not isinstance(offer, Iterable) or isinstance(offer, str):
            raise InputError(f"Expected an offer, such as a dict from names to features, but got {shown(offer)}.")
        return offer

    def one_arm(self) -> list[Hashable] | None:
        """Enough of an offer to find out whether a context is refused."""
        return None if self.registered is None else list(itertools.islice(self.at(0), 1))

    def widest(self) -> int:
        """About how many arms an offer has at most."""
        rows = np.unique(np.linspace(0, len(self.each or [None]) - 1, 100).astype(int))
        return max(1, *(len(self.at(row)) for row in rows.tolist()))

    def features(self, row: int, name: Hashable) -> Any:
        """Those that the arm is offered with, over those that it was registered with."""
        offer, registered = self.at(row), (self.registered or {}).get(name) or {}
        offered = offer[name] if isinstance(offer, Mapping) else None
        return registered if offered is None else registered | as_named(offered)[0]

    def values(self, contexts: Any, rows: Ints) -> Floats:
        """A row for each context, which stands for that row of the user's, and a column for each place on offer."""
        if self.each is None and self.shared is None:
            return self.bandit.values_many(contexts)
        given = [None] * contexts if isinstance(contexts, int) else listed_contexts(contexts)
        asked = ((row, (context, row)) for context, row in zip(given, rows.tolist(), strict=True))
        found = each_row(lambda each: list(self.bandit.values(each[0], self.at(each[1])).values()), asked, "Row")
        self._places = max(self._places, *map(len, found))
        values = np.full((len(found), self._places), np.nan)
        for row, each in zip(values, found, strict=True):
            row[: len(each)] = each
        return values
