"""Reading each row's eligible arms."""

import json
import re

import numpy as np
import polars as pl

from polyarm.core.errors import InputError, shown
from polyarm.evaluation.log.log import Codes, Eligibility, arm_text
from polyarm.tables.limits import check_size
from polyarm.tables.table import Table

MOST_CELLS = 500_000_000


def read_eligibility(table: Table, column: str, arms: dict[str, int], arm: Codes) -> Eligibility | None:
    """The sets in a column whose empty cells mean every arm. Arms that only it names are added to `arms`."""
    cells = table.text(column, missing=True)
    distinct = cells.drop_nulls().unique(maintain_order=True)
    if distinct.is_empty():
        return None
    of_row = cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(len(distinct)).to_numpy()

    sets = np.zeros((len(distinct) + 1, 0), bool)
    for index, text in enumerate(distinct):
        names = _names(text, arms)
        if names is None:
            raise InputError(
                f"{table.where(int(np.argmax(of_row == index)))}: column {shown(column)} has {shown(text)}. "
                'Expected a list of arms, such as ["a", "b"] or a|b, or nothing for all of them.'
            )
        members = [arms.setdefault(name, len(arms)) for name in names]
        if len(arms) > sets.shape[1]:
            check_size(table.name, len(sets) * len(arms), MOST_CELLS, "distinct eligible sets times arms")
            sets = np.pad(sets, ((0, 0), (0, max(len(arms) - sets.shape[1], sets.shape[1] // 4))))
        sets[index, members] = True
    sets = sets[:, : len(arms)]
    sets[-1] = True

    allowed = sets[of_row, arm]
    if not allowed.all():
        row = int(allowed.argmin())
        raise InputError(
            f"{table.where(row)}: the arm {shown(list(arms)[arm[row]])} is not among the eligible ones, "
            f"{shown(cells[row])}. Expected each row's arm to be one that it could be given."
        )
    return Eligibility(sets, of_row)


def _names(text: str, arms: dict[str, int]) -> list[str] | None:
    if not text.startswith("["):
        return [text] if text in arms else [name.strip() for name in re.split("[|;,]", text) if name.strip()]
    try:
        names = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return list(map(arm_text, names)) if all(type(name) in (str, int, float) for name in names) else None
