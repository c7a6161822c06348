"""One column, with its text held once for each distinct cell, so that it is also parsed once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError, shown

_BLOCK_ROWS = 250_000


@dataclass(frozen=True)
class Column:
    cells: pl.Series
    codes: pl.Series | None
    """Each row's position in `cells`; or None, if `cells` has one entry for each row."""
    locate: Callable[[int], str]

    @classmethod
    def unpack(cls, query: pl.LazyFrame, locate: Callable[[int], str]) -> "Column":
        if query.collect_schema().dtypes()[0] not in (pl.String, pl.Categorical, pl.Enum, pl.Null):
            return cls(query.collect().to_series(), None, locate)
        blocks = query.cast(pl.String).collect_batches(chunk_size=_BLOCK_ROWS)
        arrays = (block.to_series().to_arrow(compat_level=pl.CompatLevel.newest()) for block in blocks)
        return cls._join((array.dictionary_encode() for array in arrays), locate)

    @classmethod
    def unpack_parquet(cls, packed: bytes, position: int, locate: Callable[[int], str]) -> "Column":
        """Parquet already holds text as distinct cells and codes, which need not be found again."""
        import pyarrow as pa
        import pyarrow.parquet

        file = pyarrow.parquet.ParquetReader()
        file.open(pa.BufferReader(packed), read_dictionary=[position])
        groups = (file.read_row_group(group, [position], use_threads=False) for group in range(file.num_row_groups))
        return cls._join((array for group in groups for array in group.column(0).chunks), locate)

    @classmethod
    def _join(cls, arrays: Iterable[Any], locate: Callable[[int], str]) -> "Column":
        cells, codes = pl.Series([None], dtype=pl.String), pl.Series(dtype=pl.UInt32)
        for coded in arrays:
            codes.append((pl.Series(coded.indices).cast(pl.UInt32) + len(cells)).fill_null(0))
            cells.append(pl.Series(coded.dictionary))
        if codes.min() != 0:
            cells, codes = cells[1:], codes - 1
        return cls(cells.rechunk(), codes, locate)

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
        return (values if self.codes is None else values.gather(self.codes)).alias(self.cells.name)

    def where(self, cell: int) -> str:
        return self.locate(cell if self.codes is None else (self.codes == cell).arg_true()[0])

    def refuse(self, wrong: pl.Series, expected: str) -> None:
        """Name the first row whose cell is `wrong`, if there is one."""
        if wrong.any():
            row = self.spread(wrong).arg_true()[0]
            cell = self.cells[row if self.codes is None else self.codes[row]]
            given = "is empty" if cell is None else f"has {shown(cell)}"
            raise InputError(f"{self.locate(row)}: column {shown(self.cells.name)} {given}. Expected {expected}.")
