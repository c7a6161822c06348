"""A bandit set to work on a log: how the log's arms, contexts and offers are put to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Floats, Ints
from polyarm.evaluation.log.log import Flags, Log, arm_text
from polyarm.features.contexts import listed_contexts
from polyarm.features.hashed.hashing import named_features


@dataclass(frozen=True)
class Seat:
    #: The bandit's name for each of the log's arms, and whether it can choose that arm at all.
    names: NDArray[np.object_]
    takes: Flags
    #: Gives some rows' contexts in the form that the bandit takes. None if it is blind to them.
    contexts: Callable[[Log, Ints], Any] | None
    #: Whether the bandit is given the features in the offers, and whether the log's `arm_features` go with them.
    offered: bool = False
    merged: bool = False

    @classmethod
    def of(
        cls, names: list[Any], log: Log, contexts: Callable[[Log, Ints], Any] | None, bandit: Bandit | None = None
    ) -> "Seat":
        """For these arms. `bandit` is given if it takes offers, and is sent whatever features it does not hold."""
        by_text = {arm_text(name): name for name in names}
        own = np.array([by_text.get(arm) for arm in log.arms], object)
        merged = bandit is not None and log.arm_features is not None and not _holds(bandit, log, by_text)
        return cls(own, np.not_equal(own, np.array(None)), contexts, merged or bool(bandit and log.described), merged)

    def ask_each(self, log: Log, rows: Ints, ask: Callable[[int, Any, Any], dict[Any, float] | None]) -> Floats:
        """A table in the log's columns, from `ask(row, context, offer)`. It is NaN where there is no answer."""
        table = np.full((len(rows), log.width(rows)), np.nan)
        contexts = [None] * len(rows) if self.contexts is None else listed_contexts(self.contexts(log, rows))
        for found, row, context in zip(table, rows.tolist(), contexts, strict=True):
            arms = log.offer(row)
            places = np.flatnonzero(self.takes[arms])
            names = offer = self.names[arms[places]].tolist()
            if self.offered:
                offer = dict(zip(names, self._features(log, row, places.tolist()), strict=True))
            if names and (answer := ask(row, context, offer)):
                found[places if log.wide else arms[places]] = [answer[name] for name in names]
        return table

    def teach(self, bandit: Bandit, log: Log, rows: Ints, as_logged: bool = True) -> Bandit:
        """The bandit, once it has learned these rows: `as_logged`, with their propensities and positions."""
        for chunk in log.chunks(rows):
            features = [self._chosen(log, row) for row in chunk.tolist()] if self.offered else None
            bandit.update_many(
                self.names[log.arm[chunk]],
                log.reward[chunk],
                None if self.contexts is None else self.contexts(log, chunk),
                log.propensity[chunk] if as_logged else None,
                features,
                log.position[chunk] + 1 if as_logged and log.position is not None else None,
            )
        return bandit

    def _chosen(self, log: Log, row: int) -> Any:
        (features,) = self._features(log, row, [int(np.argmax(log.offer(row) == log.arm[row]))])
        return {} if features is None else features

    def _features(self, log: Log, row: int, places: list[int]) -> list[Any]:
        """Those of the arms at these places of a row's offer."""
        given = None if log.offers is None else log.offers.features(row)
        features = [given and given[place] for place in places]
        if not self.merged or log.arm_features is None:
            return features
        known = (log.arm_features.get(log.arms[arm], {}) for arm in log.offer(row)[places].tolist())
        return [each | named_features(more) for each, more in zip(known, features, strict=True)]


def offered_features(bandit: Bandit) -> list[Any]:
    """The features of arms that it has met, if no arm was registered with any."""
    return [] if any((bandit.arm_features or {}).values()) else bandit.arm_feature_names


def _holds(bandit: Bandit, log: Log, names: dict[str, Any]) -> bool:
    """Whether each of its arms that the log has features for was registered with some."""
    registered = bandit.arm_features or {}
    return all(registered.get(names[arm]) for arm in log.arm_features or () if arm in names)
