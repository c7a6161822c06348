"""Deleting an experiment. Its name goes at once, and its rows in short transactions that a later call can finish."""

from polyarm.service.commits.group_committer import GroupCommitter
from polyarm.service.storage.connection import Connection
from polyarm.service.storage.decisions import PAGE
from polyarm.service.storage.heads import not_found
from polyarm.service.storage.offers import spans
from polyarm.service.storage.schema import BY_DECISION, BY_EXPERIMENT


def delete(committer: GroupCommitter, name: str) -> None:
    with committer.writer.transaction() as database:
        found = database.run("UPDATE polyarm_experiments SET name = NULL WHERE name = ? RETURNING key", name)
        committer.states.pop(name, None)
    purge(committer)
    if not found:
        raise not_found(name)


def purge(committer: GroupCommitter) -> None:
    """Remove the rows of every experiment that has lost its name."""
    for (key,) in committer.reader.run("SELECT key FROM polyarm_experiments WHERE name IS NULL"):
        while _purge_page(committer.writer, key):
            committer.writer.give_way()
        committer.writer.scrub()


def _purge_page(database: Connection, key: int) -> bool:
    """True if more rows are left."""
    with database.transaction():
        rows = database.run("SELECT decided FROM polyarm_experiments WHERE key = ? {for_update}", key)
        decided = rows[0][0] if rows else 0
        left, _ = max(spans(database, key, decided - PAGE, decided))
        database.run("UPDATE polyarm_experiments SET decided = ? WHERE key = ?", left, key)
        for table in BY_DECISION:
            database.run(f"DELETE FROM {table} WHERE experiment = ? AND number > ?", key, left)
        if left <= 0:
            for table in BY_EXPERIMENT:
                database.run(f"DELETE FROM {table} WHERE experiment = ?", key)
            database.run("DELETE FROM polyarm_experiments WHERE key = ?", key)
    return left > 0
