"""A table that has been read: its columns as text, numbers or features, and where each row came from."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, listed, shown
from polyarm.tables.column import Column, from_query, from_spool
from polyarm.tables.dates import LOOKS_LIKE_DATE, parse_dates
from polyarm.tables.export import unescape
from polyarm.tables.numbers import Notation, parse_numbers

if TYPE_CHECKING:
    from polyarm.tables.spool import Spool

# These mean "missing" among numbers, booleans and dates. Among words they are words: NA is Namibia.
_MISSING = ["NA", "na", "N/A", "n/a", "#N/A", "NULL", "null", "None", "none", "?", "-", "–", "—", "\\N"]
_TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}

Wanted = Sequence[str] | Callable[[str], bool] | None


def plain_name(name: str) -> str:
    """A column's name without its case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def composed(cells: pl.Series) -> pl.Series:
    """An accent or a space can be stored in two ways, which must not split one value in two."""
    return cells.str.normalize("NFC").str.replace_all("\xa0", " ")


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


@dataclass(frozen=True, eq=False)
class Table:
    """Made by `read_table`. The cells stay where they are, or in a spool, and one column is unpacked at a time."""

    name: str
    cells: pl.LazyFrame = field(repr=False)
    columns: tuple[str, ...]
    rows: int
    first_row: int = 0
    """The first row's number: from 0 in a frame, and as a spreadsheet shows it in a file."""
    gaps: tuple[Ints, ...] = field(default=(), repr=False)
    """The positions of the empty rows that each pass over the file left out, the last pass first."""
    notation: Notation | None = None
    """Set for a file of text, whose columns have no types but those that their cells show."""
    spool: "Spool | None" = field(default=None, repr=False)
    """For CSV, whose `cells` have only the columns' names."""
    taken: Ints | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return self.rows

    def find(self, name: str) -> str:
        """The column's real name, whatever the case and spacing of `name`."""
        return find_column(name, self.columns, self.name)

    def take(self, rows: Ints) -> "Table":
        """These rows alone. Messages still name each row's place in the source."""
        return replace(self, rows=len(rows), taken=rows if self.taken is None else self.taken[rows])

    def where(self, row: int) -> str:
        """Row `row`, counted from 0, as the user would look for it."""
        row = row if self.taken is None else int(self.taken[row])
        for gaps in self.gaps:
            row += int(np.searchsorted(gaps - np.arange(len(gaps)), row, side="right"))
        return f"{self.name}, row {row + self.first_row}"

    def text(self, column: str, missing: bool = False) -> pl.Series:
        """The column as text, so that 007 is not 7. An empty cell is refused, or null if `missing`.

        A cell that holds a list comes out as a JSON array. The series does not bear the column's name.
        """
        found = self._column(column, lists=True)
        cells = found.cells
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
            # Spreadsheets and pandas keep whole numbers as floats.
            if _whole(cells, 2**53):
                cells = cells.cast(pl.Int64)
        elif cells.dtype == pl.Duration:
            cells = cells.dt.to_string()
        elif cells.dtype.is_nested():
            objects = cells.alias("x").to_frame().to_struct().struct.json_encode()
            cells = objects.str.strip_prefix('{"x":').str.strip_suffix("}").replace("null", None)
        if not missing:
            found.refuse(cells.is_null(), "a value")
        return found.spread(cells.cast(pl.String))

    def numbers(self, column: str, missing: bool = False, counts: bool = False) -> Floats:
        """The column as finite numbers, read-only. An empty cell is refused, or NaN if `missing`.

        True and yes are 1; false and no are 0. `counts` settles 1,234 as a whole number.
        """
        found = self._column(column)
        values = cells = found.cells
        absent = cells.is_null()
        if cells.dtype == pl.String:
            values = parse_numbers(cells, self.notation or Notation(), found.quote, counts)
            if values.null_count() > cells.null_count():
                values = values.fill_null(cells.str.to_lowercase().replace_strict(_TRUTHS, default=None))
                absent |= cells.is_in(_MISSING)
        elif cells.dtype.is_temporal():
            found.refuse(~absent, "a number")
        values = values.cast(pl.Float64)
        wrong = ~values.is_finite().fill_null(False)
        found.refuse(wrong & ~absent if missing else wrong, "a finite number")
        return found.spread(values).to_numpy()

    def features(self, columns: Iterable[str]) -> pl.DataFrame:
        """The columns as numbers, booleans, times or categorical text. Null is a missing value."""
        names = dict.fromkeys(map(self.find, columns))
        return pl.DataFrame([self._feature(self._column(name)).alias(name) for name in names], height=len(self))

    def _feature(self, column: Column) -> pl.Series:
        values = column.cells
        if self.notation and values.dtype == pl.String:
            values = _typed(column, self.notation)
        if values.dtype == pl.String:
            values = values.cast(pl.Categorical)
        elif values.dtype.is_float():
            column.refuse(~values.is_finite(), "a finite number, or nothing for a missing one")
            if column.cells.dtype == pl.String and _whole(values, 2**31):
                values = values.cast(pl.Int32).shrink_dtype()
        return column.spread(values)

    def _column(self, column: str, lists: bool = False) -> Column:
        name = self.find(column)
        schema = self.cells.collect_schema()
        kind = schema[name]
        if (kind.is_nested() and not lists) or kind in (pl.Object, pl.Binary):
            raise InputError(
                f"{self.name}: column {shown(name)} holds {kind} values. "
                "Expected one number, boolean, date or text in each cell."
            )
        position = schema.names().index(name)
        query = self.cells.select(pl.nth(position).alias("cell"))
        try:
            if self.spool:
                cells, codes = from_spool(self.spool, position)
            else:
                cells, codes = from_query(query.cast(pl.Float64) if kind == pl.Decimal else query)
        except (pl.exceptions.PolarsError, OSError) as error:
            raise InputError(f"{self.name} is damaged: {str(error).splitlines()[0]}") from None
        found = Column(name, self.where, cells, codes)
        if self.taken is not None:
            found = found.take(self.taken)
        cells = found.cells
        if self.notation and kind == pl.String and cells.str.contains(r"^[\s']|\s$|^$").any():
            cells = unescape(cells.str.strip_chars().replace("", None))
        if self.notation and kind == pl.String and (cells.str.len_bytes() > cells.str.len_chars()).any():
            merged = composed(cells)
            cells = merged if merged.n_unique() < cells.n_unique() else cells
        return replace(found, cells=cells)


