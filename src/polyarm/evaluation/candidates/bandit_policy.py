"""What a bandit would have chosen in a log's rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Floats, Ints
from polyarm.evaluation.candidates.candidate import TargetPolicy
from polyarm.evaluation.log.log import Codes, Flags, Log, arm_text
from polyarm.rules.base.rule import Policy

#: Turns a log's contexts into the form that a bandit takes.
Form = Callable[[Any], Any]


def as_table(contexts: Any) -> Any:
    return contexts


def columns_of(bandit: Bandit, log: Log) -> Ints:
    """Where each of a bandit's arms stands among the log's."""
    return np.array([log.places[arm_text(arm)] for arm in bandit.arms])


@dataclass(frozen=True)
class BanditPolicy:
    """A bandit's probabilities over a log's arms. It learns nothing meanwhile."""

    #: A bandit travels as text and numbers, so a user's own classes must reach a worker ahead of it.
    policy: Policy
    bandit: Bandit
    columns: Ints
    #: None for a bandit that is blind to the context.
    form: Form | None
    #: Given these draws, a row's position in a slate is filled as `Bandit.rank` would fill it.
    random: np.random.Generator | None

    def simplified(self, log: Log) -> TargetPolicy:
        """Itself or, if no row makes a difference, its one answer: then the bandit need not travel."""
        if self.form is None and log.eligibility is None and (log.position is None or self.random is None):
            return self._placed(self.bandit.probabilities_many(1)[0], log)
        return self

    def __call__(self, log: Log, rows: Ints) -> Floats:
        """Rows by arms. A row is 0 where none of the bandit's arms is eligible."""
        if log.position is not None and self.random is not None:
            found = self._slate(log, rows, self._eligible(log, rows), log.position[rows], self.random)
        elif self.form is None and log.eligibility is not None:
            # Rows with the same arms on offer are alike to a blind bandit.
            _, firsts, kind = np.unique(log.eligibility.of_row[rows], return_index=True, return_inverse=True)
            found = self._among(log, rows[firsts], self._eligible(log, rows[firsts]))[kind]
        else:
            found = self._among(log, rows, self._eligible(log, rows))
        return self._placed(found, log)

    def _eligible(self, log: Log, rows: Ints) -> Flags | None:
        eligible = log.eligible(rows)
        return None if eligible is None else eligible[:, self.columns]

    def _placed(self, found: Floats, log: Log) -> Floats:
        """From the bandit's arms to the log's."""
        if np.array_equal(self.columns, np.arange(len(log.arms))):
            return found
        spread = np.zeros((*found.shape[:-1], len(log.arms)))
        spread[..., self.columns] = found
        return spread

    def _among(self, log: Log, rows: Ints, eligible: Flags | None) -> Floats:
        contexts = len(rows) if self.form is None else self.form(log.contexts(rows))
        if eligible is None:
            return self.bandit.probabilities_many(contexts)
        stuck = ~eligible.any(axis=1, keepdims=True)
        return np.asarray(self.bandit.probabilities_many(contexts, eligible | stuck) * ~stuck)

    def _slate(
        self, log: Log, rows: Ints, eligible: Flags | None, position: Codes, random: np.random.Generator
    ) -> Floats:
        left = np.ones((len(rows), len(self.columns)), bool) if eligible is None else eligible
        found, unfilled = np.zeros(left.shape), np.arange(len(rows))
        for place in range(int(position.max()) + 1):
            found[unfilled] = self._among(log, rows[unfilled], left[unfilled])
            unfilled = unfilled[position[unfilled] > place]
            passed = found[unfilled].cumsum(axis=1)
            draw = random.random((len(unfilled), 1)) * passed[:, -1:]
            left[unfilled, (passed > draw).argmax(axis=1)] = False
        return found
