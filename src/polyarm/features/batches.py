"""Many contexts at once, as columns."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import polars as pl

from polyarm.core.errors import InputError, shown
from polyarm.features.columns import Features, Number
from polyarm.features.contexts import LARGEST, NUMBER, TEXT, TIME, Name, Value, check_name
from polyarm.features.times import MARKS, Time
from polyarm.tables.reader import read_table


@dataclass(frozen=True)
class Batch:
    rows: int
    columns: dict[Name, tuple[str, pl.Series]]
    """Each feature's kind and values. Those with no values at all are left out."""

    @classmethod
    def read(cls, source: Any, features: Features) -> "Batch":
        table = read_table(source, empty=True)
        for name in table.columns:
            check_name(name)
        # In a file, only the features learned so far can tell that 7 is a category.
        texts = features.own if table.notation else {}
        typed = table.features(name for name in table.columns if name not in texts)
        columns: dict[Name, tuple[str, pl.Series]] = {}
        for name in table.columns:
            cells = table.text(name, missing=True) if name in texts else typed.get_column(name)
            if cells.null_count() == len(cells):
                continue
            kind, values = columns[name] = kind_and_values(cells)
            row = (values.is_not_null().arg_max() or 0) if values.has_nulls() else 0
            try:
                features.check(name, kind, cells[row])
                if values.dtype.is_float() and not _moderate(values):
                    row = (values.abs() > LARGEST).arg_max() or 0
                    raise InputError(f"Feature {shown(name)} is {cells[row]}, beyond ±{LARGEST:g}.")
            except InputError as error:
                raise InputError(f"{table.where(row)}: {error}") from None
        return cls(len(table), columns)

    def news(self, features: Features) -> list[list[tuple[Name, Value]]]:
        """In order of rows, each value that could add a column: a first of its sort."""
        rows: dict[int, list[tuple[Name, Value]]] = defaultdict(list)
        rows[0] = [(name, None) for name in features.never_missing if name not in self.columns]
        for name, (kind, values) in self.columns.items():
            for row in _firsts(kind, values, features.known.get(name)):
                value = values[row]
                rows[row].append((name, None if value is None else (kind, float(value) if kind != TEXT else value)))
        return [rows[row] for row in sorted(rows)] if self.rows else []

    def write(self, features: Features, matrix: Any) -> None:
        """Encode into a matrix whose rows start as all missing."""
        for name, (_, values) in self.columns.items():
            known = features.known.get(name)
            if isinstance(known, Number):
                known.write(matrix.T, values.cast(pl.Float64).to_numpy())
                if values.has_nulls():
                    mine = [known.column] if known.flag is None else [known.column, known.flag]
                    matrix[np.ix_(values.is_null().to_numpy(), np.array(mine))] = features.blank[mine]
            elif isinstance(known, Time):
                rows = values.is_not_null().arg_true().to_numpy()
                for marks, levels in zip(MARKS, known.levels(values.drop_nulls().to_numpy()), strict=True):
                    for level in np.flatnonzero(np.bincount(levels)):
                        mine = [known.columns[mark] for mark in marks[level] if mark in known.columns]
                        matrix[np.ix_(rows[levels == level], np.array(mine, int))] = 1.0
            elif known:
                distinct = values.drop_nulls().unique()
                found = pl.Series([features.category(name, text) for text in distinct], dtype=pl.Int64)
                columns = values.replace_strict(distinct, found, default=None)
                matrix[columns.is_not_null().arg_true().to_numpy(), columns.drop_nulls().to_numpy()] += 1


def _moderate(values: pl.Series) -> bool:
    least, most = cast(float, values.min()), cast(float, values.max())
    return least >= -LARGEST and most <= LARGEST


def _firsts(kind: str, values: pl.Series, known: object) -> Iterable[int]:
    if kind == NUMBER and not values.has_nulls():
        return [0]
    if kind != TIME:
        return (values if kind == TEXT else values.is_null()).arg_unique()
    rows, seconds = values.is_not_null().arg_true(), values.drop_nulls().to_numpy()
    time = known if isinstance(known, Time) else Time(seconds[0])
    return {rows[at] for levels in time.levels(seconds) for at in pl.Series(levels).arg_unique()}


def kind_and_values(cells: pl.Series) -> tuple[str, pl.Series]:
    """What `as_value` gives, for a whole column."""
    # Polars takes the names * and ^...$ as patterns.
    cells = cells.alias("")
    kind = cells.dtype.base_type()
    if kind is pl.String or kind is pl.Categorical:
        return TEXT, cells
    if kind is pl.Date or kind is pl.Datetime:
        return TIME, (cells.dt.epoch("us") // 10**6).cast(pl.Float64)
    if kind is pl.Time:
        return TIME, cells.cast(pl.Duration("us")).dt.total_seconds().cast(pl.Float64)
    if kind is pl.Duration:
        return NUMBER, cells.dt.total_microseconds() / 1e6
    return NUMBER, cells
