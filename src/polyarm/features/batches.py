"""Many contexts at once, as columns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats
from polyarm.features.columns import read_columns
from polyarm.features.contexts import NUMBER, TAGS, TEXT, TIME, VECTOR, Name, Value, as_value, check_name
from polyarm.features.kinds import Number, Tags, Vector
from polyarm.features.schema import Schema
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
        columns = read_columns(table, schema)
        schema.check_form(None, bool(columns))
        return cls(len(table), columns)

    def first_occurrences(self, schema: Schema) -> list[list[tuple[Name, Value]]]:
        """In order of rows, each value that could add a column."""
        rows: dict[int, list[tuple[Name, Value]]] = defaultdict(list)
        rows[0] = [(name, None) for name in schema.features if name not in self.columns]
        for name, (kind, values) in self.columns.items():
            for row in _first_rows(kind, values, schema.features.get(name)):
                rows[row].append((name, _value(name, kind, values[row])))
        return [rows[row] for row in sorted(rows)] if self.rows else []

    def write(self, schema: Schema, matrix: Floats) -> None:
        """Encode into a matrix of zeros. Indicators are looked up once for all the rows that share them."""
        for name, feature in schema.features.items():
            values = self.columns[name][1] if name in self.columns else None
            if isinstance(feature, Number):
                values = pl.Series([None]) if values is None else values
                missing = np.broadcast_to(values.is_null().to_numpy(), self.rows)
                if isinstance(feature, Vector):
                    block = matrix[:, feature.column : feature.column + feature.first.size]
                    block[missing] = feature.amount(feature.first)
                    if not missing.all():
                        vectors = values.drop_nulls().list.to_array(feature.first.size).to_numpy()
                        block[~missing] = feature.amount(vectors)
                else:
                    values = values.cast(pl.Float64)
                    filled = values.fill_null(feature.first) if values.has_nulls() else values
                    matrix[:, feature.column] = feature.amount(filled.to_numpy())
                if feature.indicator is not None:
                    indicators = [schema.indicators(name, value) for value in (feature.first, None)]
                    _indicate(matrix, missing.astype(int), indicators)
            elif values is None:
                continue
            elif isinstance(feature, Time):
                missing = values.is_null().to_numpy()
                for part, levels in zip(INDICATORS, feature.levels(values.fill_null(0).to_numpy()), strict=True):
                    indicators = [list(map(feature.columns.get, names)) for names in part]
                    _indicate(matrix, np.where(missing, len(part), levels), indicators)
            elif isinstance(feature, Tags):
                places: dict[tuple[str, ...], int] = {}
                levels = [places.setdefault(tuple(tags or ()), len(places)) for tags in values.to_list()]
                _indicate(matrix, np.array(levels), [schema.indicators(name, set(tags)) for tags in places])
            else:
                texts = values.drop_nulls().unique()
                levels = values.replace_strict(texts, np.arange(len(texts)), default=len(texts)).to_numpy()
                _indicate(matrix, levels, [schema.indicators(name, text) for text in texts])


def _indicate(matrix: Floats, levels: Any, indicators: Sequence[Sequence[int | None]]) -> None:
    """Add 1 to the columns that each row's level has. The level after the last is a missing value, and has none."""
    known = [[column for column in columns if column is not None] for columns in indicators]
    counts, columns = np.array([*map(len, known), 0]), np.fromiter(chain.from_iterable(known), int)
    starts, of_row = np.cumsum(counts) - counts, counts[levels]
    rows = np.flatnonzero(of_row)
    # Each turn adds one indicator to every row that has one left, so no cell is named twice in one addition.
    for turn in range(counts.max()):
        rows = rows[of_row[rows] > turn] if turn else rows
        matrix[rows, columns[starts[levels[rows]] + turn]] += 1


def _value(name: Name, kind: str, cell: Any) -> Value:
    if kind == TIME:
        return TIME, float(cell)
    return as_value(name, cell.to_list() if isinstance(cell, pl.Series) else cell)


def _first_rows(kind: str, values: pl.Series, feature: object) -> Iterable[int]:
    if kind in (NUMBER, VECTOR) and not values.has_nulls():
        return [0]
    if kind != TIME:
        return (values if kind in (TEXT, TAGS) else values.is_null()).arg_unique()
    rows, seconds = values.is_not_null().arg_true(), values.drop_nulls().to_numpy()
    time = feature if isinstance(feature, Time) else Time(seconds[0])
    return {rows[at] for levels in time.levels(seconds) for at in pl.Series(levels).arg_unique()}


def as_sequences(frame: pl.DataFrame) -> Any:
    """A frame's rows, for a bandit that learned from sequences: as an array, if nothing is lost by it."""
    plain = all((each.dtype.is_numeric() or each.dtype == pl.Boolean) and not each.has_nulls() for each in frame)
    return frame.to_numpy(order="c") if plain else frame.rows()
