"""CSV and TSV, read by Arrow in blocks so that a long log never lies in memory as text.

Polars pads a short row in silence and loses its place at a stray quote. DuckDB refuses mixed line ends, and does not
say where it skipped an empty line.
"""

import contextlib
import csv
import io
import itertools
import os
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv

from polyarm.core.errors import InputError
from polyarm.tables import limits
from polyarm.tables.cells.numbers import Notation
from polyarm.tables.formats.dialect import Dialect
from polyarm.tables.formats.layout import HEAD_ROWS, find_header, without_totals
from polyarm.tables.formats.spool import Spool
from polyarm.tables.table import Table, Wanted, choose_columns

# Blocks of 1 MiB are stored together, so that even a wide table has many cells of a column at a time.
BATCH_BYTES = 16 * 2**20
# Arrow's threads outlast a refused read. One that frees a Python callback while Python exits aborts the process, so
# the options that hold the latest callbacks are kept here.
_recent_options: deque[Any] = deque(maxlen=64)


def read_delimited(text: io.TextIOWrapper, name: str, columns: Wanted, path: Path | None, zipped: bool) -> Table:
    """`path` is where the `text` can be opened again: None for a pipe."""
    dialect = Dialect(text, name)
    head = list(itertools.islice(dialect.rows(), HEAD_ROWS))
    header, names = find_header(head, name)
    wanted = set(choose_columns(columns, list(names.values()), name))
    kept = {column: position for position, column in names.items() if column in wanted}
    spool = Spool(name, names.values(), kept)
    width = len(head[header])
    dialect.check_rows(header, width, stop=dialect.quoted_lines)
    blank_lines = _read_rows(dialect, path, zipped, header, width, spool)
    # A cell of several lines is either meant, or the work of an unclosed quote, which Arrow lets pass.
    if spool.has_line_ends:
        dialect.check_rows(header, width)
    sample = pl.Series([cell for row in head[header + 1 :] for cell in row[:100]], dtype=pl.String)
    notation = Notation.of(sample, dialect.separator)
    gaps = (np.array(spool.empty_rows, np.int64), np.array(blank_lines, np.int64))
    table = Table(name, spool, tuple(kept), spool.rows, header + 2, gaps, notation)
    return without_totals(table, spool.last)


def _read_rows(dialect: Dialect, path: Path | None, zipped: bool, header: int, width: int, spool: Spool) -> list[int]:
    """Fill the spool, and return the positions of the blank lines that did not reach it."""
    separator = dialect.separator
    blank_lines: list[int] = []

    def skip_if_blank(ragged: Any) -> str:
        blank_lines.append(ragged.number - header - 2)
        blank = not ragged.text.replace(separator, "").replace('"', "").strip()
        return "skip" if blank and len(blank_lines) <= limits.MOST_EMPTY_ROWS else "error"

    positions = [str(position) for position in range(width)]
    # On several threads, Arrow cannot tell the number of a ragged row.
    reading = pyarrow.csv.ReadOptions(
        use_threads=False, block_size=limits.MOST_ROW_BYTES, column_names=positions, skip_rows_after_names=header
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=skip_if_blank
    )
    _recent_options.append(parsing)
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(positions, pa.string()), null_values=[""], strings_can_be_null=True
    )
    try:
        with _as_utf8(dialect, path, zipped) as stream, _unprinted_failures(skip_if_blank):
            _store(pyarrow.csv.open_csv(stream, reading, parsing, as_text), spool)
    except (pa.ArrowInvalid, OSError) as error:
        # Arrow reports damaged gzip as an OSError with no number. The strict pass then names the cause.
        if isinstance(error, OSError) and error.errno:
            raise
        limits.check_size(dialect.name, len(blank_lines), limits.MOST_EMPTY_ROWS, "empty rows")
        dialect.check_rows(header, width)
        raise InputError(f"{dialect.name} cannot be read as CSV: {error}") from None
    return blank_lines


@contextlib.contextmanager
def _unprinted_failures(handler: object) -> Iterator[None]:
    """Arrow decodes a ragged row before it calls the handler. If it cannot, it also prints a traceback."""
    report = sys.unraisablehook
    sys.unraisablehook = lambda failure: None if failure.object is handler else report(failure)
    try:
        yield
    finally:
        sys.unraisablehook = report


@contextlib.contextmanager
def _as_utf8(dialect: Dialect, path: Path | None, zipped: bool) -> Iterator[Any]:
    """The file, or a temporary copy if it is not UTF-8 or has spaces that would hide an opening quote from Arrow.

    Arrow gets no Python file, since its threads must not need Python after a refused read.
    """
    if path and dialect.text.encoding == "utf-8-sig" and not dialect.spaces_before_quotes:
        yield pa.input_stream(pa.OSFile(os.fsencode(path)), "gzip" if zipped else None)
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "copy.csv")
        with path.open("w", encoding="utf-8", newline="") as copy:
            if dialect.spaces_before_quotes:
                csv.writer(copy, delimiter=dialect.separator).writerows(dialect.rows())
            else:
                copy.writelines(limits.pieces(dialect.text, dialect.name, limits.MOST_TEXT_BYTES))
        yield pa.OSFile(os.fsencode(path))


def _store(blocks: Iterator[Any], spool: Spool) -> None:
    """Each batch is stored on a second thread while the next is read. The first row is the header."""
    batch = [next(blocks)[1:], *_next_batch(blocks)]
    with ThreadPoolExecutor(1) as thread:
        while batch:
            storing = thread.submit(spool.add, batch)
            batch = _next_batch(blocks)
            storing.result()


def _next_batch(blocks: Iterator[Any]) -> list[Any]:
    batch, size = [], 0
    while size < BATCH_BYTES and (block := next(blocks, None)) is not None:
        batch.append(block)
        size += block.get_total_buffer_size()
    return batch
