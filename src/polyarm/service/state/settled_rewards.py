"""What the report knows of the settled decisions: the stopping rule's evidence, and when rewards last came."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from polyarm.core.arrays import Ints
from polyarm.inference.stopping import Evidence, Observations
from polyarm.service.storage.connection import Connection
from polyarm.service.storage.decisions import pages
from polyarm.service.storage.heads import Head

SETTLED, ANSWERED, SILENT = range(3)


@dataclass
class SettledRewards:
    """The names of these fields, and of `Evidence`'s, are the store's format.

    Of a slate only the top is evidence. A lower position is seen less, which would be taken for its arm's fault.
    """

    evidence: Evidence
    # The number of the last decision counted.
    tallied: int = 0
    # Decisions up to this number were made without some arm that is now compared.
    compared_after: int = 0
    # For each arm: settled decisions, those for which a reward came, and those since the last that did.
    answers: Ints = field(default_factory=lambda: np.zeros((0, 3), dtype=np.int64))
    # The settled decisions at lower positions.
    below_top: int = 0

    @property
    def settled(self) -> int:
        return int(self.answers[:, SETTLED].sum()) + self.below_top

    def restart_comparison(self, new: int, decided: int) -> None:
        """Start the comparison afresh, for `new` added arms or for a resumed one."""
        self.evidence.add_arms(new)
        self.answers = np.pad(self.answers, ((0, new), (0, 0)))
        self.compared_after = decided

    def catch_up(self, database: Connection, head: Head, default: float | None) -> None:
        columns = "number, arm, reward, propensity, weight, choices, coalesce(position, 1)"
        for rows in pages(database, head.key, columns, self.tallied, head.settled):
            table = np.array(rows, dtype=np.float64)
            numbers, arms, rewards, propensities, weights, choices, _ = table[table[:, -1] == 1].T
            self.below_top += len(table) - len(numbers)
            indexes, answered = arms.astype(np.int64), ~np.isnan(rewards)
            self._count_answers(indexes, answered)
            if default is not None:
                rewards[~answered] = default
            weights[numbers <= self.compared_after] = 0
            seen = indexes, rewards, propensities, weights, choices.astype(np.int64)
            known = ~np.isnan(rewards)
            self.evidence.add(Observations._make(column[known] for column in seen))
        self.tallied = max(self.tallied, head.settled)

    def _count_answers(self, arms: Ints, answered: NDArray[np.bool_]) -> None:
        size, rows = len(self.answers), np.arange(len(arms))
        last = np.full(size, -1)
        np.maximum.at(last, arms[answered], rows[answered])
        self.answers[last >= 0, SILENT] = 0
        for column, counted in ((SETTLED, arms), (ANSWERED, arms[answered]), (SILENT, arms[rows > last[arms]])):
            self.answers[:, column] += np.bincount(counted, minlength=size)
