"""CSV and its kin, read in blocks so that a long log never lies in memory as text."""

import codecs
import csv
import io
import itertools
from collections.abc import Iterator
from typing import IO

import polars as pl

from polyarm.tables import limits
from polyarm.tables.cells.numbers import Notation
from polyarm.tables.formats.blocks import Blocks, SplitError
from polyarm.tables.formats.dialect import SAMPLE_BYTES, Dialect
from polyarm.tables.formats.feed import PIECE_BYTES
from polyarm.tables.formats.layout import find_header, without_totals
from polyarm.tables.table import Table, Wanted, choose_columns


def read_delimited(file: IO[bytes], name: str, columns: Wanted) -> Table:
    dialect = Dialect.of(file.read(SAMPLE_BYTES), name)
    head, starts = dialect.head()
    header, names = find_header(head, name)
    wanted = set(choose_columns(columns, list(names.values()), name))
    names = {position: column for position, column in names.items() if column in wanted}
    blocks = Blocks(name, header + 2, len(head[header]), dialect.separator, names)
    if dialect.has_spaces_before_quotes():
        blocks.read(_rewritten(file, dialect, header))
    else:
        try:
            blocks.read(_decoded(file, dialect, sum(map(len, dialect.lines[: starts[header]]))))
        except SplitError:
            _check_rows(file, dialect)
            raise
        # A row of several lines is either meant, or the work of an unclosed quote.
        if blocks.joined_lines and not dialect.whole:
            _check_rows(file, dialect)
    cells = pl.Series([cell for row in head[header + 1 :] for cell in row[:100]], dtype=pl.String)
    notation = Notation.of(cells, dialect.separator)
    table = Table(name, blocks.spool, tuple(names.values()), blocks.rows, header + 2, blocks.gaps, notation)
    return without_totals(table, blocks.last)


def _decoded(file: IO[bytes], dialect: Dialect, skipped: int) -> Iterator[str]:
    """The text in pieces, from the character `skipped`."""
    file.seek(0)
    pieces = codecs.iterdecode(iter(lambda: file.read(PIECE_BYTES), b""), dialect.encoding)
    for number, piece in enumerate(pieces):
        text = piece if number else piece.removeprefix("\ufeff")
        yield text[skipped:]
        skipped = max(skipped - len(text), 0)


def _lines(file: IO[bytes], dialect: Dialect) -> Iterator[str]:
    file.seek(0)
    with io.TextIOWrapper(file, dialect.encoding, newline="") as text:
        while line := text.readline(limits.MOST_ROW_BYTES + 1):
            limits.check_size(dialect.name, len(line), limits.MOST_ROW_BYTES, "bytes in one row")
            yield line


def _check_rows(file: IO[bytes], dialect: Dialect) -> None:
    for _ in dialect.rows(_lines(file, dialect)):
        pass


def _rewritten(file: IO[bytes], dialect: Dialect, header: int) -> Iterator[str]:
    """The text in pieces, from the row `header`, without the spaces that would hide an opening quote from Arrow."""
    piece = io.StringIO()
    for row, _ in itertools.islice(dialect.rows(_lines(file, dialect)), header, None):
        csv.writer(piece, delimiter=dialect.separator).writerow(row)
        if piece.tell() >= PIECE_BYTES:
            yield piece.getvalue()
            piece = io.StringIO()
    yield piece.getvalue()
