"""Numbers as people spell them: 1,234.5 and 1.234,5 and 1 234,5 and 12% and $5."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from polyarm.core.errors import InputError

_EXPONENT = r"([eE][+-]?\d+)?"
# Every finite number passes this, and most words fail it at their first letter.
LOOKS_LIKE_NUMBER = r"^([^A-Za-z].*)?\d"
_SPELLINGS = {
    ".": rf"^[+-]?(\d*|[1-9]\d{{0,2}}(,\d{{2,3}})*,\d{{3}})(\.\d*)?{_EXPONENT}$|^[+-]?(?i:nan|inf|infinity)$",
    ",": rf"^[+-]?(\d*|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d*)?{_EXPONENT}$|^[+-]?(?i:nan|inf|infinity)$",
}


@dataclass(frozen=True)
class Notation:
    """What the rest of a file says about a column in which 1,234 or 1.234 can be read in two ways."""

    mark: str | None = None
    """The decimal mark, if it is known."""
    semicolons: bool = False
    """Files are split by semicolons where the comma is the decimal mark, so 1.234 is in doubt there."""

    @classmethod
    def of(cls, cells: pl.Series, separator: str) -> "Notation":
        """From some of a file's cells."""
        cells = cells.str.strip_chars()
        # What is a bare number is never a sign of the decimal comma.
        others = cells.filter(cells.cast(pl.Float64, strict=False).is_null()).unique()
        commas = _needs(others, ",", ".")
        points = separator != "," and _needs(cells.unique(), ".", ",")
        if not commas and (points or separator == ","):
            return cls(".")
        return cls("," if commas and not points and separator != "," else None, separator == ";")


def bare_numbers(cells: pl.Series, notation: Notation, counts: bool = False) -> pl.Series | None:
    """The text as floats, if it is all spelled as programs do, and a point cannot be a thousands separator."""
    values = cells.cast(pl.Float64, strict=False)
    point_is_decimal = notation.mark == "." or not (counts or notation.semicolons or notation.mark)
    return values.rechunk(in_place=True) if point_is_decimal and values.null_count() == cells.null_count() else None


def parse_numbers(cells: pl.Series, notation: Notation, quote: Callable[[int], str], counts: bool = False) -> pl.Series:
    """A column of trimmed text as floats, with null for each cell that is no number.

    One decimal mark holds for the whole column. `counts` says that whole numbers are expected.
    """
    if (bare := bare_numbers(cells, notation, counts)) is not None:
        return bare
    distinct = cells.drop_nulls().unique(maintain_order=True)
    point, comma = _read(distinct, "."), _read(distinct, ",")
    differ = (point != comma).fill_null(False)
    # The mark that reads more cells wins; then the file's own; then the one that makes counts whole.
    if point.null_count() != comma.null_count():
        values = min(point, comma, key=pl.Series.null_count)
    elif notation.mark or not differ.any():
        values = comma if notation.mark == "," else point
    else:
        doubtful = distinct.filter(differ)
        has_comma = doubtful.str.contains(",", literal=True).any()
        if counts and (comma % 1 == 0).all() and not (point % 1 == 0).all():
            values = comma
        elif (counts and (point % 1 == 0).all()) if has_comma else not notation.semicolons:
            values = point
        else:
            low, high = sorted([point.filter(differ)[0], comma.filter(differ)[0]])
            raise InputError(
                f"{quote((cells == doubtful[0]).arg_true()[0])} could be {low:g} or {high:g}. Save the file without "
                "thousands separators, with commas between the columns and a point for decimals."
            )
    return cells.replace_strict(distinct, values, default=None, return_dtype=pl.Float64)


def _needs(cells: pl.Series, mark: str, other: str) -> bool:
    """Whether some cell is a number with this decimal mark, and none with the other."""
    cells = cells.filter(cells.str.contains(LOOKS_LIKE_NUMBER))
    return bool(len(cells) and (_read(cells, mark).is_not_null() & _read(cells, other).is_null()).any())


def _read(cells: pl.Series, mark: str) -> pl.Series:
    text = cells.str.normalize("NFKC").str.replace("−", "-", literal=True)
    # Amounts in two currencies are not one quantity.
    if text.str.extract(r"(\p{Sc})").drop_nulls().n_unique() == 1:
        text = text.str.replace(r"^([+-]?)\p{Sc} ?| ?\p{Sc}$", "$1")
    percent = text.str.ends_with("%")
    text = text.str.replace(r" ?%$", "")
    grouped = text.str.contains(r"^[+-]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d*)?$").fill_null(False)
    text = text.str.replace_all("[ '’]", "").zip_with(grouped, text)
    digits = text.str.replace_all("," if mark == "." else ".", "", literal=True).str.replace(",", ".")
    values = digits.cast(pl.Float64, strict=False) / (1 + 99 * percent.cast(pl.Float64))
    return pl.select(pl.when(text.str.contains(_SPELLINGS[mark])).then(values)).to_series()
