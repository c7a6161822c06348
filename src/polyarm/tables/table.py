"""A table that has been read: its columns as text, numbers or features, and where each row came from."""

import functools
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, listed, shown
from polyarm.tables.cells.column import Cells, Column
from polyarm.tables.cells.kinds import as_numbers, infer_kind, tidied
from polyarm.tables.cells.lists import as_features, holds_features, parse_tags
from polyarm.tables.cells.numbers import Notation
from polyarm.tables.export import as_json

# Columns are fetched from a query together, which is quicker but holds them all, up to this many cells.
_FETCHED_CELLS = 2**24
# In a shorter table, handing a column to a thread costs more than parsing it.
_THREADED_ROWS = 50_000

CONTEXT_PREFIX = "context."

Wanted = Sequence[str] | Callable[[str], bool] | None


def plain_name(name: str) -> str:
    """A column's name without its case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def lookalikes(arms: Iterable[object]) -> str:
    """A remark on two arms that may be one, if there are any. Names are kept as typed, so a slip makes a new arm."""
    seen: dict[str, str] = {}
    for arm in map(str, arms):
        first = seen.setdefault(plain_name(arm).rstrip("."), arm)
        if first != arm:
            return f"{shown(first)} and {shown(arm)} are taken as two arms. If they are one, spell them alike."
    return ""


def find_column(name: str, columns: Sequence[str], table: str) -> str:
    if name in columns:
        return name
    found = [column for column in columns if plain_name(column) == plain_name(str(name))]
    if len(found) != 1:
        how_many = "more than one column like" if found else "no column"
        raise InputError(f"{table} has {how_many} {shown(name)}. Name one of {listed(found or columns, 30)}.")
    return found[0]


def choose_columns(wanted: Wanted, columns: Sequence[str], table: str) -> tuple[str, ...]:
    if wanted is None or callable(wanted):
        return tuple(filter(wanted, columns) if wanted else columns)
    return tuple(dict.fromkeys(find_column(name, columns, table) for name in wanted))


class Source(Protocol):
    """Where a table's cells are: a `Frame` or a `Spool`."""

    schema: dict[str, pl.DataType]
    """Every column of the file or frame, even those that were not asked for."""

    def fetch(self, names: list[str], categories: bool) -> Callable[[str], Cells]:
        """Make these columns ready. What is returned unpacks each of them once, on any thread.

        With `categories`, text may come as categorical, and a category that is a number comes as text.
        """


