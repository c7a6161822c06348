"""How a file of delimited text is written, as far as its start shows."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import chardet

from polyarm.core.errors import InputError
from polyarm.tables import limits
from polyarm.tables.formats.layout import HEAD_ROWS

SAMPLE_BYTES = 2 * limits.MOST_ROW_BYTES
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Without ASCII among them, chardet would load its language models for the plainest file.
_ENCODINGS = ("ascii", *_UNICODE, "cp1252", "cp1251", "cp932", "cp949", "gb18030")


@dataclass(frozen=True)
class Dialect:
    name: str
    encoding: str
    separator: str
    lines: list[str]
    """The first lines; all of them, if `whole`."""
    whole: bool
    quoted: bool

    @classmethod
    def of(cls, sample: bytes, name: str) -> "Dialect":
        encoding, whole = _encoding(sample, name), len(sample) < SAMPLE_BYTES
        text = sample.decode(encoding, "replace").removeprefix("\ufeff")
        lines = io.StringIO(text, newline="").readlines()
        limits.check_size(name, max(map(len, lines), default=0), limits.MOST_ROW_BYTES, "bytes in one row")
        return cls(name, encoding, _separator(lines), lines if whole else lines[:-1], whole, '"' in text)

    def head(self) -> tuple[list[list[str]], list[int]]:
        """The first rows, and the line that each starts on. The quotes of all the lines are checked."""
        rows = self.rows(self.lines, self.whole)
        head = list(itertools.islice(rows, HEAD_ROWS))
        if self.quoted:
            for _ in rows:
                pass
        return [row for row, _ in head], [line for _, line in head]

    def rows(self, lines: Iterable[str], whole: bool = True) -> Iterator[tuple[list[str], int]]:
        """Each row, with its first line. Unlike Arrow, this refuses an unclosed quote, which would swallow rows."""
        csv.field_size_limit(max(csv.field_size_limit(), limits.MOST_ROW_BYTES))
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        count = line = 0
        try:
            for row in reader:
                yield row, line
                count, line = count + 1, reader.line_num
        except csv.Error:
            if whole or reader.line_num < len(self.lines):
                raise InputError(
                    f"{self.name}, row {count + 1}: a cell starts with a quotation mark, but does not end with one. "
                    'Put the whole cell in quotes, and write a quotation mark inside it as "".'
                ) from None

    def has_spaces_before_quotes(self) -> bool:
        if not self.quoted or ' "' not in "".join(self.lines):
            return False
        rows = csv.reader(self.lines, delimiter=self.separator)
        return any(cell.lstrip(" ")[:1] == '"' != cell[0] for row in rows for cell in row)


def _encoding(sample: bytes, name: str) -> str:
    found = chardet.detect(sample, max_bytes=SAMPLE_BYTES, include_encodings=_ENCODINGS)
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
