"""A table's columns as the values of features, checked against those learned so far."""

from collections.abc import Iterable
from typing import cast

import polars as pl

from polyarm.core.errors import InputError, shown
from polyarm.features.contexts import LARGEST, MOST_TAGS, NUMBER, TAGS, TEXT, TIME, VECTOR, Name, words
from polyarm.features.kinds import Tags, Text, check_vector_length
from polyarm.features.schema import Schema
from polyarm.tables.cells.lists import one_tag_each
from polyarm.tables.table import Table


def read_columns(table: Table, schema: Schema) -> dict[Name, tuple[str, pl.Series]]:
    """The kind and values of each column that has any."""
    # In a file, only the features learned so far can tell that 7 is a category or a tag.
    texts = {
        name
        for name in table.columns
        if table.notation and isinstance(schema.features.get(name), Text | Tags) and not table.holds_lists(name)
    }
    typed = table.features(name for name in table.columns if name not in texts)
    columns: dict[Name, tuple[str, pl.Series]] = {}
    for name in table.columns:
        feature = schema.features.get(name)
        if name in texts:
            cells = table.tags(name) if isinstance(feature, Tags) else table.text(name, missing=True)
        else:
            cells = typed.get_column(name).alias("")
        if isinstance(feature, Text) and feature.numbered and cells.dtype.is_numeric() and cells.count():
            numbers = cells.drop_nulls().unique()
            cells = cells.replace_strict(numbers, list(map(feature.category, numbers)), default=None)
        elif isinstance(feature, Tags) and cells.dtype == pl.Categorical:
            cells = one_tag_each(cells)
        kind, values = kind_and_values(cells)
        if values.count():
            _check(table, schema, name, cells, kind, values)
            columns[name] = kind, values
    return columns


def kind_and_values(cells: pl.Series) -> tuple[str, pl.Series]:
    """What `as_value` gives, for a whole column of `Table.features`. Tags are left in their order."""
    # Polars takes the names * and ^...$ as patterns.
    cells = cells.alias("")
    kind = cells.dtype.base_type()
    if kind is pl.String or kind is pl.Categorical:
        return TEXT, cells
    if kind is pl.List:
        filled = pl.select(pl.when(cells.list.len() > 0).then(cells)).to_series()
        return TAGS if cells.dtype == pl.List(pl.String) else VECTOR, filled
    if kind is pl.Date or kind is pl.Datetime:
        return TIME, (cells.dt.epoch("us") // 10**6).cast(pl.Float64)
    if kind is pl.Time:
        return TIME, cells.cast(pl.Duration("us")).dt.total_seconds().cast(pl.Float64)
    if kind is pl.Duration:
        return NUMBER, cells.dt.total_microseconds() / 1e6
    return NUMBER, cells


def _check(table: Table, schema: Schema, name: str, cells: pl.Series, kind: str, values: pl.Series) -> None:
    """Refuse what would be refused in a single context, and name its row."""
    first = row = (values.is_not_null().arg_max() or 0) if values.has_nulls() else 0
    try:
        if kind in (TAGS, VECTOR):
            for row in sorted({first, *_doubtful_lists(kind, values, first)}):
                schema.value(name, values[row].to_list())
                if kind == VECTOR:
                    check_vector_length(name, len(values[first]), len(values[row]))
            return
        schema.check_kind(name, kind, cells[row])
        if values.dtype.is_float() and not _moderate(values):
            row = (values.abs() > LARGEST).arg_max() or 0
            raise InputError(f"Feature {shown(name)} is {cells[row]}, beyond ±{LARGEST:g}.")
        if kind == TEXT and schema.counts_words:
            # Shorter text cannot have too many words.
            for row in (values.cast(pl.String).str.len_bytes() > MOST_TAGS).arg_true():
                words(name, values[row])
    except InputError as error:
        raise InputError(f"{table.where(row)}: {error}") from None


def _doubtful_lists(kind: str, lists: pl.Series, first: int) -> Iterable[int]:
    """The first row of each fault that a list can have, given that the list in row `first` is right."""
    lengths = lists.list.len()
    if kind == TAGS:
        faults = [lengths > MOST_TAGS]
    else:
        faults = [lengths != lengths[first], lists.list.max() > LARGEST, lists.list.min() < -LARGEST]
    return [row for fault in faults for row in fault.arg_true().head(1)]


def _moderate(values: pl.Series) -> bool:
    least, most = cast(float, values.min()), cast(float, values.max())
    return least >= -LARGEST and most <= LARGEST
