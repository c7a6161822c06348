"""How a CSV file separates and quotes its cells, and the guard that names a malformed row.

Python's `csv` is strict where Arrow is lenient, but several times slower. So it reads the top of a file, and the
rest only when Arrow's reading is in doubt.
"""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterator

from polyarm.core.errors import InputError, shown
from polyarm.tables import limits
from polyarm.tables.formats.layout import HEAD_ROWS
from polyarm.tables.formats.text import SAMPLE_BYTES


class Dialect:
    def __init__(self, text: io.TextIOWrapper, name: str) -> None:
        self.text, self.name = text, name
        csv.field_size_limit(max(csv.field_size_limit(), 2 * SAMPLE_BYTES))
        top = list(self._lines(SAMPLE_BYTES))
        # Of equals the first wins: a comma or a bar is the likelier to be part of a cell.
        scores = {separator: _regularity(top[:HEAD_ROWS], separator) for separator in "\t;,|"}
        self.separator = max(scores, key=scores.__getitem__) if any(scores.values()) else ","
        self.quoted_lines = len(top) if any('"' in line for line in top) else 0
        """How many lines were looked at, if any of them has a quotation mark."""
        cells = itertools.chain.from_iterable(csv.reader(top[: self.quoted_lines], delimiter=self.separator))
        self.spaces_before_quotes = any(cell[:1] == " " and cell.lstrip(" ")[:1] == '"' for cell in cells)

    def rows(self) -> Iterator[list[str]]:
        count = 0
        try:
            for row in csv.reader(self._lines(), delimiter=self.separator, skipinitialspace=True, strict=True):
                yield row
                count += 1
        except csv.Error:
            raise InputError(
                f"{self.name}, row {count + 1}: a cell starts with a quotation mark, but does not end with one. "
                'Put the whole cell in quotes, and write a quotation mark inside it as "".'
            ) from None

    def check_rows(self, header: int, width: int, stop: int | None = None) -> None:
        """Refuse the first row below the `header` that has an unclosed quote, or the wrong number of cells."""
        for number, row in itertools.islice(enumerate(self.rows(), 1), header, stop):
            if len(row) != width and any(map(str.strip, row)):
                raise InputError(
                    f"{self.name}, row {number}: {shown(self.separator.join(row))} has {len(row)} cells, and the "
                    f"header has {width}. Give every row all its cells, and put quotes around a cell that "
                    f"contains {shown(self.separator)}."
                )

    def _lines(self, enough: float = float("inf")) -> Iterator[str]:
        self.text.seek(0)
        size = 0
        while size < enough and (line := self.text.readline(limits.MOST_ROW_BYTES + 1)):
            limits.check_size(self.name, len(line), limits.MOST_ROW_BYTES, "bytes in one row")
            limits.check_size(self.name, size, limits.MOST_TEXT_BYTES, "bytes")
            yield line if size else line.removeprefix("\ufeff")
            size += len(line)


def _regularity(lines: list[str], separator: str) -> tuple[int, ...]:
    """The most rows that the separator splits into the same number of cells, and that number.

    The count starts again after a row that it does not split, since it must split the header too.
    """
    rows = csv.reader(filter(str.strip, lines), delimiter=separator, skipinitialspace=True)
    stretches = [Counter(widths) for split, widths in itertools.groupby(map(len, rows), lambda n: n > 1) if split]
    return max(((count, width) for widths in stretches for width, count in widths.items()), default=())
