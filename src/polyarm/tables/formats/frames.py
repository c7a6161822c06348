"""The cells of a Polars frame, or of a query that reads Parquet when it is asked."""

from collections.abc import Callable

import polars as pl

from polyarm.core.errors import InputError
from polyarm.tables.cells.column import Cells

_TEXT = (pl.Enum, pl.Null)


class Frame:
    def __init__(self, frame: pl.DataFrame | pl.LazyFrame, name: str) -> None:
        self._name = name
        self._schema = dict(frame.collect_schema())
        self._positions = {column: position for position, column in enumerate(self._schema)}
        # A query takes the names * and ^...$ as patterns.
        numbered = {column: str(position) for column, position in self._positions.items()}
        self._frame = frame if isinstance(frame, pl.DataFrame) else frame.rename(numbered)

    def collect_schema(self) -> dict[str, pl.DataType]:
        return self._schema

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
        return lambda name: (_usual(found.pop(name).alias("")), None)


def _usual(cells: pl.Series) -> pl.Series:
    kind = cells.dtype.base_type()
    return cells.cast(pl.String) if kind in _TEXT else cells.cast(pl.Float64) if kind is pl.Decimal else cells
