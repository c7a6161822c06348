"""Which columns each feature of a context has, and how they are added as new values appear.

A value becomes an amount in its feature's column, if it is a number, and some indicators: columns that it adds 1 to.
`Number.amount` and `Schema.indicators` say which, for single contexts and tables alike.

A row that was learned before a column existed counts as 0 in it. Every encoding here makes that true:
encoding an old row again gives the old vector, padded with zeros.
"""

import copy
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from polyarm.core.errors import InputError, shown
from polyarm.features.contexts import LONGEST_NAME, NUMBER, TEXT, TIME, Name, Value, as_value, label
from polyarm.features.times import Time

MOST_FEATURES = 2048
# A linear model costs its width squared, so all categories together get at most 384 + 4 × 32 columns.
OWN_COLUMNS, ALL_OWN_COLUMNS = 48, 384
BUCKETS, POOLS = 32, 4
_NUMERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


@dataclass(frozen=True)
class Number:
    """A missing number counts as the `first` one seen, with an indicator that says so.

    One that came `late`, after the first context, is measured from its first value and has an indicator for being
    present. The earlier rows, which are 0 in both columns, then read as having lacked it.
    """

    kind: ClassVar[str] = NUMBER
    column: int
    first: float
    late: bool
    indicator: int | None = None

    def amount(self, value: Any) -> Any:
        """What its column holds, for one value or an array of them."""
        return value - self.first if self.late else value


@dataclass(frozen=True)
class Text:
    """One column for each of the first categories. Later ones are hashed into a pool of columns."""

    kind: ClassVar[str] = TEXT
    columns: dict[str, int] = field(default_factory=dict)
    pool: int | None = None

    @property
    def numbered(self) -> bool:
        """Categories that are numbers, as in a `pd.Categorical` of them, come as numbers in the frame's rows."""
        return bool(_NUMERAL.fullmatch(next(iter(self.columns), "")))

    def category(self, number: Any) -> str:
        whole = number % 1 == 0 and "." not in next(iter(self.columns))
        return str(int(number) if whole else float(number))


