"""The embedded store. APSW brings a current SQLite, free of the WAL race that older ones have."""

import json
import time
from collections.abc import Sequence
from itertools import chain
from typing import Any

import apsw

from polyarm.core.errors import InputError
from polyarm.service.errors import UnavailableError
from polyarm.service.storage.connection import Connection, Row
from polyarm.service.storage.dialects import SQLITE

_PATIENCE_SECONDS = 20
_SETTINGS = """
    PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -32000;
    PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 67108864;
"""


class SQLite(Connection):
    failure = apsw.Error
    can_drop = False
    dialect = SQLITE

    def _open(self) -> apsw.Connection:
        driver = apsw.Connection(self.address)
        driver.set_busy_handler(_wait_a_little)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                driver.execute("PRAGMA journal_mode = WAL;" + _SETTINGS).fetchall()
                return driver
            except apsw.BusyError:
                # Of two processes switching a new file to WAL, one is refused without waiting.
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _execute(self, statement: str, values: Sequence[Any]) -> list[Row]:
        bound = [json.dumps(value) if isinstance(value, list) else value for value in values]
        rows: list[Row] = self._driver.execute(statement, bound).fetchall()
        return rows

    def _insert(self, table: str, rows: Sequence[Row]) -> None:
        # Each statement gives up Python's lock and must win it back, so many rows go in one.
        marks = f"({','.join('?' * len(rows[0]))})"
        for start in range(0, len(rows), 64):
            some = rows[start : start + 64]
            statement = f"INSERT INTO {table} VALUES {','.join([marks] * len(some))}"
            self._driver.execute(statement, list(chain.from_iterable(some)))

    def _explain(self, error: Exception) -> Exception:
        if isinstance(error, apsw.NotADBError):
            return InputError(f"{self.address} is not a SQLite file. Name a store, or a file to create.")
        if isinstance(error, apsw.ConstraintError | apsw.SQLError | apsw.BindingsError):
            return error
        return UnavailableError(
            f"The store's file could not be used: {error}. "
            "Check its folder's permissions and free space, then try again with the same ids."
        )

    def scrub(self) -> None:
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")


def _wait_a_little(tries: int) -> bool:
    """SQLite's own waits grow longer and longer, so among busy processes whoever has waited most keeps losing."""
    time.sleep(0.001)
    return tries < _PATIENCE_SECONDS * 1000
