"""A classification table as a contextual bandit."""

import functools
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError
from polyarm.core.numerics.random import Random, scramble
from polyarm.core.numerics.vectors import copy, fill
from polyarm.environments.environment import CoinWorld, TableEnvironment, World
from polyarm.environments.table_features import TableFeatures, shared

MOST_LABELS = 10_000


class _Rows(NamedTuple):
    names: tuple[str, ...]
    labels: Ints
    features: TableFeatures


class LabelledTable(TableEnvironment):
    """Each row is a context, and each distinct `label` an arm. The other columns may be numbers, text or lists.

    The row's own label pays 1 at the first of the `rates`, and any other at the second. The rows are
    shuffled anew for each run and each pass, unless `shuffle` is off.
    """

    label: str = "label"
    shuffle: bool = True
    rates: Sequence[float] = (1, 0)
    encoding: str | None = None

    def check(self) -> None:
        self.check_kind("label", str, "a column's name")
        self.check_kind("shuffle", bool, "True or False")
        self.check_rates("the right arm's, and the others'")
        self._rows.features.vectors  # noqa: B018

    @functools.cached_property
    def _rows(self) -> _Rows:
        import polars as pl

        from polyarm.tables.reader import read_table

        table = read_table(self.table, encoding=self.encoding)
        column = table.find(self.label)
        labels = table.text(column)
        if labels.null_count():
            raise InputError(f"{table.where(labels.is_null().arg_true()[0])}: {column!r} is empty.")
        names = tuple(labels.unique().sort())
        if not 1 < len(names) <= MOST_LABELS:
            raise InputError(
                f"{table.name}: {column!r} has {len(names):,} distinct values, but a label needs from 2 to "
                f"{MOST_LABELS:,}."
            )
        features = TableFeatures(table.features(name for name in table.columns if name != column), names)
        return _Rows(names, labels.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64), features)

    @property
    def names(self) -> tuple[Hashable, ...]:
        return self._rows.names

    @property
    def natural_steps(self) -> int:
        return self._rows.labels.size

    @property
    def contexts(self) -> float:
        return self._rows.labels.size

    @property
    def table_features(self) -> TableFeatures:
        return self._rows.features

    def pays_clicks(self) -> bool:
        return True

    def start(self) -> World:
        return LabelledWorld(self, self._rows)


class LabelledWorld(CoinWorld):
    def __init__(self, table: LabelledTable, rows: _Rows) -> None:
        super().__init__(len(rows.names), rows.features.vectors.shape[1])
        self.labels, self.contexts = shared(rows.labels), shared(rows.features.vectors)
        self.right, self.wrong = map(float, table.rates)
        self.shuffle = table.shuffle
        self.half_bits = ((rows.labels.size - 1).bit_length() + 1) // 2
        self.key = np.uint64(0)
        self.position = 0

    def step(self, rng: Random) -> None:
        if self.position == 0:
            self.key = np.uint64(rng.bits())
        row = self._row_at(self.position)
        self.position = (self.position + 1) % self.labels.size
        copy(self.contexts[row], self.x)
        fill(self.means, self.means.size, self.wrong)
        self.means[self.labels[row]] = self.right

    def table_row(self) -> int:
        return self._row_at((self.position or self.labels.size) - 1)

    def _row_at(self, position: int) -> int:
        return self._shuffled(position) if self.shuffle else position

    def _shuffled(self, row: int) -> int:
        """A keyed permutation (a Feistel network), so that a short run on a long table shuffles no list."""
        mask = (1 << self.half_bits) - 1
        while True:
            left, right = row >> self.half_bits, row & mask
            for turn in range(8):
                mixed = scramble(self.key + np.uint64(right * 8 + turn))
                left, right = right, (left + int(np.int64(mixed >> np.uint64(1)))) & mask
            row = (left << self.half_bits) | right
            if row < self.labels.size:
                return row
