"""A table of trials and successes for each arm, as analytics tools export it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, listed, shown
from polyarm.tables.cells.kinds import normalized
from polyarm.tables.formats.layout import TOTAL
from polyarm.tables.reader import read_table
from polyarm.tables.table import Table, plain_name

_USUAL_NAMES = {
    "arm": "arm variant variation variantname headline treatment group option action creative ad name title",
    "trials": "trials impressions views visitors visits users sessions sent sends pulls shown exposures n",
    "successes": "successes clicks conversions purchases orders signups opens wins rewards",
}
_LARGEST_COUNT = 1e11


@dataclass(frozen=True, eq=False)
class Counts:
    arms: tuple[str, ...]
    trials: Floats
    successes: Floats
    rows: int
    """How many rows were read: more than there are arms, if some were summed."""


def read_counts(
    source: object,
    arm: str | None = None,
    trials: str | None = None,
    successes: str | None = None,
    encoding: str | None = None,
) -> Counts:
    """Each arm's totals, in order of first appearance. Columns that are not named go by their usual names.

    >>> counts = read_counts({"variant": ["a", "b", "a"], "views": [10, 20, 30], "clicks": [1, 2, 3]})
    >>> counts.arms, counts.trials.tolist(), counts.rows
    (('a', 'b'), [40.0, 20.0], 3)
    """
    table = read_table(source, encoding=encoding)
    arm, trials, successes = _columns(table, {"arm": arm, "trials": trials, "successes": successes})
    names = normalized(table.text(arm))
    tried, won = table.numbers(trials, counts=True), table.numbers(successes, counts=True)
    # Attribution models share one conversion among several arms, so successes need not be whole.
    for wrong, expected in [
        ((tried < 0) | (won < 0), "no negative count"),
        ((tried % 1 != 0) | (tried > _LARGEST_COUNT), f"a whole number of trials, up to {_LARGEST_COUNT:g}"),
        (won > tried, "no more successes than trials"),
    ]:
        if wrong.any():
            row = int(wrong.argmax())
            raise InputError(
                f"{table.where(row)}: {shown(trials)} is {tried[row]:.15g} and {shown(successes)} is "
                f"{won[row]:.15g}. Expected {expected}."
            )
    _check_totals(table, names, tried)
    frame = pl.DataFrame({"arm": names, "trials": tried, "successes": won})
    sums = frame.group_by("arm", maintain_order=True).sum()
    return Counts(tuple(sums["arm"]), np.array(sums["trials"]), np.array(sums["successes"]), len(table))


def _columns(table: Table, given: dict[str, str | None]) -> list[str]:
    found = {role: table.find(name) for role, name in given.items() if name is not None}
    for role in ("trials", "successes", "arm"):
        if role in found:
            continue
        free = [column for column in table.columns if column not in found.values()]
        usual = [column for column in free if plain_name(column) in _USUAL_NAMES[role].split()]
        exact = [column for column in usual if plain_name(column) == role]
        candidates = exact or usual
        if role == "arm" and not candidates and len(free) == 1 and _holds_text(table, free[0]):
            candidates = free
        if len(candidates) != 1:
            raise InputError(
                f"{table.name}: cannot tell which column holds the {role}, among "
                f"{listed(candidates or table.columns, 30)}. Name it with --{role} (in Python, {role}=)."
            )
        found[role] = candidates[0]
    if len(set(found.values())) < len(found):
        raise InputError(f"The arm, trials and successes need a column each, but got {found}.")
    return [found[role] for role in given]


def _holds_text(table: Table, column: str) -> bool:
    """A column of days or rates is not taken for the arms, even if no other is left."""
    return table.features([column]).dtypes[0] == pl.Categorical


def _check_totals(table: Table, names: pl.Series, trials: Floats) -> None:
    """A total that the reader did not recognise would otherwise compete as an arm."""
    for name in names.unique(maintain_order=True):
        if TOTAL.fullmatch(name) and len(names) > 2:
            mine = (names == name).to_numpy()
            if trials[mine].sum() >= trials[~mine].sum() > 0:
                raise InputError(
                    f"{table.where(int(mine.argmax()))}: {shown(name)} looks like a total of the other "
                    "rows. Delete the row, or rename it if it is an arm."
                )
