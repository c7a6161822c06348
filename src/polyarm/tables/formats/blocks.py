"""One pass over delimited text, which spools its rows and notes the empty ones.

Arrow splits the cells. Polars is quicker, but pads a short row in silence and loses its place at a stray quote.
"""

import contextlib
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError, shown
from polyarm.tables import limits
from polyarm.tables.formats.feed import BLOCK_BYTES, feed
from polyarm.tables.formats.spool import Spool

# Blocks are spooled together, so that even a wide table has many cells of a column at a time.
BATCH_BYTES = 16 * 2**20


class SplitError(InputError):
    """Arrow gave up without naming a row."""


class Blocks:
    """`names` has the columns to keep, by position. The text starts at the header."""

    def __init__(self, name: str, first_row: int, width: int, separator: str, names: dict[int, str]) -> None:
        self.spool = Spool(list(names.values()))
        self.rows = 0
        self.last: list[object] = []
        """The cells of the last row that is not empty."""
        self._name, self._first_row, self._width, self._separator = name, first_row, width, separator
        self._kept = list(names)
        self._empty: list[Ints] = [np.empty(0, np.int64)]
        self._blank_lines: list[int] = []
        self._lines = self._empty_rows = 0
        self._fault = ""

    @property
    def gaps(self) -> tuple[Ints, Ints]:
        """As `Table` has them."""
        return np.concatenate(self._empty), np.array(self._blank_lines, np.int64)

    @property
    def joined_lines(self) -> bool:
        """Whether some row took more than one line."""
        return self._lines > 1 + self.rows + self._empty_rows + len(self._blank_lines)

    def read(self, text: Iterator[str]) -> None:
        """Each batch but the last is spooled on a second thread, while the next is split."""
        spooled: Future[None] | None = None
        try:
            with (
                ThreadPoolExecutor(1) as thread,
                feed(self._encoded(text), self._ragged) as lent,
                contextlib.closing(self._batches(lent)) as batches,
            ):
                for blocks, more in batches:
                    if spooled:
                        spooled.result()
                    if more:
                        spooled = thread.submit(self._add, blocks)
                    elif blocks:
                        self._add(blocks)
        except pa.ArrowInvalid as error:
            if self._fault:
                raise InputError(self._fault) from None
            raise SplitError(f"{self._name} cannot be read as CSV: {error}") from None

    def _encoded(self, text: Iterator[str]) -> Iterator[bytes]:
        size, piece = 0, b""
        for piece in map(str.encode, filter(None, text)):
            size += len(piece)
            limits.check_size(self._name, size, limits.MOST_TEXT_BYTES, "bytes")
            self._lines += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n"))) or piece.count(b"\r")
            yield piece
        self._lines += not piece.endswith((b"\n", b"\r"))

    def _batches(self, lent: list[Any]) -> Generator[tuple[list[Any], bool], None, None]:
        blocks, size = [], 0
        for number, block in enumerate(self._open(lent)):
            blocks.append(block if number else block[1:])
            size += block.get_total_buffer_size()
            if size >= BATCH_BYTES:
                yield blocks, True
                blocks, size = [], 0
        yield blocks, False

    def _open(self, lent: list[Any]) -> Any:
        positions = [str(position) for position in range(self._width)]
        return pyarrow.csv.open_csv(
            lent.pop(0),
            # On several threads, Arrow cannot tell the number of a ragged row.
            pyarrow.csv.ReadOptions(use_threads=False, block_size=BLOCK_BYTES, column_names=positions),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=lent.pop(),
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(positions, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    def _add(self, blocks: list[Any]) -> None:
        filled = [block for block in map(self._filled, blocks) if len(block)]
        if filled:
            self.last = [column[-1].as_py() for column in filled[-1].columns]
            self.spool.add(pa.Table.from_batches(filled).select(self._kept))

    def _filled(self, block: Any) -> Any:
        blank = _blank_rows(block)
        if blank.true_count:
            positions = np.from_dlpack(pc.indices_nonzero(blank)).astype(np.int64)
            self._empty.append(self.rows + self._empty_rows + positions)
            self._empty_rows += blank.true_count
            block = block.filter(pc.invert(blank))
        self.rows += len(block)
        limits.check_size(self._name, self.rows, limits.MOST_ROWS, "rows")
        limits.check_size(self._name, self._empty_rows, limits.MOST_EMPTY_ROWS, "empty rows")
        return block

    def _ragged(self, row: Any) -> str:
        position = row.number - 2
        blank = not row.text.replace(self._separator, "").replace('"', "").strip()
        if blank and len(self._blank_lines) < limits.MOST_EMPTY_ROWS:
            self._blank_lines.append(position)
            return "skip"
        self._fault = (
            f"{self._name}, row {self._first_row + position}: {shown(row.text)} has {row.actual_columns} "
            f"cells, and the header has {self._width}. Give every row all its cells, and put quotes around "
            f"a cell that contains {shown(self._separator)}."
        )
        return "error"


def _blank_rows(block: Any) -> Any:
    # No Python or NumPy value is handed to Arrow, which would import pandas to convert it.
    blank = None
    for position in range(block.num_columns):
        cells = block.column(position)
        mine = pc.or_kleene(cells.is_null(), pc.utf8_is_space(cells))
        blank = mine if blank is None else pc.and_(blank, mine)
        if not blank.true_count:
            break
    return blank