@dataclass(frozen=True, eq=False)
class Table:
    """Made by `read_table`. The cells stay where they are, or in a spool, until their column is asked for."""

    name: str
    cells: Source = field(repr=False)
    columns: tuple[str, ...]
    rows: int
    first_row: int = 0
    """The first row's number: from 0 in a frame, and as a spreadsheet shows it in a file."""
    gaps: tuple[Ints, ...] = field(default=(), repr=False)
    """The positions of the empty rows that were left out, for each step that left some out, the last step first."""
    notation: Notation | None = None
    """Set for a file of text, whose columns have no types but those that their cells show."""
    taken: Ints | None = field(default=None, repr=False)
    nested: Source | None = field(default=None, repr=False)
    """The cells as they were before the fields of structs became columns, if there are structs."""
    decisions: bool = False
    """Whether the format is that of a log, so that its reader has named the columns for what they hold."""
    notes: tuple[str, ...] = ()
    """What the reader changed or left out."""

    def __len__(self) -> int:
        return self.rows

    def find(self, name: str) -> str:
        """The column's real name, whatever the case and spacing of `name`."""
        return name if name in self._names else find_column(name, self.columns, self.name)

    def take(self, rows: Ints) -> "Table":
        """These rows alone. Messages still name each row's place in the source."""
        return replace(self, rows=len(rows), taken=rows if self.taken is None else self.taken[rows])

    def where(self, row: int) -> str:
        """Row `row`, counted from 0, as the user would look for it."""
        row = row if self.taken is None else int(self.taken[row])
        for gaps in self.gaps:
            # Less its own index, a gap's position is the number of kept rows above it.
            row += int(np.searchsorted(gaps - np.arange(len(gaps)), row, side="right"))
        return f"{self.name}, row {row + self.first_row}"

    def text(self, column: str, missing: bool = False) -> pl.Series:
        """The column as text, so that 007 is not 7. An empty cell is refused, or null if `missing`.

        A list or a struct comes out as JSON. A struct goes by its own name, though `columns` lists only its fields.
        The series does not bear the column's name.
        """
        if self.nested and self.is_struct(column):
            whole = replace(self, cells=self.nested, columns=tuple(self.nested.schema), nested=None)
            return whole.text(column, missing)
        found = self._column(column, lists=True)
        cells = found.cells
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
            # Spreadsheets and pandas keep whole numbers as floats.
            if _whole(cells, 2**53):
                cells = cells.cast(pl.Int64)
        elif cells.dtype.is_decimal():
            cells = cells.cast(pl.String).str.replace(r"\.0*$|(\.\d*?)0+$", "$1")
        elif cells.dtype == pl.Duration:
            cells = cells.dt.to_string()
        elif cells.dtype.is_nested():
            cells = as_json(cells)
        if not missing:
            found.refuse(cells.is_null(), "a value")
        return found.spread(cells.cast(pl.String))

    def tags(self, column: str) -> pl.Series:
        """A column of text, as lists: the one that a cell spells in JSON, or else the cell as one tag."""
        found = Column(self.find(column), self.where, self.text(column, missing=True))
        return as_features(found, parse_tags(found.cells))

    def holds_lists(self, column: str) -> bool:
        """Whether it has a type of lists, as against text that spells them."""
        return self.cells.schema[self.find(column)].is_nested()

    def is_struct(self, name: str) -> bool:
        """Whether it is no column's name, but that of a struct whose fields are columns."""
        if self.nested is None or name in self.cells.schema:
            return False
        structs = (column for column, kind in self.nested.schema.items() if kind == pl.Struct)
        return plain_name(str(name)) in map(plain_name, structs)

    def numbers(self, column: str, missing: bool = False, counts: bool = False) -> Floats:
        """The column as finite numbers, read-only. An empty cell is refused, or NaN if `missing`.

        True and yes are 1; false and no are 0. `counts` settles 1,234 as a whole number.
        """
        found = self._column(column)
        values, absent = found.cells, found.cells.is_null()
        if values.dtype == pl.String:
            values, absent = as_numbers(found, self.notation or Notation(), counts)
        elif values.dtype.is_temporal():
            found.refuse(~absent, "a number")
        values = values.cast(pl.Float64)
        wrong = ~values.is_finite().fill_null(False)
        found.refuse(wrong & ~absent if missing else wrong, "a finite number")
        return found.spread(values).to_numpy()

    def numbers_within(self, column: str, least: float, most: float, expected: str) -> Floats:
        """The column as numbers. One out of these bounds is refused, with what was `expected`."""
        values = self.numbers(column)
        if (wrong := (values < least) | (values > most)).any():
            row = int(wrong.argmax())
            raise InputError(f"{self.where(row)}: column {shown(column)} has {values[row]}. Expected {expected}.")
        return values

    def features(self, columns: Iterable[str]) -> pl.DataFrame:
        """The columns as numbers, booleans, times, categorical text, or lists of floats or strings. Null is missing."""
        names, features = list(dict.fromkeys(map(self.find, columns))), list[pl.Series]()
        together = max(_FETCHED_CELLS // max(len(self), 1), 1)
        with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
            each = threads.map if len(self) >= _THREADED_ROWS else map
            for start in range(0, len(names), together):
                group = names[start : start + together]
                unpack = self._fetch(group, holds_features, categories=not self.notation)
                features += each(functools.partial(self._feature, unpack), group)
        return pl.DataFrame(dict(zip(names, features, strict=True)) or None, height=len(self))

    @functools.cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.columns)

    def _feature(self, unpack: Callable[[str], Column], name: str) -> pl.Series:
        column = unpack(name)
        from_text = column.cells.dtype == pl.String
        values = infer_kind(column, self.notation) if self.notation and from_text else column.cells
        if values.dtype == pl.String:
            values = values.cast(pl.Categorical)
        elif values.dtype.is_nested():
            values = as_features(column, values)
        elif values.dtype.is_float() or values.dtype.is_decimal():
            values = values.cast(pl.Float64) if values.dtype.is_decimal() else values
            if not math.isfinite(values.sum()):
                column.refuse(~values.is_finite(), "a finite number, or nothing for a missing one")
            if from_text and _whole(values, 2**31):
                values = values.cast(pl.Int32).shrink_dtype()
            elif not column.cells.dtype.is_float() and _whole(values, math.inf):
                values = _exact(column.cells, values)
        return column.spread(values)

    def _column(self, column: str, lists: bool = False) -> Column:
        name = self.find(column)
        found = self._fetch([name], lambda kind: lists)(name)
        if found.cells.dtype == pl.Categorical:
            return replace(found, cells=found.cells.cast(pl.String))
        return tidied(found) if self.notation and found.cells.dtype == pl.String else found

    def _fetch(
        self, names: list[str], may_nest: Callable[[pl.DataType], bool], categories: bool = False
    ) -> Callable[[str], Column]:
        for name in names:
            kind = self.cells.schema[name]
            if (kind.is_nested() and not may_nest(kind)) or isinstance(kind, pl.Object | pl.Binary | pl.BaseExtension):
                lists = ", or in each a list of numbers or of strings" * may_nest(pl.List(pl.String))
                raise InputError(
                    f"{self.name}: column {shown(name)} holds {kind} values. "
                    f"Expected one number, boolean, date or text in each cell{lists}."
                )
        cells = self.cells.fetch(names, categories)

        def unpack(name: str) -> Column:
            found = Column(name, self.where, *cells(name))
            return found if self.taken is None else found.take(self.taken)

        return unpack


def _whole(values: pl.Series, below: float) -> bool:
    numbers = values.drop_nulls().to_numpy() if values.has_nulls() else values.to_numpy()
    # Most columns of fractions show it at once.
    return all((np.floor(some) == some).all() and (abs(some) < below).all() for some in (numbers[:64], numbers))


def _exact(cells: pl.Series, values: pl.Series) -> pl.Series:
    """Whole `values` as integers, if floats would round them: long identifiers would run together."""
    if _whole(values, 2**53):
        return values
    integers = cells.cast(pl.String).str.strip_chars().str.replace(r"\.0*$", "").cast(pl.Int128, strict=False)
    return integers if integers.null_count() == values.null_count() else values
