"""Many contexts at once, as columns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, cast

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, shown
from polyarm.features.contexts import LARGEST, NUMBER, TEXT, TIME, Name, Value, check_name
from polyarm.features.schema import Number, Schema, Text
from polyarm.features.times import INDICATORS, Time
from polyarm.tables.reader import read_table


@dataclass(frozen=True)
class Batch:
    rows: int
    columns: dict[Name, tuple[str, pl.Series]]
    """Each feature's kind and values. Those with no values at all are left out."""

    @classmethod
    def read(cls, source: Any, schema: Schema) -> "Batch":
        table = read_table(source, empty=True)
        for name in table.columns:
            check_name(name)
        # In a file, only the features learned so far can tell that 7 is a category.
        texts = {name for name, feature in schema.features.items() if feature.kind == TEXT and table.notation}
        typed = table.features(name for name in table.columns if name not in texts)
        columns: dict[Name, tuple[str, pl.Series]] = {}
        for name in table.columns:
            cells = table.text(name, missing=True) if name in texts else typed.get_column(name)
            if cells.null_count() == len(cells):
                continue
            feature = schema.features.get(name)
            if isinstance(feature, Text) and feature.numbered and cells.dtype.is_numeric():
                numbers = cells.drop_nulls().unique()
                cells = cells.replace_strict(numbers, list(map(feature.category, numbers)), default=None)
            kind, values = columns[name] = kind_and_values(cells)
            row = (values.is_not_null().arg_max() or 0) if values.has_nulls() else 0
            try:
                schema.check_kind(name, kind, cells[row])
                if values.dtype.is_float() and not _moderate(values):
                    row = (values.abs() > LARGEST).arg_max() or 0
                    raise InputError(f"Feature {shown(name)} is {cells[row]}, beyond ±{LARGEST:g}.")
            except InputError as error:
                raise InputError(f"{table.where(row)}: {error}") from None
        schema.check_form(None, bool(columns))
        return cls(len(table), columns)

    def first_occurrences(self, schema: Schema) -> list[list[tuple[Name, Value]]]:
        """In order of rows, each value that could add a column."""
        rows: dict[int, list[tuple[Name, Value]]] = defaultdict(list)
        rows[0] = [(name, None) for name in schema.features if name not in self.columns]
        for name, (kind, values) in self.columns.items():
            for row in _first_rows(kind, values, schema.features.get(name)):
                value = values[row]
                rows[row].append((name, None if value is None else (kind, float(value) if kind != TEXT else value)))
        return [rows[row] for row in sorted(rows)] if self.rows else []

    def write(self, schema: Schema, matrix: Floats) -> None:
        """Encode into a matrix of zeros. Indicators are looked up once for all the rows that share them."""
        for name, feature in schema.features.items():
            values = self.columns[name][1] if name in self.columns else None
            if isinstance(feature, Number):
                values = (pl.Series([None]) if values is None else values).cast(pl.Float64)
                filled = values.fill_null(feature.first) if values.has_nulls() else values
                matrix[:, feature.column] = feature.amount(filled.to_numpy())
                if feature.indicator is not None:
                    indicators = [schema.indicators(name, value) for value in (feature.first, None)]
                    _indicate(matrix, np.broadcast_to(values.is_null().to_numpy(), self.rows).astype(int), indicators)
            elif values is None:
                continue
            elif isinstance(feature, Time):
                missing = values.is_null().to_numpy()
                for part, levels in zip(INDICATORS, feature.levels(values.fill_null(0).to_numpy()), strict=True):
                    indicators = [list(map(feature.columns.get, names)) for names in part]
                    _indicate(matrix, np.where(missing, len(part), levels), indicators)
            else:
                texts = values.drop_nulls().unique()
                levels = values.replace_strict(texts, np.arange(len(texts)), default=len(texts)).to_numpy()
                _indicate(matrix, levels, [schema.indicators(name, text) for text in texts])


def _indicate(matrix: Floats, levels: Any, indicators: Sequence[Sequence[int | None]]) -> None:
    """Add 1 to the columns that each row's level has. The level after the last is a missing value, and has none."""
    for columns in zip_longest(*indicators, []):
        if columns.count(None) < len(columns):
            of_row = np.array([-1 if column is None else column for column in columns])[levels]
            rows = np.flatnonzero(of_row >= 0)
            matrix[rows, of_row[rows]] += 1


def _moderate(values: pl.Series) -> bool:
    least, most = cast(float, values.min()), cast(float, values.max())
    return least >= -LARGEST and most <= LARGEST


def _first_rows(kind: str, values: pl.Series, feature: object) -> Iterable[int]:
    if kind == NUMBER and not values.has_nulls():
        return [0]
    if kind != TIME:
        return (values if kind == TEXT else values.is_null()).arg_unique()
    rows, seconds = values.is_not_null().arg_true(), values.drop_nulls().to_numpy()
    time = feature if isinstance(feature, Time) else Time(seconds[0])
    return {rows[at] for levels in time.levels(seconds) for at in pl.Series(levels).arg_unique()}


def as_sequences(frame: pl.DataFrame) -> Any:
    """A frame's rows, for a bandit that learned from sequences: as an array, if nothing is lost by it."""
    plain = all((each.dtype.is_numeric() or each.dtype == pl.Boolean) and not each.has_nulls() for each in frame)
    return frame.to_numpy(order="c") if plain else frame.rows()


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
