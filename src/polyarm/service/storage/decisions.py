"""Reading the log of decisions.

Look-ups by id or unit say `experiment + 0`, which hides that column from the planner. With no statistics on a
new experiment, it would otherwise think it as cheap to read through all of the experiment's rows.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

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


def by_id(database: Connection, wanted: Wanted) -> defaultdict[int, dict[str, LoggedDecision]]:
    """The decisions with these ids, by experiment and id."""
    found: defaultdict[int, dict[str, LoggedDecision]] = defaultdict(dict)
    for statement in (
        """SELECT experiment, id, number, id, time, arm, propensity, reward FROM polyarm_decisions
        WHERE experiment + 0 IN ? AND id IN ?""",
        """SELECT a.experiment, a.id, d.number, d.id, d.time, d.arm, d.propensity, d.reward
        FROM polyarm_aliases a CROSS JOIN polyarm_decisions d
        WHERE a.experiment + 0 IN ? AND a.id IN ? AND d.experiment = a.experiment AND d.number = a.number""",
    ):
        for key, name, *row in _look_up(database, statement, wanted):
            found[key][name] = LoggedDecision(*row)
        wanted = {(key, name) for key, name in wanted if name not in found[key]}
    return found


def by_unit(database: Connection, wanted: Wanted) -> defaultdict[int, dict[str, list[LoggedDecision]]]:
    """Each unit's decisions, oldest first. It has several only if an arm of its own became unavailable."""
    statement = """SELECT experiment, unit, number, id, time, arm, propensity FROM polyarm_decisions
        WHERE experiment + 0 IN ? AND unit IN ? AND unit IS NOT NULL"""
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


def pages(database: Connection, key: int, columns: str, after: int, until: int) -> Iterator[list[Row]]:
    """The decisions numbered in (after, until], a few thousand at a time."""
    statement = (
        f"SELECT {columns} FROM polyarm_decisions WHERE experiment = ? AND number > ? AND number <= ? ORDER BY number"
    )
    for start in range(after, until, PAGE):
        if rows := database.run(statement, key, start, min(start + PAGE, until)):
            yield rows
