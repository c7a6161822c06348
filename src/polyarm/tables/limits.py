"""How large a table may be. Past these sizes it is refused before memory runs out."""

from collections.abc import Iterator
from typing import IO, AnyStr

from polyarm.core.errors import InputError

MOST_ROWS = 100_000_000
MOST_EMPTY_ROWS = 2_000_000
MOST_COLUMNS = 10_000
MOST_ROW_BYTES = 2**20
MOST_TEXT_BYTES = 16 * 2**30
# Workbooks, JSON Lines and pipes are held whole while they are read.
MOST_HELD_BYTES = 2 * 2**30
MOST_SHEET_CELLS = 50_000_000
MOST_NESTING = 32


def check_size(name: str, size: int, most: int, unit: str) -> None:
    if size > most:
        raise InputError(f"{name} has more than {most:,} {unit}, which is the limit. Use a part of it.")


def pieces(file: IO[AnyStr], name: str, most: int) -> Iterator[AnyStr]:
    """The file from its start, in pieces. A small gzip file can unzip to any size, and a pipe may never end."""
    if file.seekable():
        file.seek(0)
    size = 0
    while piece := file.read(2**22):
        size += len(piece)
        check_size(name, size, most, "bytes")
        yield piece
