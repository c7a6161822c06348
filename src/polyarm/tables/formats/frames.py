"""Tables that have types of their own: pandas, Polars and Arrow frames, and dicts and lists of values."""

import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import polars as pl

from polyarm.core.errors import InputError, shown
from polyarm.tables import limits
from polyarm.tables.cells.column import Cells
from polyarm.tables.cells.objects import as_json_text, is_missing
from polyarm.tables.table import Table, plain_name

_LISTS = (list, tuple, set, frozenset, np.ndarray)


class Frame:
    """The cells of a Polars frame or query. Polars has no categories of numbers, so `categorical` names those."""

    def __init__(self, frame: pl.DataFrame | pl.LazyFrame, name: str, categorical: Collection[str] = ()) -> None:
        self._name, self._categorical = name, categorical
        self.schema = dict(frame.collect_schema())
        self._positions = {column: position for position, column in enumerate(self.schema)}
        # A query takes the names * and ^...$ as patterns.
        numbered = {column: str(position) for column, position in self._positions.items()}
        self._frame = frame if isinstance(frame, pl.DataFrame) else frame.rename(numbered)

    def fetch(self, names: list[str], categories: bool) -> Callable[[str], Cells]:
        positions = [self._positions[name] for name in names]
        if isinstance(self._frame, pl.DataFrame):
            columns = list(map(self._frame.to_series, positions))
        else:
            query = self._frame.select(pl.nth(positions))
            try:
                # Within the query, Polars takes a Parquet file's own dictionary for the categories.
                columns = (query.cast({pl.String: pl.Categorical}) if categories else query).collect().get_columns()
            except (pl.exceptions.PolarsError, OSError) as error:
                raise InputError(f"{self._name} is damaged: {str(error).splitlines()[0]}") from None
        found = dict(zip(names, columns, strict=True))

        def unpack(name: str) -> Cells:
            cells = found.pop(name).alias("")
            numbered = categories and name in self._categorical and cells.dtype.is_numeric()
            return cells.cast(pl.String) if numbered or cells.dtype in (pl.Enum, pl.Null) else cells, None

        return unpack


def read_frame(source: Any, whole: Collection[str] = ()) -> Table:
    """`whole` has the plain names of the columns whose objects are not to be taken apart."""
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return from_frame(source, whole=whole)
    pandas = sys.modules.get("pandas")
    try:
        if isinstance(source, list | tuple) and all(isinstance(row, dict) for row in source):
            if names := {name for name in set().union(*source) if plain_name(str(name)) in whole}:
                source = [row | {name: as_json_text(row[name]) for name in row.keys() & names} for row in source]
            if names := {name for row in source for name, cell in row.items() if isinstance(cell, _LISTS)}:
                source = [row | {name: _as_list(row[name]) for name in row.keys() & names} for row in source]
            return from_frame(pl.DataFrame(source, infer_schema_length=None, strict=False))
        if pandas and isinstance(source, pandas.DataFrame):
            # A named index is data, as after groupby("arm").sum().
            named = [name for name in source.index.names if name is not None and name not in source.columns]
            return _from_columns(list((source.reset_index(named) if named else source).items()), whole, len(source))
        if isinstance(source, Mapping):
            return _from_columns(list(source.items()), whole)
        if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
            import pyarrow as pa

            table = pa.table(source)
            return _from_columns(list(zip(table.column_names, table.columns, strict=True)), whole, len(table))
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError, NotImplementedError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"The table cannot be read ({error}). Expected columns of one length, each of one kind."
        ) from None
    raise InputError(f"Expected a table (a path, or a pandas, Polars or Arrow frame), but got {shown(source)}.")


def from_frame(
    frame: pl.DataFrame | pl.LazyFrame,
    name: str = "the table",
    first_row: int = 0,
    categorical: Collection[str] = (),
    whole: Collection[str] = (),
) -> Table:
    def structs() -> list[int]:
        kinds = enumerate(frame.collect_schema().items())
        return [place for place, (column, kind) in kinds if kind == pl.Struct and plain_name(column) not in whole]

    nested = Frame(frame, name) if structs() else None
    # The fields of a nested object become columns, named like context.device.
    while places := structs():
        frame = frame.unnest(pl.selectors.by_index(places), separator=".")
    cells = Frame(frame, name, categorical)
    rows = len(frame) if isinstance(frame, pl.DataFrame) else frame.select(pl.len()).collect().item()
    limits.check_size(name, len(cells.schema), limits.MOST_COLUMNS, "columns")
    limits.check_size(name, rows, limits.MOST_ROWS, "rows")
    return Table(name, cells, tuple(cells.schema), rows, first_row, nested=nested)


def in_utc(kind: Any) -> Any:
    """An Arrow type with its times in UTC, since Polars knows no zone such as +05:30."""
    import pyarrow as pa

    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(in_utc(field.type)) for field in kind])
    return pa.timestamp(kind.unit, "UTC") if getattr(kind, "tz", None) else kind


def _from_columns(columns: list[tuple[object, Any]], whole: Collection[str], height: int | None = None) -> Table:
    found, categorical = {}, set()
    for name, cells in ((str(name), cells) for name, cells in columns):
        if name in found:
            raise InputError(f"The table has more than one column named {shown(name)}. Give each its own name.")
        if plain_name(name) in whole and _holds_objects(cells):
            cells = pl.Series(list(map(as_json_text, cells)), dtype=pl.String)
        elif _needs_lists(cells):
            cells = list(map(_as_list, cells))
        elif type(cells).__module__.startswith(("pandas", "pyarrow")) and hasattr(cells, "__len__"):
            import pyarrow as pa

            array = cells if isinstance(cells, pa.ChunkedArray) else pa.array(cells)
            if pa.types.is_dictionary(array.type):
                categorical.add(name)
                # The intervals of pandas.cut are named as pandas shows them.
                if isinstance(array.type.value_type, pa.BaseExtensionType) and array is not cells:
                    array = pa.array(getattr(cells, "cat", cells).rename_categories(str))
            cells = pl.from_arrow(array.cast(in_utc(array.type)))
        found[name] = cells
    return from_frame(pl.DataFrame(found or None, strict=False, height=height), categorical=categorical, whole=whole)


def _holds_objects(cells: Any) -> bool:
    return isinstance(cells, list | tuple) or str(getattr(cells, "dtype", "")).lower() == "object"


def _needs_lists(cells: Any) -> bool:
    """Whether a column of Python objects has lists in forms that Polars or Arrow would refuse, or turn into text."""
    if not _holds_objects(cells):
        return False
    kinds = set(map(type, cells))
    if kinds == {np.ndarray}:
        # Arrays of one type are taken as they are, which spares a Python float for each number.
        return len({cell.dtype for cell in cells}) > 1 or next(iter(cells)).dtype.kind != "f"
    return any(issubclass(kind, _LISTS) for kind in kinds)


def _as_list(cell: Any) -> Any:
    """A cell of a column of lists. A string among them is one tag, and pandas marks a missing list as NaN or NA."""
    if isinstance(cell, np.ndarray):
        return cell.tolist()
    if isinstance(cell, set | frozenset):
        return sorted(cell)
    if isinstance(cell, list | tuple | str):
        return [cell] if isinstance(cell, str) else list(cell)
    return None if is_missing(cell) else cell
