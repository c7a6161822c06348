"""The rows of a CSV file, packed column by column. What does not fit in memory goes to a temporary file."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from polyarm.tables import limits
from polyarm.tables.cells.column import Cells

HELD_BYTES = 128 * 2**20


class Spool:
    """Cells stay text, since only the caller knows whether 007 is a name. `kept` has each wanted column's position."""

    def __init__(self, name: str, columns: Iterable[str], kept: dict[str, int]) -> None:
        self.rows = 0
        self.empty_rows: list[int] = []
        self.last: list[object] = []
        """The cells of the last row that is not empty."""
        self.has_line_ends = False
        self._name, self._kept, self._bytes = name, kept, 0
        self.schema: dict[str, pl.DataType] = dict.fromkeys(columns, pl.String())
        self._offsets: dict[str, list[int]] = {column: [] for column in kept}
        self._repeats: dict[str, bool] = {}
        self._file, self._lock = tempfile.SpooledTemporaryFile(HELD_BYTES), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, blocks: list[Any]) -> None:
        batch = pa.concat_batches(blocks)
        for cells in batch.columns:
            text = cells.buffers()[2].to_pybytes()
            self.has_line_ends |= b"\n" in text or b"\r" in text
            self._bytes += len(text)
        if (empty := _empty_rows(batch)).true_count:
            limits.check_size(self._name, len(self.empty_rows) + empty.true_count, limits.MOST_EMPTY_ROWS, "empty rows")
            self.empty_rows += [self.rows + len(self.empty_rows) + row for row in pc.indices_nonzero(empty).to_pylist()]
            batch = batch.filter(pc.invert(empty))
        self.rows += len(batch)
        limits.check_size(self._name, self._bytes, limits.MOST_TEXT_BYTES, "bytes")
        limits.check_size(self._name, self.rows, limits.MOST_ROWS, "rows")
        if len(batch):
            self.last = [cells[-1].as_py() for cells in batch.columns]
            for name, position in self._kept.items():
                cells = batch.column(position)
                if name not in self._repeats:
                    self._repeats[name] = _repeats(cells)
                self._offsets[name].append(self._file.tell())
                pickle.dump(_dictionary_encoded(cells) if self._repeats[name] else cells, self._file, protocol=5)

    def fetch(self, names: list[str], categories: bool) -> Callable[[str], Cells]:
        return self._column

    def _column(self, name: str) -> Cells:
        pieces = list(map(self._load, self._offsets[name]))
        if not self._repeats.get(name):
            return pl.concat([pl.Series(dtype=pl.String), *map(pl.Series, pieces)]), None
        distinct = [pl.Series(piece.dictionary) for piece in pieces]
        starts = np.cumsum([0, *map(len, distinct[:-1])], dtype=np.uint32)
        codes = [np.from_dlpack(piece.indices) + start for piece, start in zip(pieces, starts, strict=True)]
        return pl.concat(distinct, rechunk=True), pl.Series(np.concatenate(codes))

    def _load(self, offset: int) -> Any:
        with self._lock:
            self._file.seek(offset)
            return pickle.load(self._file)


def _empty_rows(batch: Any) -> Any:
    # No Python or NumPy value is handed to Arrow, which would import pandas to convert it.
    empty = None
    for cells in batch.columns:
        blank = pc.or_kleene(cells.is_null(), pc.utf8_is_space(cells))
        empty = blank if empty is None else pc.and_(empty, blank)
        if not empty.true_count:
            break
    return empty


def _repeats(cells: Any) -> bool:
    """Whether a sample repeats itself. Measurements and identifiers do not, and a dictionary would slow them."""
    sample = cells[: len(cells) // 32]
    return len(sample.unique()) < 0.75 * len(sample)


def _dictionary_encoded(cells: Any) -> Any:
    coded = cells.dictionary_encode(null_encoding="encode")
    narrowest = pa.from_numpy_dtype(np.min_scalar_type(len(coded.dictionary)))
    return pa.DictionaryArray.from_arrays(coded.indices.cast(narrowest, safe=False), coded.dictionary, safe=False)
