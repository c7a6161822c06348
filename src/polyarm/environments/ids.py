"""A column of users or of items, and what is constant for each of them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from polyarm.core.arrays import Ints
from polyarm.core.errors import shown

if TYPE_CHECKING:
    import polars as pl

    from polyarm.tables.table import Table

# Columns are compared in pieces of this many rows, so that one of long vectors is never copied whole.
_PIECE = 100_000
# A slip is one of a few ids that are not numbers, or of at most this share of the rows that repeat an id.
_FEW, _RARE = 3, 0.1


class Ids:
    """`codes` has each row's place in the sorted `names`, and `firsts` each name's first row."""

    def __init__(self, table: "Table", column: str, noun: str) -> None:
        import polars as pl

        cells = table.text(column)
        self.names, self._where, self._noun = cells.unique().sort(), table.where, noun
        codes = cells.cast(pl.Enum(self.names)).to_physical()
        self.codes, firsts = codes.to_numpy().astype(np.int64), codes.arg_unique().to_numpy()
        self.firsts = firsts[self.codes[firsts].argsort()].astype(np.int64)

    def settle(self, cells: "pl.Series") -> bool:
        """Is the column the same in all the rows of each one? An empty cell differs from a filled one."""
        return not any(rows.size for rows in self._differing(cells))

    def _differing(self, cells: "pl.Series") -> Iterator[Ints]:
        for start in range(0, len(cells), _PIECE):
            firsts = cells.gather(self.firsts[self.codes[start : start + _PIECE]])
            yield start + np.flatnonzero(cells.slice(start, _PIECE).ne_missing(firsts).to_numpy())

    def odd_cells(self, name: str, cells: "pl.Series") -> list[str]:
        """A remark on a column that is nearly settled, if it is."""
        rows = np.concatenate(list(self._differing(cells)))
        if rows.size > _RARE * (self.codes.size - self.firsts.size):
            return []
        here, first = self._where(int(rows[0])), self._where(int(self.firsts[self.codes[rows[0]]]))
        return [
            f"{here}: {shown(name)} is not what it is in {first}, for the same {self._noun}. "
            f"If that is a slip, mend it, and the column will be the {self._noun}'s feature."
        ]

    def odd_ids(self) -> list[str]:
        """A remark on each of a few words among numbers, such as n/a."""
        odd = (~self.names.str.contains("^-?[0-9]+$")).arg_true()
        if len(odd) > _FEW or len(self.names) <= _FEW * len(odd):
            return []
        return [
            f"{self._where(int(self.firsts[at]))}: {shown(self.names[at])} is taken as one more {self._noun}, "
            "though the others are numbers. If it stands for an unknown one, remove its rows."
            for at in odd
        ]
