"""A seeded sample of the user's contexts, as columns that can be changed and put to the bandit again."""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, listed, shown
from polyarm.features.batches import as_sequences
from polyarm.features.contexts import (
    TAGS,
    TEXT,
    TIME,
    VECTOR,
    as_named,
    as_row,
    as_value,
    each_row,
    is_table,
    label,
    table_rows,
)
from polyarm.features.keys import has_met
from polyarm.tables.reader import read_table


@dataclass(frozen=True)
class Sample:
    columns: pl.DataFrame
    total: int
    values: Floats
    """A row for each context, and a column for each arm."""
    swapped: Callable[[range, Ints, Ints], Floats]
    """For each of some features in turn, the values of some rows when given their donors' values of it."""


def draw_sample(
    bandit: Bandit, contexts: Any, size: int, random: np.random.Generator, encoding: str | None = None
) -> Sample:
    if not is_table(contexts):
        total, rows = _some_rows(bandit, contexts, size, random)
        return (_of_keys if bandit.policy.keyed else _of_rows)(bandit, rows, total)
    names = bandit.features or []
    if names and isinstance(names[0], int):
        raise InputError(f"{bandit!r} learned from sequences of {len(names)} values. Give an array or a list of them.")
    table = read_table(contexts, columns=names or None, encoding=encoding)
    total, table = len(table), table.take(_chosen(len(table), size, random))
    if bandit.policy.keyed:
        return _of_keys(bandit, table_rows(table), total)
    bandit.values_many(table)  # What it refuses is named by its row in the source.
    for name in names:
        if _takes(bandit, name, [""]):
            raise _is_list(name)
    columns = [
        # In a file, only the bandit can tell that 7 is a category.
        table.text(name, missing=True)
        if table.notation and _takes(bandit, name, "")
        else table.features([name]).to_series()
        for name in names
    ]
    for name, column in zip(names, columns, strict=True):
        if column.dtype == pl.List:
            raise _is_list(name)
    return _of_frame(pl.DataFrame(dict(zip(names, columns, strict=True))), total, bandit.values_many)


def _chosen(total: int, size: int, random: np.random.Generator) -> Ints:
    if total < 2:
        raise InputError(f"Expected two contexts or more, to compare them, but got {total}.")
    return random.choice(total, min(size, total), replace=False)


def _takes(bandit: Bandit, name: str, value: object) -> bool:
    with contextlib.suppress(InputError):
        return bool(bandit.values({name: value}))
    return False


def _is_list(name: object) -> InputError:
    return InputError(
        f"Feature {shown(name)} is a vector or tags, which explain cannot describe. "
        "It takes numbers, booleans, times and text."
    )


def _some_rows(bandit: Bandit, contexts: Any, size: int, random: np.random.Generator) -> tuple[int, list[Any]]:
    if not isinstance(contexts, Iterable) or getattr(contexts, "ndim", 1) == 0:
        raise InputError(f"Expected a table, a 2-D array or a list of contexts, but got {shown(contexts)}.")
    if hasattr(contexts, "to_list"):
        contexts = contexts.to_list()
    elif not isinstance(contexts, Sequence | np.ndarray):
        contexts = np.asarray(contexts) if hasattr(contexts, "__array__") else list(contexts)
    chosen = _chosen(len(contexts), size, random).tolist()
    each_row(bandit.values, ((row, contexts[row]) for row in sorted(chosen)))
    return len(contexts), [contexts[row] for row in chosen]


def _of_rows(bandit: Bandit, contexts: list[Any], total: int) -> Sample:
    rows = [as_named(context)[0] for context in contexts]
    known = bandit.features or []
    if not any(as_value(name, row.get(name)) for row in rows for name in known):
        raise InputError(f"The contexts have none of the features that the bandit learned from: {listed(known)}.")
    named = isinstance(known[0], str)
    names = known if named else range(max(map(len, rows)))
    frame = _frame({name: [row.get(name) for row in rows] for name in names})
    return _of_frame(frame, total, lambda some: bandit.values_many(some if named else as_sequences(some)))


def _frame(columns: dict[Any, list[Any]]) -> pl.DataFrame:
    return pl.DataFrame({label(name): _column(name, cells) for name, cells in columns.items()})


def _column(name: Any, cells: list[Any]) -> pl.Series:
    values = [as_value(name, cell) for cell in cells]
    kinds = {value[0] for value in values if value}
    if kinds & {TAGS, VECTOR}:
        raise _is_list(name)
    if TEXT in kinds:
        return pl.Series([value and str(cell) for value, cell in zip(values, cells, strict=True)], dtype=pl.String)
    numbers = pl.Series([value and value[1] for value in values], dtype=pl.Float64)
    if TIME in kinds:
        return (numbers.cast(pl.Int64) * 10**6).cast(pl.Datetime("us"))
    truths = sum(isinstance(cell, bool | np.bool_) for cell in cells)
    return numbers.cast(pl.Boolean) if truths and truths == numbers.count() else numbers


def _of_frame(frame: pl.DataFrame, total: int, values: Callable[[pl.DataFrame], Floats]) -> Sample:
    def swapped(features: range, rows: Ints, donors: Ints) -> Floats:
        parts = [frame[rows].replace_column(at, frame[donors, at : at + 1].to_series()) for at in features]
        return values(pl.concat(parts))

    return Sample(frame, total, values(frame), swapped)


def _of_keys(bandit: Bandit, contexts: list[Any], total: int) -> Sample:
    """`PerContext` knows nothing between its contexts, so a changed one counts only if it is among those given."""
    contexts = [each.tolist() if isinstance(each, np.ndarray | np.generic) else each for each in contexts]
    if not has_met(bandit.values_many, contexts):
        raise InputError(
            f"{bandit!r} has learned nothing about these contexts, such as {shown(contexts[0])}. "
            "Give them in the form that it learned from, with no other columns."
        )
    parts = [_parts(context) for context in contexts]
    names = list(dict.fromkeys(name for each in parts for name in each))
    if not names:
        raise InputError(f"The contexts have no values to compare: the first is {shown(contexts[0])}.")
    rows = [tuple(each.get(name) for name in names) for each in parts]
    places = {row: place for place, row in enumerate(rows)}
    values = bandit.values_many(contexts)
    padded = np.vstack([values, np.full(values.shape[1], np.nan)])

    def swapped(features: range, some: Ints, donors: Ints) -> Floats:
        changed = (
            (*rows[row][:at], rows[donor][at], *rows[row][at + 1 :])
            for at in features
            for row, donor in zip(some, donors, strict=True)
        )
        return padded[[places.get(row, -1) for row in changed]]

    frame = _frame({name: [row[at] for row in rows] for at, name in enumerate(names)})
    return Sample(frame, total, values, swapped)


def _parts(context: Any) -> dict[str, Any]:
    if isinstance(context, Mapping) or hasattr(context, "_asdict"):
        return {str(name): value for name, value in dict(as_row(context)).items()}
    if isinstance(context, list | tuple):
        return {label(place): value for place, value in enumerate(context)}
    return {"context": context}
