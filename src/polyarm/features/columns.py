"""Which columns each feature of a context has, and how they are added as new values appear.

A row that was learned before a column existed counts as 0 in it. Every encoding here makes that true:
encoding an old row again gives the old vector, padded with zeros.
"""

import copy
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from polyarm.core.errors import InputError, shown
from polyarm.features.contexts import LONGEST_NAME, NUMBER, TEXT, TIME, Name, Value, label
from polyarm.features.times import Time
from polyarm.features.usual import Usual

MOST_FEATURES = 2048
# A linear model costs its width squared, so all categories together get at most 384 + 4 × 32 columns.
OWN_COLUMNS, ALL_OWN_COLUMNS = 48, 384
BUCKETS, POOLS = 32, 4


@dataclass(frozen=True)
class Number:
    """A number that was in the first context is itself; if missing, it is that first value and a flag.

    One that came `late` is measured from its first value, with a flag for being present.
    """

    kind: ClassVar[str] = NUMBER
    column: int
    origin: float
    late: bool
    flag: int | None = None

    def write(self, out: Any, value: Any) -> None:
        """Put one value into a vector, or an array of values into a matrix of columns by rows."""
        out[self.column] = value - self.origin
        if self.flag is not None:
            out[self.flag] = float(self.late)


@dataclass(frozen=True)
class Text:
    """One column for each of the first categories. Later ones are hashed into a pool of columns."""

    kind: ClassVar[str] = TEXT
    own: dict[str, int] = field(default_factory=dict)
    pool: int | None = None


class Features:
    """The features learned so far. Learning makes a new one, so it can be shared and never half changes."""

    def __init__(self) -> None:
        self.known: dict[Name, Number | Time | Text] = {}
        self.names: list[str] = []
        self.buckets: dict[int, int] = {}
        self.own_columns = self.pools = 0
        self.length: int | None = None
        """How long each context is, if they are sequences."""
        self.history: list[list[tuple[Name, Value]]] = []
        """For the first context, and each later one that added columns, the values that added them."""
        self._missing: list[float] = []
        self._index()

    def check(self, name: Name, kind: str, value: object) -> None:
        known = self.known.get(name)
        if known and known.kind != kind:
            raise InputError(
                f"Feature {shown(name)} has been of the kind {known.kind}, but {shown(value)} is of the "
                f"kind {kind}. Keep each feature to one kind, with None for a missing value."
            )

    def category(self, name: Name, text: str) -> int | None:
        """The column that counts this category, if it has one yet."""
        known = self.known[name]
        assert isinstance(known, Text)
        if text in known.own or known.pool is None or self._has_room(known, text):
            return known.own.get(text)
        return self.buckets.get(_bucket(known.pool, name, text))

    def learned(self, rows: Iterable[Iterable[tuple[Name, Value]]]) -> "Features":
        """With columns for these rows' values, which have been checked. An absent name is not missing."""
        new = copy.copy(self)
        for attribute in ("known", "names", "buckets", "history", "_missing"):
            setattr(new, attribute, getattr(self, attribute).copy())
        for row in rows:
            added = [(name, value) for name, value in sorted(row) if new._add(name, value)]
            if added or not new.history:
                new.history.append(added)
        new._index()
        return new

    def _add(self, name: Name, value: Value) -> bool:
        known = self.known.get(name)
        if value is None:
            if not isinstance(known, Number) or known.flag is not None:
                return False
            self.known[name] = replace(known, flag=self._column(f"{label(name)} (missing)", 1.0))
            return True
        kind, content = value
        if known is None and len(self.known) == MOST_FEATURES:
            raise InputError(
                f"Feature {shown(name)} would be one more than the limit of {MOST_FEATURES:,}. "
                "Give a category as a value, like {'user': 'u17'}, and not as a name."
            )
        if kind == TEXT:
            return self._add_category(name, content)
        if kind == TIME:
            return self._add_time(name, content)
        if known is None:
            late = bool(self.history)
            origin = content if late else 0.0
            column = self._column(label(name), content - origin)
            self.known[name] = Number(column, origin, late, self._column(f"{label(name)} (present)") if late else None)
        return known is None

    def _add_time(self, name: Name, seconds: float) -> bool:
        known = self.known.get(name, Time(seconds))
        assert isinstance(known, Time)
        new = [mark for mark in known.marks(seconds) if mark not in known.columns]
        columns = {mark: self._column(f"{label(name)} ({mark})") for mark in new}
        self.known[name] = replace(known, columns=known.columns | columns)
        return bool(new)

    def _add_category(self, name: Name, text: str) -> bool:
        known = before = self.known.get(name, Text())
        assert isinstance(known, Text)
        if text in known.own:
            return False
        if self._has_room(known, text):
            self.known[name] = replace(known, own={**known.own, text: self._column(f"{label(name)}={text}")})
            self.own_columns += 1
            return True
        if known.pool is None:
            self.known[name] = known = replace(known, pool=self.pools % POOLS)
            self.pools += 1
        bucket = _bucket(known.pool or 0, name, text)
        if bucket in self.buckets:
            return known is not before
        self.buckets[bucket] = self._column(f"{label(name)} (other {bucket % BUCKETS})")
        return True

    def _has_room(self, known: Text, text: str) -> bool:
        return len(known.own) < OWN_COLUMNS and self.own_columns < ALL_OWN_COLUMNS and len(text) <= LONGEST_NAME

    def _column(self, name: str, missing: float = 0.0) -> int:
        self.names.append(name)
        self._missing.append(missing)
        return len(self.names) - 1

    def _index(self) -> None:
        """The look-ups for encoding one context quickly."""
        self.blank = np.array(self._missing, np.float64)
        numbers = {name: f for name, f in self.known.items() if isinstance(f, Number) and f.flag is None}
        self.never_missing = numbers.keys()
        self.plain = {name: f.column for name, f in numbers.items()}
        self.own = {name: f.own for name, f in self.known.items() if isinstance(f, Text)}
        as_given = {n: f.column for n, f in self.known.items() if isinstance(f, Number) and not f.late}
        self.usual = Usual(as_given, self.own, len(self.known), len(self.names))
        self.identity = len(self.plain) == len(self.names) and all(n == c for n, c in self.plain.items())


def _bucket(pool: int, name: Name, text: str) -> int:
    # Python's own hash differs between processes. The product spreads CRC's regular low bits.
    code = zlib.crc32(f"{name}={text}".encode("utf-8", "surrogatepass")) * 0x9E3779B1 % 2**32
    return pool * BUCKETS + (code * BUCKETS >> 32)
