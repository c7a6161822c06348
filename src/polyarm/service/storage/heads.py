"""An experiment's head: the one row that says how far its log has got, and whose lock orders its writers."""

from dataclasses import dataclass

from polyarm.core.errors import shown
from polyarm.service.errors import NotFoundError
from polyarm.service.messages.fields import is_name
from polyarm.service.storage.connection import Connection, Row

# As a head's `due`: some decisions can settle at once.
NOW = 0


@dataclass(slots=True)
class Head:
    key: int
    name: str
    created: int
    # The numbers of the last event, of the last decision, and of the last decision with none open before it.
    events: int = 0
    decided: int = 0
    settled: int = 0
    # When the first unsettled decision may next be able to settle.
    due: int | None = None
    # `decided + settled` at the last snapshot.
    saved: int = 0
    features: int = 0

    def is_due(self, by: int) -> bool:
        return self.due is not None and self.due <= by

    def progress(self) -> Row:
        return self.events, self.decided, self.settled, self.due, self.saved, self.features


def not_found(name: object) -> NotFoundError:
    return NotFoundError(f"There is no experiment named {shown(name)}. Create it first, or check the name.")


def checked_name(name: str) -> str:
    """The name, if an experiment could have it. Other text is kept out of queries, addresses and headers."""
    if not is_name(name):
        raise not_found(name)
    return name


def read_head(database: Connection, name: str) -> Head:
    rows = database.run("SELECT * FROM polyarm_experiments WHERE name = ?", name)
    if not rows:
        raise not_found(name)
    return Head(*rows[0])


def all_heads(database: Connection) -> list[Head]:
    rows = database.run("SELECT * FROM polyarm_experiments WHERE name IS NOT NULL")
    return sorted((Head(*row) for row in rows), key=lambda head: head.name)


def names_due(database: Connection, by: int) -> list[str]:
    """The experiments with decisions that could settle by then."""
    statement = "SELECT name FROM polyarm_experiments WHERE due <= ? AND name IS NOT NULL"
    return [name for (name,) in database.run(statement, by)]


def lock_heads(database: Connection, names: list[str]) -> dict[str, Head]:
    """Every replica locks in the order of the keys, so that none can deadlock with another."""
    rows = database.run("SELECT * FROM polyarm_experiments WHERE name IN ? ORDER BY key {for_update}", names)
    return {row[1]: Head(*row) for row in rows}


def write_heads(database: Connection, heads: list[Head]) -> None:
    database.run_many(
        "UPDATE polyarm_experiments SET events = ?, decided = ?, settled = ?, due = ?, saved = ?, features = ?"
        " WHERE key = ?",
        [(*head.progress(), head.key) for head in heads],
    )
