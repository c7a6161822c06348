"""Copying a store as of one moment, to a new file or an empty PostgreSQL database, while it serves."""

import os
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

from polyarm.core.errors import InputError, shown
from polyarm.core.files import expanded, replacing
from polyarm.service.storage.connection import Connection
from polyarm.service.storage.heads import all_heads
from polyarm.service.storage.offers import spans
from polyarm.service.storage.schema import BY_DECISION, BY_EXPERIMENT, is_postgres, open_database


def back_up(database: Connection, destination: str | os.PathLike[str]) -> None:
    address = os.fspath(destination)
    with (
        nullcontext(address) if is_postgres(address) else new_backup_file(address) as copy,
        closing(database.another()) as source,
        closing(open_database(copy)) as target,
    ):
        _copy_rows(source, target)
        # Closing would empty SQLite's journal into the file too, but would keep quiet about a full disk.
        target.scrub()


def new_backup_file(destination: str | os.PathLike[str]) -> AbstractContextManager[Path]:
    """It gets its name only when it is whole, so that a failure leaves no short file."""
    path = expanded(destination)
    if "://" in os.fspath(destination):
        raise InputError("A backup cannot go to that kind of address from here. Give a new file's path.")
    if path.exists() or not path.parent.is_dir():
        raise InputError(f"A backup needs a new file in a folder that exists, which {shown(str(path))} is not.")
    return replacing(path)


def _copy_rows(source: Connection, target: Connection) -> None:
    with source.transaction("{begin_reading}"), target.transaction():
        if target.run("SELECT name FROM polyarm_experiments UNION ALL SELECT name FROM polyarm_keys LIMIT 1"):
            raise InputError("The destination already holds experiments or keys. Give an empty database.")
        target.insert("polyarm_keys", source.run("SELECT * FROM polyarm_keys"))
        for head in all_heads(source):
            target.insert("polyarm_experiments", [(head.key, head.name, head.created, *head.progress())])
            for table in BY_EXPERIMENT:
                target.insert(table, source.run(f"SELECT * FROM {table} WHERE experiment = ?", head.key))
            for span in spans(source, head.key, 0, head.decided):
                for table in BY_DECISION:
                    statement = f"SELECT * FROM {table} WHERE experiment = ? AND number > ? AND number <= ?"
                    target.insert(table, source.run(statement, head.key, *span))
