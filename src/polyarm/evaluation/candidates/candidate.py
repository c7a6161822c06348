"""What every kind of candidate can do, and the kind that is a table of probabilities."""

import functools
from collections.abc import Callable

import numpy as np

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, listed
from polyarm.evaluation.log.log import Log
from polyarm.tables.table import Table

#: The policy under evaluation: a function that gives its probabilities in some rows, in the log's columns; or, if
#: all rows are alike, the probabilities themselves.
TargetPolicy = Callable[[Log, Ints], Floats] | Floats
# Probabilities in a file are often rounded.
TOLERANCE = 0.011


class Candidate:
    #: Whether it learns from the log, and so may be judged only on rows that it has not seen.
    learns = False
    #: Whether a row costs so much that only a sample of a long log is used.
    costly = False
    #: Whether it would have used the arms' features if it could.
    ignores_features = False
    #: Makes the bandit to ship, if the candidate can be one.
    as_bandit: Callable[[], Bandit] | None = None

    def target_policy(self, rows: Ints) -> TargetPolicy:
        """Its choices, frozen as they are now, for the part of the log that these rows make. It can be pickled."""
        raise NotImplementedError


class TableCandidate(Candidate):
    """A row of probabilities for each logged row, and a column named for each arm."""

    def __init__(self, table: Table, log: Log) -> None:
        if log.kept is not None and len(table) == len(log.kept):
            table = table.take(np.flatnonzero(log.kept))
        if len(table) != len(log):
            raise InputError(
                f"{table.name} has {len(table):,} rows of probabilities, and the log has {len(log):,}. "
                "Expected one for each logged row, in the same order."
            )
        named = set(table.columns)
        if absent := [arm for arm in log.arms[: log.shown] if arm not in named]:
            raise InputError(
                f"{table.name} has no column of probabilities for {listed(absent)}. Expected one named for "
                f"each arm, but its columns are {listed(table.columns)}."
            )
        self._columns, total = {}, np.zeros(len(log))
        for name in table.columns:
            values = self._columns[log.places[name]] = table.numbers_within(name, 0, np.inf, "a probability")
            total += values
        if (wrong := np.abs(total - 1) > TOLERANCE).any():
            row = int(wrong.argmax())
            raise InputError(
                f"{table.where(row)}: the probabilities of {listed(table.columns)} sum to {total[row]:.4g}. "
                "Expected 1, and no columns but the arms'."
            )

    def target_policy(self, rows: Ints) -> TargetPolicy:
        return functools.partial(_look_up, {arm: values[rows] for arm, values in self._columns.items()})


def _look_up(columns: dict[int, Floats], log: Log, rows: Ints) -> Floats:
    if log.wide:
        return _look_up_offers(columns, log, rows)
    found = np.zeros((len(log.arms), len(rows)))
    for arm, values in columns.items():
        found[arm] = values[rows]
    found /= found.sum(axis=0)
    return found.T


def _look_up_offers(columns: dict[int, Floats], log: Log, rows: Ints) -> Floats:
    offered = log.columns(rows)
    found, total = np.zeros(offered.shape), np.zeros(len(rows))
    for arm, values in columns.items():
        found += (offered == arm) * values[rows, np.newaxis]
        total += values[rows]
    return found / total[:, np.newaxis]
