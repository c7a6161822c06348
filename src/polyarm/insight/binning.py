"""Ways to sort a feature's values into levels that have names: ranges, categories, and the parts of a date."""

import collections
import datetime
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats, Ints
from polyarm.features.columns import kind_and_values
from polyarm.features.contexts import TAGS, TIME, VECTOR, words
from polyarm.features.times import DAY, WEEKDAYS, weekday

MOST_CUTS, MOST_CATEGORIES = 128, 60


@dataclass(frozen=True)
class Binning:
    """`codes` gives each row's level, and `size` is the level of a missing value.

    In an `ordered` binning, level i holds the values up to `labels[i]`, and one more level those above the last.
    Otherwise level i is the category `labels[i]`, and the one more holds the categories too rare to be named.
    One that is of a `term`, which is a tag or a word, has that as its only label.
    """

    name: str
    codes: Ints
    labels: list[str]
    ordered: bool
    term: bool = False

    @property
    def size(self) -> int:
        return len(self.labels) + 1


def binnings_of(column: pl.Series) -> list[Binning]:
    """The feature as it is, and then any parts of it."""
    name, (kind, values) = quoted(column.name), kind_and_values(column)
    if kind == TIME:
        return _of_times(name, values.cast(pl.Int64))
    if kind in (TAGS, VECTOR):
        given = Binning(name, values.is_null().to_numpy().astype(np.int64), [], False)
        return [given, *(_of_terms(name, values.to_list()) if kind == TAGS else ())]
    if column.dtype.is_temporal():
        return [_of_numbers(name, values, "{:.12g} s".format)]
    if column.dtype.is_numeric():
        return [_of_numbers(name, values)]
    text = values.cast(pl.String)
    counts = text.drop_nulls().alias("level").value_counts().sort(["count", "level"], descending=[True, False])
    whole = _of_categories(name, text, counts["level"][:MOST_CATEGORIES].to_list())
    if len(counts) <= MOST_CATEGORIES:
        return [whole]
    return [whole, *_of_terms(name, [cell and words(name, cell) for cell in text])]


def is_vector(column: pl.Series) -> bool:
    return kind_and_values(column)[0] == VECTOR


def quoted(text: str) -> str:
    """The text as it is, unless it could be read as part of the condition around it.

    >>> print(quoted("New York"), quoted("black and white"))
    New York 'black and white'
    """
    return repr(text) if re.search(r"^\s|\s$|^$|[,()=≠>≤'\"]| (and|or) ", text) or not text.isprintable() else text


def _of_categories(name: str, text: pl.Series, levels: list[str]) -> Binning:
    places: dict[str | None, int] = {None: len(levels) + 1} | {level: place for place, level in enumerate(levels)}
    return Binning(name, np.array([places.get(cell, len(levels)) for cell in text]), list(map(quoted, levels)), False)


def _of_terms(name: str, rows: list[Sequence[str] | None]) -> list[Binning]:
    """One for each of the commonest tags or words that some rows have, and others lack."""
    sets = [set(row or ()) for row in rows]
    counts = collections.Counter(term for each in sets for term in each)
    terms = sorted((term for term in counts if counts[term] < len(rows)), key=lambda term: (-counts[term], term))
    return [
        Binning(name, np.array([term not in each for each in sets], np.int64), [quoted(term)], False, term=True)
        for term in terms[:MOST_CATEGORIES]
    ]


def _of_numbers(name: str, column: pl.Series, spell: Callable[[float], str] = "{:.15g}".format) -> Binning:
    values = column.cast(pl.Float64).to_numpy()
    cuts = _cuts(values[~np.isnan(values)])
    codes = np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))
    return Binning(name, codes, list(map(spell, cuts)), True)


def _cuts(values: Floats) -> list[float]:
    marks = np.unique(values)
    if marks.size > MOST_CUTS:
        marks = np.unique(np.quantile(values, np.linspace(0, 1, MOST_CUTS), method="lower"))
    elif all(float(f"{mark:.6g}") == mark for mark in marks):
        return list(marks[:-1].tolist())
    return list(map(_roundest, marks[:-1].tolist(), marks[1:].tolist()))


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not including, `high`.

    >>> _roundest(41, 42), _roundest(0.4983, 0.5121), _roundest(-3.3, 12)
    (41.0, 0.5, 0.0)
    """
    if low <= 0 < high:
        return 0.0
    first = -math.floor(math.log10(max(abs(low), abs(high))))
    for digits in range(first, first + 15):
        for near in round(low, digits), round(low / 2 + high / 2, digits):
            if low <= near < high:
                return float(near)
    return low


def _of_times(name: str, seconds: pl.Series) -> list[Binning]:
    days = seconds // DAY
    if (days == 0).all():  # A time of day.
        return [_of_numbers(name, seconds // 60, lambda minutes: f"{minutes // 60:02.0f}:{minutes % 60:02.0f}")]
    unit, form = (DAY, "%Y-%m-%d") if days.n_unique() > 7 or (seconds % DAY == 0).all() else (60, "%Y-%m-%d %H:%M")

    def spell(units: float) -> str:
        return f"{datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=units * unit):{form}}"

    weekdays = weekday(days).replace_strict(dict(enumerate(WEEKDAYS)), default=None, return_dtype=pl.String)
    return [
        _of_numbers(name, seconds // unit, spell),
        _of_numbers(f"hour({name})", seconds % DAY // 3600),
        _of_categories(f"weekday({name})", weekdays, WEEKDAYS),
        _of_numbers(f"month({name})", days.cast(pl.Date).dt.month()),
    ]
