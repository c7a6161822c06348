"""Which rows of a log belong together: those of one user, and those of one slate."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polyarm.evaluation.log.log import Codes, Log
from polyarm.tables.table import Table, plain_name

Keys = NDArray[np.uint64]
# Slates are taken to be runs of rows if this share of the rows below the top continue the row before them.
MOST_IN_RUNS = 0.8
# Rows with the same context and offer are taken as one slate if that leaves at least this share of the slates apart.
LEAST_APART = 0.25
UNGROUPED = (
    "The order of the rows does not show which of them make one slate. If the rewards of a slate move together, "
    "the intervals are too narrow: name a column that they share, with slate= or --slate."
)


def with_units(log: Log, table: Table, unit: str | None, slate: str | None) -> Log:
    """A row with no unit goes with the rest of its slate, or is a unit of its own."""
    keys, notes = None, log.notes
    if slate is None and log.position is not None and "slate" in map(plain_name, table.columns):
        slate = "slate"
    if slate is not None:
        keys = _keys_of(table.text(slate, missing=True))
    elif log.position is not None:
        keys, sure = _find_slates(log, log.position)
        if not sure and unit is None:
            notes += (UNGROUPED,)
    if unit is not None:
        keys = _keys_of(table.text(unit, missing=True), keys)
    return replace(log, unit=None if keys is None else _numbered(keys), notes=notes)


def _keys_of(cells: pl.Series, otherwise: Keys | None = None) -> Keys:
    """A number for each distinct value. An empty cell gets its number from `otherwise`, or one of its own."""
    empty = cells.is_null().to_numpy()
    # Hashes are sorted in far less memory than text. A collision would only merge two units.
    keys = cells.hash().to_numpy(writable=True)
    keys[empty] = np.flatnonzero(empty) if otherwise is None else otherwise[empty]
    return keys


def _numbered(keys: Keys) -> Codes | None:
    """In order of first appearance, or None if no two are alike."""
    # np.unique could number them, but takes nearly three times the memory of the steps below.
    order = np.argsort(keys, kind="stable").astype(np.int32)
    keys = keys[order]
    starts = np.r_[True, keys[1:] != keys[:-1]]
    del keys
    if starts.all():
        return None
    first = np.zeros(len(order), bool)
    first[order[starts]] = True
    number = np.cumsum(first, dtype=np.int32) - 1
    unit = np.empty(len(order), np.int32)
    unit[order] = number[order[starts]][np.cumsum(starts, dtype=np.int32) - 1]
    return unit


def _find_slates(log: Log, position: Codes) -> tuple[Keys, bool]:
    """Each row's slate, in a log that does not name them, and whether the log bears that out.

    A slate is a run of rows whose positions rise, or fall. In a shuffled log, it is rows with one context and offer.
    """
    scene = np.zeros(len(log), np.uint64) if log.context is None else log.context.hash_rows().to_numpy()
    if log.offers is not None:
        scene = scene + log.offers.of_row.astype(np.uint64)
    slates, step, same = int(np.bincount(position).max()), np.diff(position), scene[1:] == scene[:-1]
    way = 1 if np.sum(step > 0) + np.sum(same & (step > 0)) >= np.sum(step < 0) + np.sum(same & (step < 0)) else -1
    runs = np.cumsum(np.r_[True, way * step <= 0]).astype(np.uint64)
    needed = MOST_IN_RUNS * (len(log) - slates)
    if np.sum(same & (step == way)) < needed and LEAST_APART * slates <= len(np.unique(scene)) <= len(log) - needed:
        return scene, True
    return runs, bool(np.sum(step == way) >= needed)
