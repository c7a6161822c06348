"""One column, with its text held once for each distinct cell, so that it is also parsed once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError, shown

if TYPE_CHECKING:
    from polyarm.tables.spool import Spool

_BLOCK_ROWS = 250_000


@dataclass(frozen=True)
class Column:
    """Polars takes the names * and ^...$ as patterns, so no series that is worked on bears a user's `name`."""

    name: str
    locate: Callable[[int], str]
    cells: pl.Series
    codes: pl.Series | None = None
    """Each row's position in `cells`; or None, if `cells` has one entry for each row."""

    def take(self, rows: Ints) -> "Column":
        if self.codes is None:
            return replace(self, cells=self.cells.gather(rows))
        codes = self.codes.gather(rows).to_numpy()
        used = np.zeros(len(self.cells), bool)
        used[codes] = True
        positions = np.cumsum(used, dtype=np.uint32)[codes] - 1
        return replace(self, cells=self.cells.filter(used), codes=pl.Series(positions))

    def spread(self, values: pl.Series) -> pl.Series:
        """From one value for each of `cells` to one for each row."""
        return values if self.codes is None else values.gather(self.codes)

    def quote(self, cell: int) -> str:
        """One of `cells` and its place, to start a message."""
        row = cell if self.codes is None else (self.codes == cell).arg_true()[0]
        return f"{self.locate(row)}: {shown(self.cells[cell])} in column {shown(self.name)}"

    def refuse(self, wrong: pl.Series, expected: str) -> None:
        """Name the first row whose cell is `wrong`, if there is one."""
        if wrong.any():
            row = self.spread(wrong).arg_true()[0]
            cell = self.cells[row if self.codes is None else self.codes[row]]
            given = "is empty" if cell is None else f"has {shown(cell)}"
            raise InputError(f"{self.locate(row)}: column {shown(self.name)} {given}. Expected {expected}.")


def from_query(query: pl.LazyFrame) -> tuple[pl.Series, pl.Series | None]:
    """The cells and codes of a query's only column."""
    if query.collect_schema().dtypes()[0] not in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        return query.collect().to_series(), None
    blocks = query.cast(pl.String).collect_batches(chunk_size=_BLOCK_ROWS)
    arrays = (block.to_series().to_arrow(compat_level=pl.CompatLevel.newest()) for block in blocks)
    return _joined(array.dictionary_encode() for array in arrays)


def from_spool(spool: "Spool", position: int) -> tuple[pl.Series, pl.Series | None]:
    if position in spool.coded:
        return _joined(spool.column(position))
    return pl.concat(map(pl.Series, spool.column(position))), None


def _joined(arrays: Iterable[Any]) -> tuple[pl.Series, pl.Series]:
    cells, codes = pl.Series([None], dtype=pl.String), pl.Series(dtype=pl.UInt32)
    for coded in arrays:
        codes.append((pl.Series(coded.indices).cast(pl.UInt32) + len(cells)).fill_null(0))
        cells.append(pl.Series(coded.dictionary))
    if codes.min() != 0:
        cells, codes = cells[1:], codes - 1
    return cells.rechunk(), codes
