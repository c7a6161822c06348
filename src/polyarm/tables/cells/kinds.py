"""From a column of a file's text to what it holds: numbers, booleans, dates, lists or words."""

from dataclasses import replace

import numpy as np
import polars as pl

from polyarm.tables.cells.column import Column
from polyarm.tables.cells.dates import LOOKS_LIKE_DATE, parse_dates
from polyarm.tables.cells.lists import parse_lists
from polyarm.tables.cells.numbers import LOOKS_LIKE_NUMBER, Notation, bare_numbers, parse_numbers
from polyarm.tables.export import unescape

# These mean "missing" among numbers, booleans, dates and lists. Among words they are words: NA is Namibia.
_MISSING = ["NA", "na", "N/A", "n/a", "#N/A", "NULL", "null", "None", "none", "?", "-", "–", "—", "\\N"]
_BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_LEADING_ZERO = r"^0\d+$"


def normalized(cells: pl.Series) -> pl.Series:
    """An accent or a space can be stored in two ways, which must not split one value in two."""
    return cells.str.normalize("NFC").str.replace_all("\xa0", " ")


def tidied(column: Column) -> Column:
    """Trimmed, and with one spelling for each value."""
    cells = column.cells
    if not cells.str.contains(r"^[ ']| $|^$|[^ -~]").any():
        return column
    cells = unescape(cells.str.strip_chars().replace("", None))
    merged = normalized(cells)
    splits = (merged != cells).any() and merged.n_unique() < cells.n_unique()
    return replace(column, cells=merged if splits else cells)


def as_numbers(column: Column, notation: Notation, counts: bool) -> tuple[pl.Series, pl.Series]:
    """Floats, with null for each cell that is no number; and which cells say that they are missing."""
    cells = column.cells
    values = parse_numbers(cells, notation, column.quote, counts)
    if values.null_count() == cells.null_count():
        return values, cells.is_null()
    booleans = cells.str.to_lowercase().replace_strict(_BOOLEANS, default=None)
    return values.fill_null(booleans), cells.is_null() | cells.is_in(_MISSING)


def infer_kind(column: Column, notation: Notation) -> pl.Series:
    """Text as the kind that nearly all its cells are. The few that are not are refused."""
    # Bare numbers have nothing to tidy, and hold no word or date to look for.
    values = bare_numbers(column.cells, notation)
    if values is not None and np.isfinite(numbers := values.to_numpy()).any():
        whole = np.floor(numbers) == numbers
        if not whole.any() or not column.cells.filter(pl.Series(whole)).str.contains(_LEADING_ZERO).any():
            return values
    return _infer_from_spelling(tidied(column), notation)


def _infer_from_spelling(column: Column, notation: Notation) -> pl.Series:
    cells = column.cells
    absent = cells.is_in(_MISSING)
    present = cells.set(absent, None) if absent.any() else cells
    first = present.drop_nulls().head(10_000).unique()
    if len(first) and first.str.starts_with("[").all() and (lists := parse_lists(present)) is not None:
        return lists
    if not first.str.contains(f"{LOOKS_LIKE_NUMBER}|{LOOKS_LIKE_DATE}").any():
        booleans = len(first) and all(some.str.contains("^(?i:true|false)$").all() for some in (first, present))
        return present.str.len_bytes() == len("true") if booleans else cells
    if first.str.contains(LOOKS_LIKE_DATE).sum() * 2 >= len(first):
        values, expected = parse_dates(present, column.quote), "a date"
    elif not present.str.contains(_LEADING_ZERO).any():
        values, expected = parse_numbers(present, notation, column.quote), "a number"
    else:
        return cells
    if values.null_count() == present.null_count():
        return values
    wrong = values.is_null() & present.is_not_null()
    words = present.filter(wrong).unique()
    # Sizes 1, 2, 3 and 4+ are categories. One word among many numbers, or #DIV/0!, is a slip.
    if words.str.contains(r"^#.*[!?]$").all() or values.drop_nulls().n_unique() >= 9 * len(words):
        column.refuse(wrong, f"{expected} like the rest of the column")
    return cells
