"""How large a table may be. Past these sizes it is refused before memory runs out."""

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
