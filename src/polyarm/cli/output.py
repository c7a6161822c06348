"""Results go to standard output, and remarks to standard error. Users' text stays text in both."""

import json
import math
import re
import sys
import warnings
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from polyarm.tables.counts import Counts

# A terminal obeys these, and does not show them.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def show(frame: "pl.DataFrame", as_json: bool, percent: Collection[str] = ()) -> None:
    """Print a table. For people, numbers are rounded, and the columns in `percent` are percentages."""
    if as_json:
        print(json.dumps(json.loads(frame.write_json())))
        return
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    columns = [_cells(column, frame, column.name in percent) for column in frame]
    least = 0
    for column, cells in zip(frame, columns, strict=True):
        numeric = column.dtype.is_numeric()
        heading = Text(_visible(column.name))
        table.add_column(heading, justify="right" if numeric else "left", no_wrap=numeric, overflow="fold")
        width = max(map(cell_len, [column.name, *cells]))
        least += 2 + (width if numeric else min(width, 12))
    for row in zip(*columns, strict=True):
        table.add_row(*map(Text, row))
    console = Console()
    # Text folds to fit a terminal, but no number is ever cut, and a pipe gets each row on one line.
    console.width = max(console.width, least) if console.is_terminal else 100_000
    console.print(table)


def note(text: str) -> None:
    print(_visible(text), file=sys.stderr, flush=True)


def note_sums(counts: "Counts") -> None:
    if counts.rows > len(counts.arms):
        note(f"Rows with the same arm were summed: {counts.rows:,} rows gave {len(counts.arms):,} arms.")


def note_lookalikes(arms: Iterable[object]) -> None:
    from polyarm.tables.table import lookalikes

    if remark := lookalikes(arms):
        note(remark)


def save(figure: "Figure", path: Path) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        figure.savefig(path)
    lacking = any("missing from font" in str(warning.message) for warning in caught)
    note(f"Drew {path}" + (". The font lacks some characters; an SVG viewer may have them." * lacking))


def _cells(column: "pl.Series", frame: "pl.DataFrame", percent: bool) -> list[str]:
    if not column.dtype.is_numeric():
        return ["" if value is None else _visible(str(value)) for value in column]
    # An estimate and its interval share their decimals: enough for about three digits of the largest value.
    stem = re.sub("_(low|high)$", "", column.name)
    kin = [frame[name] for name in (stem, f"{stem}_low", f"{stem}_high") if name in frame.columns]
    values = [value for each in kin if each.dtype.is_numeric() for value in each if value]
    largest = max((abs(value) for value in values if math.isfinite(value)), default=1.0)
    decimals = max(0, 2 - math.floor(math.log10(largest * (100 if percent else 1))))
    if percent:
        spelling = f"z.{max(decimals, 1)}%"
    elif all(value % 1 == 0 for value in values):
        spelling = "z,.0f"
    else:
        spelling = f"z,.{decimals + 1}f" if decimals < 9 else ".3g"
    return ["" if value is None else format(value, spelling) for value in column]


def _visible(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
