"""Cells that hold lists: a list of numbers is a vector, and a list of strings is tags."""

import polars as pl

from polyarm.tables.cells.column import Column

_STRING = r'"(?:[^"\\]|\\.)*"'
# Python's json writes these. They are taken as gaps in a vector, to be refused, lest the column pass for categories.
_NOT_FINITE = "NaN|-?Infinity"
_NUMBER = rf"(?:-?[0-9][0-9.eE+-]*|true|false|null|{_NOT_FINITE})"
_TAGS, _VECTOR = (rf"^\[\s*(?:{item}\s*(?:,\s*{item}\s*)*)?\]$" for item in (rf"(?:{_STRING}|null)", _NUMBER))


def parse_lists(cells: pl.Series) -> pl.Series | None:
    """Trimmed text as lists, if every filled cell is a JSON list of strings, or every one a JSON list of numbers."""
    try:
        if cells.str.contains(_TAGS).all():
            return cells.str.json_decode(pl.List(pl.String))
        if cells.str.contains(_VECTOR).all():
            return cells.str.replace_all(_NOT_FINITE, "null").str.json_decode(pl.List(pl.Float64))
    except pl.exceptions.ComputeError:
        pass
    return None


def parse_tags(cells: pl.Series) -> pl.Series:
    """Text that is known to be tags. A cell that is no JSON list is one tag."""
    is_list = cells.str.contains(f"{_TAGS}|{_VECTOR}").fill_null(True)
    lists = parse_lists(cells.set(~is_list, None))
    alone = one_tag_each(cells)
    if lists is None or is_list.all():
        return alone if lists is None else lists
    return lists.cast(alone.dtype).zip_with(is_list, alone)


def one_tag_each(cells: pl.Series) -> pl.Series:
    text = cells.cast(pl.String)
    return pl.select(pl.when(text.is_not_null()).then(pl.concat_list(text))).to_series()


def holds_features(kind: pl.DataType) -> bool:
    """Whether it is the type of a column of vectors or of tags."""
    if not isinstance(kind, pl.List | pl.Array):
        return False
    return kind.inner.is_numeric() or kind.inner in (pl.Boolean, pl.String, pl.Categorical, pl.Enum, pl.Null)


def as_features(column: Column, lists: pl.Series) -> pl.Series:
    """A column's `lists` as lists of floats or of strings. One with a gap in it is refused."""
    assert isinstance(lists.dtype, pl.List | pl.Array)
    inner = lists.dtype.inner
    if inner.is_numeric() or inner == pl.Boolean:
        lists = lists.cast(pl.List(pl.Float32 if inner == pl.Float32 else pl.Float64))
        filled, expected = pl.element().is_finite().fill_null(False), "finite numbers"
    else:
        lists = lists.cast(pl.List(pl.String))
        filled, expected = pl.element().is_not_null(), "strings or finite numbers"
    column.refuse(~lists.list.eval(filled).list.all(), f"a list of {expected} with none missing, or an empty cell")
    return lists
