"""Where the table is in a sheet made for people: below any title, and above any row of totals."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from polyarm.core.errors import InputError, shown
from polyarm.tables.export import unescape
from polyarm.tables.limits import MOST_COLUMNS, check_size
from polyarm.tables.table import Table

# Enough for a long preamble, and as many rows of data below it.
HEAD_ROWS = 200
TOTAL = re.compile(r"(?i)(grand )?(totals?|totale|totaal|sum|summe|gesamt|итого|合计|合計)(:.*)?")
_NUMBER = re.compile(r"[-+]?[\d.,]+")


def find_header(head: Sequence[Sequence[str]], name: str) -> tuple[int, dict[int, str]]:
    """The header's position among a sheet's first rows, and the names of the columns by position."""
    check_size(name, max(map(len, head), default=0), MOST_COLUMNS, "columns")
    rows = [at for at, row in enumerate(head) if any(map(str.strip, row))]
    if not rows:
        raise InputError(f"{name} is empty. Expected a row of column names, and rows of data below it.")
    # The lower half is taken to be data. The header is the first row to name the columns that the data uses.
    body = rows[len(rows) // 2 :]
    uses = Counter(itertools.chain.from_iterable(_filled(head[at]) for at in body))
    used = {column for column, count in uses.items() if 2 * count > len(body)}
    header = rows[0]
    for at, below in zip(rows, rows[1:] + rows[-1:], strict=True):
        filled = set(_filled(head[at]))
        # A column of row numbers often has no name.
        complete = filled >= used - {0} and not head[at][0].strip().endswith(":")
        above_data = any(_NUMBER.fullmatch(cell.strip()) for cell in head[below])
        if complete or (2 * len(filled & used) > len(used) and above_data):
            header = at
            break
    return header, _names(head[header], [head[at] for at in rows if at > header], name)


def _filled(row: Sequence[str]) -> Iterator[int]:
    return itertools.compress(itertools.count(), map(str.strip, row))


def _names(header: Sequence[str], body: list[Sequence[str]], table: str) -> dict[int, str]:
    names = {}
    for position, name in enumerate(unescape(pl.Series([cell.strip() for cell in header]))):
        if not name:
            cells = [row[position].strip() for row in body if position < len(row)]
            if not any(cells) or (position == 0 and all(map(str.isdigit, cells))):
                continue
        names[position] = name or f"column {position + 1}"
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise InputError(f"{table} has {count} columns named {shown(name)}. Give each its own name.")
    return names


def without_totals(table: Table, last: Sequence[object]) -> Table:
    """The table less its `last` row, if that is labelled as a total and holds some column's sum."""
    if len(table) < 2 or not any(TOTAL.fullmatch(str(cell).strip()) for cell in last):
        return table
    for column in table.columns:
        try:
            values = table.numbers(column, missing=True, counts=True)
        except InputError:
            continue
        if values[-1] and np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-9):
            return table.take(np.arange(len(table) - 1))
    return table