def _whole(values: pl.Series, below: int) -> bool:
    return bool((values.floor() == values).all() and (values.abs() < below).all())


def _typed(column: Column, notation: Notation) -> pl.Series:
    """Text as the kind that nearly all its cells are. The few that are not are refused."""
    cells = column.cells
    absent = cells.is_in(_MISSING)
    present = cells.set(absent, None) if absent.any() else cells
    first = present.drop_nulls().head(10_000)
    if first.is_empty():
        return cells
    if all(some.str.contains("^(?i:true|false)$").all() for some in (first, present)):
        return present.str.len_bytes() == len("true")
    if first.str.contains(LOOKS_LIKE_DATE).sum() * 2 >= len(first):
        values, expected = parse_dates(present, column.quote), "a date"
    elif first.str.contains(r"\d").any() and not present.str.contains(r"^0\d+$").any():
        values, expected = parse_numbers(present, notation, column.quote), "a number"
    else:
        return cells
    wrong = values.is_null() & present.is_not_null()
    if not wrong.any():
        return values
    words = present.filter(wrong).unique()
    # Sizes 1, 2, 3 and 4+ are categories. One word among many numbers, or #DIV/0!, is a slip.
    if words.str.contains(r"^#.*[!?]$").all() or values.drop_nulls().n_unique() >= 9 * len(words):
        column.refuse(wrong, f"{expected} like the rest of the column")
    return cells