class Schema:
    """The features learned so far. Learning makes a new one, so it can be shared and never half changes."""

    def __init__(self) -> None:
        self.features: dict[Name, Number | Time | Text] = {}
        self.column_names: list[str] = []
        self.length: int | None = None
        """How long each context is, if they are sequences."""
        self.history: list[list[tuple[Name, Value]]] = []
        """For the first context, and each later one that added columns, the values that added them."""
        self._buckets: dict[int, int] = {}
        self._own_columns = self._pools = 0

    def value(self, name: Name, given: Any) -> Value:
        """What was given for a feature, if it is of the feature's kind."""
        value, feature = as_value(name, given), self.features.get(name)
        if value and feature and value[0] != feature.kind:
            if value[0] == NUMBER and isinstance(feature, Text) and feature.numbered and not isinstance(given, bool):
                return TEXT, feature.category(given)
            self.check_kind(name, value[0], given)
        return value

    def check_kind(self, name: Name, kind: str, value: object) -> None:
        feature = self.features.get(name)
        if feature and feature.kind != kind:
            raise kind_clash(name, feature.kind, kind, value)

    def check_form(self, length: int | None, filled: bool) -> None:
        """Contexts are all named, or all sequences of one length. `{}` is all missing, for both."""
        if length is not None and length > MOST_FEATURES:
            raise InputError(f"A context has {length:,} values. The limit is {MOST_FEATURES:,}.")
        if length != self.length and (self.features or self.length) and (filled or length == 0):
            given, expected = (
                "named features" if n is None else f"a sequence of {n} values" for n in (length, self.length)
            )
            raise InputError(f"Expected {expected}, like the earlier contexts, but got {given}.")

    def indicators(self, name: Name, content: Any) -> list[int | None]:
        """The columns that a known feature's value adds 1 to. None stands for one that learning it would add."""
        feature = self.features[name]
        if isinstance(feature, Text) and content in feature.columns:
            return [feature.columns[content]]
        if isinstance(feature, Number):
            return [feature.indicator] if feature.late == (content is not None) else []
        if content is None:
            return []
        if isinstance(feature, Time):
            return list(map(feature.columns.get, feature.indicator_names(content)))
        if feature.pool is None or self._has_room(feature, content):
            return [None]
        return [self._buckets.get(_bucket(feature.pool, name, content))]

    def learned(self, rows: Iterable[Iterable[tuple[Name, Value]]], length: int | None = None) -> "Schema":
        """With columns for these rows' values, which have been checked. An absent name is not missing."""
        new = Schema()
        vars(new).update({name: copy.copy(value) for name, value in vars(self).items()})
        new.length = self.length or length or None
        for row in rows:
            added = [(name, value) for name, value in sorted(row) if new._add(name, value)]
            if added or not new.history:
                new.history.append(added)
        return new

    def _add(self, name: Name, value: Value) -> bool:
        """False if the value has all its columns already."""
        content: Any = value and value[1]
        is_new = name not in self.features
        if is_new:
            if value is None:
                return False
            self.features[name] = self._new_feature(name, *value)
        if None not in self.indicators(name, content):
            return is_new
        feature = self.features[name]
        if isinstance(feature, Number):
            column = self._new_column(f"{label(name)} ({'present' if feature.late else 'missing'})")
            self.features[name] = replace(feature, indicator=column)
        elif isinstance(feature, Text):
            self._add_category(name, feature, content)
        else:
            lacking = [each for each in feature.indicator_names(content) if each not in feature.columns]
            columns = {each: self._new_column(f"{label(name)} ({each})") for each in lacking}
            self.features[name] = replace(feature, columns=feature.columns | columns)
        return True

    def _new_feature(self, name: Name, kind: str, content: Any) -> Number | Time | Text:
        if len(self.features) == MOST_FEATURES:
            raise InputError(
                f"Feature {shown(name)} would be one more than the limit of {MOST_FEATURES:,}. "
                "Give a category as a value, like {'user': 'u17'}, and not as a name."
            )
        if kind == NUMBER:
            return Number(self._new_column(label(name)), content, late=bool(self.history))
        return Time(content) if kind == TIME else Text()

    def _add_category(self, name: Name, feature: Text, text: str) -> None:
        if self._has_room(feature, text):
            column = self._new_column(f"{label(name)}={text}")
            self.features[name] = replace(feature, columns=feature.columns | {text: column})
            self._own_columns += 1
            return
        if (pool := feature.pool) is None:
            pool = self._pools % POOLS
            self.features[name] = replace(feature, pool=pool)
            self._pools += 1
        if (bucket := _bucket(pool, name, text)) not in self._buckets:
            self._buckets[bucket] = self._new_column(f"{label(name)} (other {bucket % BUCKETS})")

    def _has_room(self, feature: Text, text: str) -> bool:
        return len(feature.columns) < OWN_COLUMNS and self._own_columns < ALL_OWN_COLUMNS and len(text) <= LONGEST_NAME

    def _new_column(self, name: str) -> int:
        self.column_names.append(name)
        return len(self.column_names) - 1


def kind_clash(name: Name, known: str, kind: str, value: object) -> InputError:
    return InputError(
        f"Feature {shown(name)} has been of the kind {known}, but {shown(value)} is of the kind {kind}. "
        "Keep each feature to one kind, with None for a missing value."
    )


def _bucket(pool: int, name: Name, text: str) -> int:
    # Python's own hash differs between processes. The product spreads CRC's regular low bits.
    code = zlib.crc32(f"{name}={text}".encode("utf-8", "surrogatepass")) * 0x9E3779B1 % 2**32
    return pool * BUCKETS + (code * BUCKETS >> 32)
