"""One column, whose repeated cells may be held once, so that they are also parsed once."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError, shown

Cells = tuple[pl.Series, pl.Series | None]
"""The `cells` and `codes` of a column."""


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
            cell = cell.to_list() if isinstance(cell, pl.Series) else cell
            given = "is empty" if cell is None else f"has {shown(cell)}"
            raise InputError(f"{self.locate(row)}: column {shown(self.name)} {given}. Expected {expected}.")
