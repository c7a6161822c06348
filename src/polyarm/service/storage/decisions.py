"""Reading the log of decisions.

Look-ups by id or unit say `experiment + 0`, which hides that column from the planner. With no statistics on a
new experiment, it would otherwise think it as cheap to read through all of the experiment's rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from polyarm.service.storage.connection import Connection, Row

PAGE = 5_000


@dataclass(slots=True)
class Logged:
    """As much of a decision as a retry or a reward needs."""

    number: int
    id: str
    time: int
    arm: int
    propensity: float
    reward: float | None = None


def by_id(database: Connection, key: int, ids: list[str]) -> dict[str, Logged]:
    if not ids:
        return {}
    rows = database.run(
        """SELECT id, number, id, time, arm, propensity, reward FROM polyarm_decisions
        WHERE id IN ? AND experiment + 0 = ?""",
        ids,
        key,
    )
    if others := list(set(ids).difference(row[0] for row in rows)):
        rows += database.run(
            """SELECT a.id, d.number, d.id, d.time, d.arm, d.propensity, d.reward
            FROM polyarm_aliases a CROSS JOIN polyarm_decisions d
            WHERE a.id IN ? AND a.experiment + 0 = ? AND d.experiment = a.experiment AND d.number = a.number""",
            others,
            key,
        )
    return {row[0]: Logged(*row[1:]) for row in rows}


def by_unit(database: Connection, key: int, units: list[str]) -> dict[str, list[Logged]]:
    """Each unit's decisions, oldest first. It has several only if an arm of its own became unavailable."""
    found: dict[str, list[Logged]] = {}
    if units:
        rows = database.run(
            """SELECT number, id, time, arm, propensity, unit FROM polyarm_decisions
            WHERE unit IN ? AND unit IS NOT NULL AND experiment + 0 = ?""",
            units,
            key,
        )
        for row in sorted(rows):
            found.setdefault(row[5], []).append(Logged(*row[:5]))
    return found


def pages(database: Connection, key: int, columns: str, after: int, until: int) -> Iterator[list[Row]]:
    """The decisions numbered in (after, until], a few thousand at a time."""
    statement = (
        f"SELECT {columns} FROM polyarm_decisions WHERE experiment = ? AND number > ? AND number <= ? ORDER BY number"
    )
    for start in range(after, until, PAGE):
        if rows := database.run(statement, key, start, min(start + PAGE, until)):
            yield rows
