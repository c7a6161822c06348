"""CSV and its kin, read in blocks so that a long log never lies in memory as text."""

import contextlib
import csv
import io
import tempfile
from collections.abc import Generator, Iterable
from typing import IO, Any

import chardet
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv

from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError, shown
from polyarm.tables import limits
from polyarm.tables.feed import BLOCK_BYTES, feed
from polyarm.tables.layout import HEAD_ROWS, find_header, without_totals
from polyarm.tables.numbers import Notation
from polyarm.tables.spool import Spool
from polyarm.tables.table import Table, Wanted, choose_columns

_SAMPLE_BYTES = 2 * limits.MOST_ROW_BYTES
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ENCODINGS = (*_UNICODE, "cp1252", "cp1251", "cp932", "cp949", "gb18030")


def read_delimited(file: IO[bytes], name: str, columns: Wanted) -> Table:
    sample = file.read(_SAMPLE_BYTES)
    file.seek(0)
    encoding = _encoding(sample, name)
    lines = io.StringIO(sample.decode(encoding, "replace").removeprefix("\ufeff"), newline="").readlines()
    whole = len(sample) < _SAMPLE_BYTES
    limits.check_size(name, max(map(len, lines), default=0), limits.MOST_ROW_BYTES, "bytes in one row")
    separator = _separator(lines)
    head = _head(lines if whole else lines[:-1], separator, whole, name)
    header, names = find_header(head, name)
    wanted = set(choose_columns(columns, list(names.values()), name))
    names = {position: column for position, column in names.items() if column in wanted}
    width = len(head[header])
    untrimmed = csv.reader(lines[:HEAD_ROWS], delimiter=separator)
    blocks = _Blocks(name, header + 2, width, separator)
    with contextlib.ExitStack() as files:
        text: IO[str] = files.enter_context(io.TextIOWrapper(file, encoding, newline=""))
        rows = csv.reader(text, delimiter=separator, skipinitialspace=True)
        for _ in range(header):
            next(rows)
        if any(cell.startswith(' "') for row in untrimmed for cell in row):
            text = files.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline=""))
            _rewrite(rows, text, separator, name)
        spool = blocks.spool(text, list(names))
    cells = pl.Series([cell.strip() for row in head[header + 1 :] for cell in row[:100]], dtype=pl.String)
    table = Table(
        name,
        pl.LazyFrame(schema=dict.fromkeys(names.values(), pl.String)),
        tuple(names.values()),
        blocks.rows - blocks.empty_rows,
        header + 2,
        (np.concatenate(blocks.empty), np.array(blocks.blank_lines, np.int64)),
        Notation.of(cells, separator),
        spool,
    )
    return without_totals(table, blocks.last)


def _encoding(sample: bytes, name: str) -> str:
    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise InputError(
            f"{name} is not a table: it holds control characters or binary data. "
            "Expected CSV, TSV, Parquet, JSON Lines or xlsx."
        )
    if sample.isascii() and not found["encoding"].lower().startswith(("utf-16", "utf-32")):
        return "utf-8"
    # An accent or two fit any code page, and Windows-1252 is by far the most common.
    return found["encoding"] if found["confidence"] > 0.025 else "cp1252"


def _separator(lines: list[str]) -> str:
    sample = "\n".join(line.rstrip("\r\n") for line in lines[:40] if line.strip())[:20_000].replace("\0", "")
    if not any(separator in sample for separator in ";\t|"):
        return ","
    # These take longer to import than a small file takes to read.
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = [SimpleDialect(separator, '"', "") for separator in ",;\t|"]
    scores = ConsistencyDetector().compute_consistency_scores(sample, dialects)
    return max(scores, key=lambda dialect: scores[dialect].Q or 0.0).delimiter or ","


def _head(lines: list[str], separator: str, whole: bool, name: str) -> list[list[str]]:
    """The first rows. The whole sample is parsed strictly: an unclosed quote would swallow rows."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MOST_ROW_BYTES))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    head, count = [], 0
    try:
        for count, row in enumerate(reader, 1):
            if count <= HEAD_ROWS:
                head.append(row)
    except csv.Error:
        if whole or reader.line_num < len(lines):
            raise InputError(
                f"{name}, row {count + 1}: a cell starts with a quotation mark, but does not end with one. "
                'Put the whole cell in quotes, and write a quotation mark inside it as "".'
            ) from None
    return head


def _rewrite(rows: Iterable[list[str]], out: IO[str], separator: str, name: str) -> None:
    """Without the spaces that would hide an opening quote from Arrow."""
    writer, size = csv.writer(out, delimiter=separator), 0
    for row in rows:
        size += writer.writerow(row)
        limits.check_size(name, size, limits.MOST_HELD_BYTES, "bytes")
    out.seek(0)


class _Blocks:
    """One pass over the rows, which spools them and notes the empty ones."""

    def __init__(self, name: str, first_row: int, width: int, separator: str) -> None:
        self.name, self.first_row, self.width, self.separator = name, first_row, width, separator
        self.rows = self.empty_rows = self.bytes = 0
        self.empty: list[Ints] = [np.empty(0, np.int64)]
        self.blank_lines: list[int] = []
        self.last: list[object] = []
        self.fault = ""

    def spool(self, text: IO[str], positions: list[int]) -> Spool:
        try:
            with feed(text, self._ragged) as lent, contextlib.closing(self._each(lent)) as blocks:
                return Spool(block.select(positions) for block in blocks)
        except pa.ArrowInvalid as error:
            raise InputError(self.fault or f"{self.name} cannot be read as CSV: {error}") from None

    def _each(self, lent: list[Any]) -> Generator[Any, None, None]:
        for block in self._open(lent):
            yield self._filled(block if self.bytes else block[1:], block.nbytes)

    def _open(self, lent: list[Any]) -> Any:
        positions = [str(position) for position in range(self.width)]
        return pyarrow.csv.open_csv(
            lent.pop(0),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=BLOCK_BYTES, column_names=positions),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=lent.pop(),
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(positions, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )

    def _filled(self, block: Any, size: int) -> Any:
        # In Polars, since Arrow imports pandas to convert any Python or NumPy value.
        blank = pl.repeat(True, len(block), eager=True)
        for column in block.columns:
            if blank.any():
                blank &= pl.Series(column).str.strip_chars().fill_null("") == ""
        empty = blank.arg_true().to_numpy().astype(np.int64)
        self.empty.append(self.rows + empty)
        self.rows += len(block)
        self.empty_rows += len(empty)
        self.bytes += size
        limits.check_size(self.name, self.rows, limits.MOST_ROWS, "rows")
        limits.check_size(self.name, self.empty_rows, limits.MOST_EMPTY_ROWS, "empty rows")
        limits.check_size(self.name, self.bytes, limits.MOST_TEXT_BYTES, "bytes")
        if len(empty):
            block = block.filter((~blank).to_arrow())
        if len(block):
            self.last = [column[-1].as_py() for column in block.columns]
        return block

    def _ragged(self, row: Any) -> str:
        position = row.number - 2
        blank = not row.text.replace(self.separator, "").replace('"', "").strip()
        if blank and len(self.blank_lines) < limits.MOST_EMPTY_ROWS:
            self.blank_lines.append(position)
            return "skip"
        self.fault = (
            f"{self.name}, row {self.first_row + position}: {shown(row.text)} has {row.actual_columns} "
            f"cells, and the header has {self.width}. Give every row all its cells, and put quotes around "
            f"a cell that contains {shown(self.separator)}."
        )
        return "error"
