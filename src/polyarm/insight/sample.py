"""A seeded sample of the user's contexts, as columns that can be changed and put to the bandit again."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, listed, shown
from polyarm.features.batches import as_sequences
from polyarm.features.contexts import as_named, as_row, as_value, each_row, is_table, label, listed_contexts, table_rows
from polyarm.features.keys import has_met
from polyarm.insight.columns import frame_of, takes, with_ids_as_text
from polyarm.insight.offers import Offers
from polyarm.tables.reader import read_table
from polyarm.tables.table import Table


@dataclass(frozen=True)
class Sample:
    columns: pl.DataFrame
    total: int
    rows: Ints
    """Each context's row among those that were given."""
    values: Floats
    """A row for each context, and a column for each arm on offer."""
    swapped: Callable[[range, Ints, Ints], Floats]
    """For each of some features in turn, the values of some rows when given their donors' values of it."""
    form: Callable[[pl.DataFrame], Any]
    """From some rows of the columns to contexts in the form that the bandit learned from."""

    def contexts(self, rows: Ints, feature: int | None, donors: Ints) -> list[Any]:
        """Some rows, with their donors' values of a feature if one is given."""
        if not self.columns.width:
            return list(self.form(self.columns)[:1] * rows.size)
        frame = self.columns[rows] if feature is None else _swap(self.columns, feature, rows, donors)
        return listed_contexts(self.form(frame))


def draw_sample(
    offers: Offers, contexts: Any, size: int, random: np.random.Generator, encoding: str | None = None
) -> Sample:
    bandit, names = offers.bandit, offers.bandit.features or []
    if not names and not bandit.policy.keyed:
        total = len(offers.each or [None])
        chosen = random.permutation(total)[:size]
        return _of_frame(offers, pl.DataFrame(), total, chosen, lambda frame: [offers.blank] * chosen.size)
    if not is_table(contexts):
        total, chosen, rows = _some_rows(offers, contexts, size, random)
        return _of_keys(bandit, rows, total, chosen) if bandit.policy.keyed else _of_rows(offers, rows, total, chosen)
    if names and isinstance(names[0], int):
        raise InputError(f"{bandit!r} learned from sequences of {len(names)} values. Give an array or a list of them.")
    table = read_table(contexts, columns=names or None, encoding=encoding)
    total, chosen = len(table), _chosen(offers, len(table), size, random)
    table = table.take(chosen)
    if bandit.policy.keyed:
        return _of_keys(bandit, table_rows(table), total, chosen)
    if offers.registered is None:
        bandit.values_many(table)  # What it refuses is named by its row in the source.
    columns = {name: _column(table, name, _asking(offers, name)) for name in names}
    return _of_frame(offers, pl.DataFrame(columns), total, chosen, lambda frame: frame)


def _asking(offers: Offers, name: Any) -> Callable[[Any], object]:
    """Puts a value of one feature to the bandit."""
    return lambda value: offers.bandit.values({name: value}, offers.one_arm())


def _column(table: Table, name: str, ask: Callable[[Any], object]) -> pl.Series:
    if not table.holds_lists(name):
        if takes(ask, [""]):
            return table.tags(name)
        if takes(ask, ""):
            return table.text(name, missing=True)
    return table.features([name]).to_series()


def _chosen(offers: Offers, total: int, size: int, random: np.random.Generator) -> Ints:
    if total < 2:
        raise InputError(f"Expected two contexts or more, to compare them, but got {total}.")
    offers.check_count(total)
    return random.choice(total, min(size, total), replace=False)


def _some_rows(offers: Offers, contexts: Any, size: int, random: np.random.Generator) -> tuple[int, Ints, list[Any]]:
    if not isinstance(contexts, Iterable) or getattr(contexts, "ndim", 1) == 0:
        raise InputError(f"Expected a table, a 2-D array or a list of contexts, but got {shown(contexts)}.")
    if hasattr(contexts, "to_list"):
        contexts = contexts.to_list()
    elif not isinstance(contexts, Sequence | np.ndarray):
        contexts = np.asarray(contexts) if hasattr(contexts, "__array__") else list(contexts)
    chosen = _chosen(offers, len(contexts), size, random)
    # One that takes offers would take on any feature that it is asked about, and then weigh the others differently.
    asked = offers.bandit if offers.registered is None else offers.bandit.greedy()
    check = functools.partial(asked.values, arms=offers.one_arm())
    each_row(check, ((row, contexts[row]) for row in sorted(chosen.tolist())))
    return len(contexts), chosen, [contexts[row] for row in chosen.tolist()]


def _of_rows(offers: Offers, contexts: list[Any], total: int, chosen: Ints) -> Sample:
    rows = [as_named(context)[0] for context in contexts]
    known = offers.bandit.features or []
    if not any(as_value(name, row.get(name)) for row in rows for name in known):
        raise InputError(f"The contexts have none of the features that the bandit learned from: {listed(known)}.")
    if isinstance(known[0], str):
        cells = {name: with_ids_as_text([row.get(name) for row in rows], _asking(offers, name)) for name in known}
        return _of_frame(offers, frame_of(cells), total, chosen, lambda frame: frame)
    length = max(map(len, rows))
    if offers.registered is not None and length > len(known) == 1:  # It reads a long sequence as one vector.
        frame = frame_of({"context": [list(row.values()) for row in rows]})
        return _of_frame(
            offers, frame, total, chosen, lambda frame: [each or {} for each in frame["context"].to_list()]
        )
    frame = frame_of({name: [row.get(name) for row in rows] for name in range(length)})
    return _of_frame(offers, frame, total, chosen, as_sequences)


def _swap(frame: pl.DataFrame, feature: int, rows: Ints, donors: Ints) -> pl.DataFrame:
    return frame[rows].replace_column(feature, frame[donors, feature : feature + 1].to_series())


def _of_frame(
    offers: Offers, frame: pl.DataFrame, total: int, chosen: Ints, form: Callable[[pl.DataFrame], Any]
) -> Sample:
    def swapped(features: range, rows: Ints, donors: Ints) -> Floats:
        changed = pl.concat([_swap(frame, at, rows, donors) for at in features])
        return offers.values(form(changed), np.tile(chosen[rows], len(features)))

    return Sample(frame, total, chosen, offers.values(form(frame), chosen), swapped, form)


def _of_keys(bandit: Bandit, contexts: list[Any], total: int, chosen: Ints) -> Sample:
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

    frame = frame_of({name: [row[at] for row in rows] for at, name in enumerate(names)})
    return Sample(frame, total, chosen, values, swapped, pl.DataFrame.rows)


def _parts(context: Any) -> dict[str, Any]:
    if isinstance(context, Mapping) or hasattr(context, "_asdict"):
        return {str(name): value for name, value in dict(as_row(context)).items()}
    if isinstance(context, list | tuple):
        return {label(place): value for place, value in enumerate(context)}
    return {"context": context}
