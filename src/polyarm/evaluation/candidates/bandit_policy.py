"""What a bandit would have chosen in a log's rows."""

import contextlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError
from polyarm.evaluation.candidates.candidate import TargetPolicy
from polyarm.evaluation.candidates.seat import Seat
from polyarm.evaluation.log.log import Log, arm_text
from polyarm.rules.base.rule import Policy

# Below the top of a slate a bandit's answer is a little random. Rows that are alike to it share this many answers.
ANSWERS = 1024


@dataclass(frozen=True)
class BanditPolicy:
    """A bandit's probabilities, in a log's columns. It learns nothing meanwhile."""

    #: A bandit travels as text and numbers, so a user's own classes must reach a worker ahead of it.
    policy: Policy
    bandit: Bandit
    seat: Seat
    #: Whether it fills a slate as `Bandit.decide_slate` does, and not every position as it would the top.
    ranks: bool

    def for_part(self, log: Log) -> TargetPolicy:
        """Itself or, if no row makes a difference, its one answer: then the bandit need not travel."""
        if self._one_at_a_time(log) or self._ranks(log):
            # Asking it moves its draws on, or admits arms. With a copy, no part depends on the others.
            return replace(self, bandit=copied(self.bandit))
        if self.seat.contexts is None and log.offers is None:
            return np.asarray(self._together(log, np.arange(1))[0])
        return self

    def __call__(self, log: Log, rows: Ints) -> Floats:
        """A row is 0 where the bandit has too few eligible arms to fill its position."""
        position = log.position[rows] if log.position is not None and self.ranks else np.zeros(len(rows), np.int32)
        if self.seat.contexts is not None or log.wide:
            return self._distinct(log, rows, position)
        # Rows with the same offer and position are alike to a blind bandit.
        offer = 0 if log.offers is None else log.offers.of_row[rows].astype(np.int64)
        key = (offer * (int(position.max()) + 1) + position) * ANSWERS + (position > 0) * (rows % ANSWERS)
        _, firsts, kind = np.unique(key, return_index=True, return_inverse=True)
        return self._distinct(log, rows[firsts], position[firsts])[kind]

    def _ranks(self, log: Log) -> bool:
        return self.ranks and log.position is not None

    def _one_at_a_time(self, log: Log) -> bool:
        return log.wide or self.seat.offered or self.bandit.is_open

    def _distinct(self, log: Log, rows: Ints, position: Any) -> Floats:
        if self._one_at_a_time(log):
            return self._each(log, rows)
        if not (lower := position > 0).any():
            return self._together(log, rows)
        found = np.zeros((len(rows), len(log.arms)))
        found[lower] = self._each(log, rows[lower])
        if not lower.all():
            found[~lower] = self._together(log, rows[~lower])
        return found

    def _each(self, log: Log, rows: Ints) -> Floats:
        def ask(row: int, context: Any, offer: Any) -> dict[Any, float] | None:
            position = int(log.position[row]) + 1 if log.position is not None and self.ranks else 1
            return self.bandit.probabilities(context, offer, position) if len(offer) >= position else None

        return np.nan_to_num(self.seat.ask_each(log, rows, ask), copy=False)

    def _together(self, log: Log, rows: Ints) -> Floats:
        """At the top position, in one call."""
        columns = np.array([log.places[arm_text(arm)] for arm in self.bandit.arms])
        contexts = len(rows) if self.seat.contexts is None else self.seat.contexts(log, rows)
        if (eligible := log.eligible(rows)) is None:
            found = self.bandit.probabilities_many(contexts)
        else:
            stuck = ~eligible[:, columns].any(axis=1, keepdims=True)
            found = self.bandit.probabilities_many(contexts, eligible[:, columns] | stuck) * ~stuck
        if np.array_equal(columns, np.arange(len(log.arms))):
            return found
        spread = np.zeros((len(rows), len(log.arms)))
        spread[:, columns] = found
        return spread


def copied(bandit: Bandit) -> Bandit:
    """One over a user's own estimator cannot be copied, and stands for itself."""
    with contextlib.suppress(InputError):
        return Bandit.from_bytes(bandit.to_bytes())
    return bandit


def arm_or_any(arm: int | None, log: Log, rows: Ints) -> Floats:
    """`Always` and `Uniform` in a wide log, where a bandit would need a record of every arm to say as much."""
    columns = log.columns(rows)
    chosen = np.zeros(columns.shape, bool) if arm is None else columns == arm
    chosen = np.where(chosen.any(axis=1, keepdims=True), chosen, columns >= 0)
    return np.asarray(chosen / chosen.sum(axis=1, keepdims=True))
