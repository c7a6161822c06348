"""The cells of a CSV file, packed column by column. What does not fit in memory goes to a temporary file."""

import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import IO, Any

import numpy as np
import polars as pl
import pyarrow as pa

from polyarm.tables.cells.column import Cells

HELD_BYTES = 128 * 2**20
_FEWEST_CODED_ROWS = 4096


class Spool:
    """Takes Arrow tables of text. A column that repeats itself is kept as its distinct cells, and a code for each row.

    The text is kept, and not numbers, since only the caller knows whether 007 is a name.
    """

    def __init__(self, names: list[str]) -> None:
        self._pieces: dict[str, list[Any]] = {name: [] for name in names}
        self._schema: dict[str, pl.DataType] = dict.fromkeys(names, pl.String())
        self._coded: list[bool] = []
        self._held = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def collect_schema(self) -> dict[str, pl.DataType]:
        return self._schema

    def add(self, batch: Any) -> None:
        columns = batch.columns
        self._coded = self._coded or [len(batch) >= _FEWEST_CODED_ROWS and _repeats(cells) for cells in columns]
        for pieces, cells, coded in zip(self._pieces.values(), columns, self._coded, strict=True):
            piece = _encoded(cells) if coded else cells.combine_chunks()
            self._held += piece.get_total_buffer_size()
            pieces.append(piece if self._held <= HELD_BYTES else self._write(piece))

    def fetch(self, names: list[str], categories: bool) -> Callable[[str], Cells]:
        return self._column

    def _column(self, name: str) -> Cells:
        pieces = [self._read(piece) if isinstance(piece, range) else piece for piece in self._pieces[name]]
        if not pieces or not isinstance(pieces[0], pa.DictionaryArray):
            return _joined(pieces), None
        codes = np.empty(sum(map(len, pieces)), np.uint32)
        row = cell = 0
        for piece in pieces:
            np.add(np.from_dlpack(piece.indices), np.uint32(cell), out=codes[row : row + len(piece)])
            row, cell = row + len(piece), cell + len(piece.dictionary)
        return _joined([piece.dictionary for piece in pieces]).rechunk(), pl.Series(codes)

    def _write(self, piece: Any) -> range:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        start, batch = self._file.tell(), pa.record_batch([piece], ["cell"])
        with pa.ipc.new_stream(self._file, batch.schema) as writer:
            writer.write(batch)
        self._file.flush()
        return range(start, self._file.tell())

    def _read(self, place: range) -> Any:
        assert self._file
        with self._lock:
            self._file.seek(place.start)
            data = self._file.read(len(place))
        return pa.ipc.open_stream(data).read_next_batch().column(0)


def _repeats(cells: Any) -> bool:
    """Looking for repeats is wasted on measurements and identifiers."""
    sample = cells[: len(cells) // 32]
    return bool(len(sample.unique()) <= 0.75 * len(sample))


def _encoded(cells: Any) -> Any:
    coded = cells.dictionary_encode(null_encoding="encode").combine_chunks()
    narrowest = pa.from_numpy_dtype(np.min_scalar_type(len(coded.dictionary)))
    return pa.DictionaryArray.from_arrays(coded.indices.cast(narrowest, safe=False), coded.dictionary, safe=False)


def _joined(arrays: list[Any]) -> pl.Series:
    cells = pl.Series(arrays[0]) if arrays else pl.Series(dtype=pl.String)
    for array in arrays[1:]:
        cells.append(pl.Series(array))
    return cells
