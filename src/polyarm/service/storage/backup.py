"""Work on whole experiments, a page at a time: copying a store, and clearing out what was deleted."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from polyarm.core.errors import InputError, shown
from polyarm.service.storage.connection import Connection
from polyarm.service.storage.decisions import PAGE
from polyarm.service.storage.heads import all_heads
from polyarm.service.storage.schema import is_postgres, open_database

# The tables whose `number` is a decision's, and the experiment's other tables.
BY_DECISION = ("polyarm_decisions", "polyarm_aliases", "polyarm_rewards")
_OTHERS = ("polyarm_events", "polyarm_features", "polyarm_snapshots")


def back_up(database: Connection, destination: str | os.PathLike[str]) -> None:
    """Copy the store as of one moment, to a new file or an empty PostgreSQL database, while it serves."""
    address = os.fspath(destination)
    if is_postgres(address):
        _copy(database, address)
        return
    path = vacant(address)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        _copy(database, Path(folder, "backup"))
        Path(folder, "backup").rename(path)


def vacant(destination: str | os.PathLike[str]) -> Path:
    path = Path(destination).expanduser()
    if "://" in os.fspath(destination):
        raise InputError("A backup cannot go to that kind of address from here. Give a new file's path.")
    if path.exists() or not path.parent.is_dir():
        raise InputError(f"A backup needs a new file in a folder that exists, which {shown(str(path))} is not.")
    return path


def _copy(database: Connection, destination: str | Path) -> None:
    with closing(database.another()) as source, closing(open_database(destination)) as target:
        _copy_rows(source, target)
        # Closing would empty SQLite's journal into the file too, but would keep quiet about a full disk.
        target.scrub()


def _copy_rows(source: Connection, target: Connection) -> None:
    with source.transaction("{begin_reading}"), target.transaction():
        if target.run("SELECT name FROM polyarm_experiments UNION ALL SELECT name FROM polyarm_keys LIMIT 1"):
            raise InputError("The destination already holds experiments or keys. Give an empty database.")
        target.insert("polyarm_keys", source.run("SELECT * FROM polyarm_keys"))
        for head in all_heads(source):
            target.insert("polyarm_experiments", [(head.key, head.name, head.created, *head.progress())])
            for table in _OTHERS:
                target.insert(table, source.run(f"SELECT * FROM {table} WHERE experiment = ?", head.key))
            for table in BY_DECISION:
                statement = f"SELECT * FROM {table} WHERE experiment = ? AND number > ? AND number <= ?"
                for start in range(0, head.decided, PAGE):
                    target.insert(table, source.run(statement, head.key, start, start + PAGE))


def purge_page(database: Connection, key: int) -> bool:
    """Remove some rows of a deleted experiment, whose head has lost its name. True if more are left."""
    with database.transaction():
        statement = "UPDATE polyarm_experiments SET decided = decided - ? WHERE key = ? RETURNING decided"
        rows = database.run(statement, PAGE, key)
        left: int = rows[0][0] if rows else 0
        for table in BY_DECISION:
            database.run(f"DELETE FROM {table} WHERE experiment = ? AND number > ?", key, left)
        if left <= 0:
            for table in _OTHERS:
                database.run(f"DELETE FROM {table} WHERE experiment = ?", key)
            database.run("DELETE FROM polyarm_experiments WHERE key = ?", key)
    return left > 0
