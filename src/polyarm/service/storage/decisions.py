"""Reading the log of decisions.

Look-ups by id or unit say `experiment + 0`, which hides that column from the planner. With no statistics on a
new experiment, it would otherwise think it as cheap to read through all of the experiment's rows.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields

from polyarm.service.storage.connection import Connection, Row

PAGE = 5_000
# Pairs of an experiment's key and an id or a unit.
Wanted = set[tuple[int, str]]


@dataclass(slots=True)
class LoggedDecision:
    """As much of a decision as a retry or a reward needs."""

    number: int
    id: str
    time: int
    arm: int
    propensity: float
    reward: float | None = None
    item: str | None = None
    slate: str | None = None
    position: int | None = None
    positions: int | None = None


_LOGGED = ", ".join(f"d.{each.name}" for each in fields(LoggedDecision))
_BY_ID = (
    f"SELECT experiment, id, {_LOGGED} FROM polyarm_decisions d WHERE experiment + 0 IN ? AND id IN ?",
    f"""SELECT a.experiment, a.id, {_LOGGED} FROM polyarm_aliases a CROSS JOIN polyarm_decisions d
    WHERE a.experiment + 0 IN ? AND a.id IN ? AND d.experiment = a.experiment AND d.number = a.number""",
)


def by_id(database: Connection, wanted: Wanted) -> defaultdict[int, dict[str, LoggedDecision]]:
    """The decisions with these ids, by experiment and id. A slate's id finds its top."""
    found: defaultdict[int, dict[str, LoggedDecision]] = defaultdict(dict)
    for statement in _BY_ID:
        for key, name, *row in _look_up(database, statement, wanted):
            found[key][name] = LoggedDecision(*row)
        wanted = {(key, name) for key, name in wanted if name not in found[key]}
    return found


def by_request(database: Connection, wanted: Wanted) -> defaultdict[int, dict[str, list[LoggedDecision]]]:
    """The same, with all the positions of a slate."""
    found: defaultdict[int, dict[str, list[LoggedDecision]]] = defaultdict(dict)
    for key, tops in by_id(database, wanted).items() if wanted else ():
        for name, top in tops.items():
            last = top.number + (top.positions or 1) - 1 if top.slate == name else top.number
            below = pages(database, key, _LOGGED, top.number, last)
            found[key][name] = [top, *(LoggedDecision(*row) for rows in below for row in rows)]
    return found


def by_unit(
    database: Connection, wanted: Wanted, slates: bool = True
) -> defaultdict[int, dict[str, list[LoggedDecision]]]:
    """Each unit's decisions, oldest first; with those of its `slates`, or without."""
    statement = """SELECT experiment, unit, number, id, time, arm, propensity FROM polyarm_decisions
        WHERE experiment + 0 IN ? AND unit IN ? AND unit IS NOT NULL"""
    statement += "" if slates else " AND slate IS NULL"
    found: defaultdict[int, dict[str, list[LoggedDecision]]] = defaultdict(dict)
    for key, unit, *row in sorted(_look_up(database, statement, wanted)):
        found[key].setdefault(unit, []).append(LoggedDecision(*row))
    return found


def _look_up(database: Connection, statement: str, wanted: Wanted) -> list[Row]:
    """One statement serves all the experiments in a commit."""
    if not wanted:
        return []
    rows = database.run(statement, list({key for key, _ in wanted}), list({text for _, text in wanted}))
    return [row for row in rows if row[:2] in wanted]


def has_slates(database: Connection, key: int, until: int) -> bool:
    statement = "SELECT 1 FROM polyarm_decisions WHERE experiment = ? AND number <= ? AND position = 1 LIMIT 1"
    return bool(database.run(statement, key, until))


def pages(database: Connection, key: int, columns: str, after: int, until: int) -> Iterator[list[Row]]:
    """The decisions numbered in (after, until], a few thousand at a time."""
    statement = (
        f"SELECT {columns} FROM polyarm_decisions d WHERE experiment = ? AND number > ? AND number <= ? ORDER BY number"
    )
    for start in range(after, until, PAGE):
        if rows := database.run(statement, key, start, min(start + PAGE, until)):
            yield rows
