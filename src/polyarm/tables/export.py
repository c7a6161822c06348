"""CSV that is inert in a spreadsheet, and that `read_table` reads back to the same values.

A spreadsheet runs a cell that starts with = + - or @, so such text gets a leading apostrophe. The reader
trims cells, so text with space at either end stands between two apostrophes. A list is written as JSON.
"""

import polars as pl

_FORMULA = r"'*[=+\-@＝＋－＠]"
_PADDED = r"(?s:'*\s.*|.*\s'*)"


def to_csv(frame: pl.DataFrame, header: bool = True) -> str:
    """The frame as CSV text. Pass `header=False` for the later pieces of a long table.

    >>> to_csv(pl.DataFrame({"arm": ["=1+1"], "reward": [-1]}))
    "arm,reward\\n'=1+1,-1\\n"
    """
    # Polars takes the names * and ^...$ as patterns.
    columns, names = [column.alias("") for column in frame], _escape(pl.Series(frame.columns, dtype=pl.String))
    columns = [as_json(c) if c.dtype.is_nested() else c for c in columns]
    columns = [_escape(c.cast(pl.String)) if c.dtype in (pl.String, pl.Categorical, pl.Enum) else c for c in columns]
    # A spreadsheet set to split at semicolons or tabs would start a new cell there, unless it is quoted.
    splits = any(cells.str.contains("[;\t]").any() for cells in (names, *columns) if cells.dtype == pl.String)
    inert = pl.DataFrame(dict(zip(names, columns, strict=True)))
    return inert.write_csv(include_header=header, quote_style="non_numeric" if splits else "necessary")


def as_json(cells: pl.Series) -> pl.Series:
    """A column of lists or structs as JSON text. An empty cell stays null."""
    objects = cells.alias("x").to_frame().to_struct().struct.json_encode()
    return objects.str.strip_prefix('{"x":').str.strip_suffix("}").replace("null", None)


def _escape(cells: pl.Series) -> pl.Series:
    padded = cells.str.contains(f"^{_PADDED}$").fill_null(False)
    return ("'" + cells + "'").zip_with(padded, cells.str.replace(f"^({_FORMULA})", "'$1"))


def unescape(cells: pl.Series) -> pl.Series:
    """The text that `to_csv` was given, from its trimmed cells."""
    if not cells.str.starts_with("'").any():
        return cells
    padded = cells.str.contains(f"^'{_PADDED}'$").fill_null(False)
    return cells.str.slice(1).str.head(-1).zip_with(padded, cells.str.replace(f"^'({_FORMULA})", "$1"))
