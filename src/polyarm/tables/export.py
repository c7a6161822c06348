"""CSV that is inert in a spreadsheet, and that `read_table` reads back to the same values.

A spreadsheet runs a cell that starts with = + - or @, so such text gets a leading apostrophe. The reader
trims cells, so text with space at either end stands between two apostrophes.
"""

import polars as pl

_FORMULA = r"'*[=+\-@＝＋－＠]"
_PADDED = r"(?s:'*\s.*|.*\s'*)"


def to_csv(frame: pl.DataFrame, header: bool = True) -> str:
    """The frame as CSV text. Pass `header=False` for the later pieces of a long table.

    >>> to_csv(pl.DataFrame({"arm": ["=1+1"], "reward": [-1]}))
    "arm,reward\\n'=1+1,-1\\n"
    """
    text = [name for name, kind in frame.schema.items() if kind in (pl.String, pl.Categorical, pl.Enum)]
    inert = frame.with_columns(_escape(frame[name].cast(pl.String)) for name in text)
    inert.columns = _escape(pl.Series(frame.columns, dtype=pl.String)).to_list()
    # A spreadsheet set to split at semicolons or tabs would start a new cell there, unless it is quoted.
    splits = any(inert[name].str.contains("[;\t]").any() for name in inert.select(pl.col(pl.String)).columns)
    splits = splits or any(";" in name or "\t" in name for name in inert.columns)
    return inert.write_csv(include_header=header, quote_style="non_numeric" if splits else "necessary")


def _escape(cells: pl.Series) -> pl.Series:
    padded = cells.str.contains(f"^{_PADDED}$").fill_null(False)
    return ("'" + cells + "'").zip_with(padded, cells.str.replace(f"^({_FORMULA})", "'$1")).alias(cells.name)


def unescape(cells: pl.Series) -> pl.Series:
    """The text that `to_csv` was given, from its trimmed cells."""
    if not cells.str.starts_with("'").any():
        return cells
    padded = cells.str.contains(f"^'{_PADDED}'$").fill_null(False)
    return cells.str.slice(1).str.head(-1).zip_with(padded, cells.str.replace(f"^'({_FORMULA})", "$1"))
