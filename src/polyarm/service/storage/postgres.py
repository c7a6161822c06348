"""The shared store, for any number of replicas."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from polyarm.core.errors import InputError
from polyarm.service.errors import UnavailableError
from polyarm.service.storage.connection import Connection, Row
from polyarm.service.storage.dialects import POSTGRES

# Without the timeouts, a database that vanishes from the network holds every request for a quarter of an hour.
_DEFAULTS: dict[str, Any] = {
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "application_name": "polyarm",
    "client_encoding": "utf8",
}
# A frozen replica must not keep its locks. Plans made while a table was small must not outlive its growth.
_SETTINGS = """
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    SET lock_timeout = '20s'; SET idle_in_transaction_session_timeout = '60s';
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
"""


class Postgres(Connection):
    failure = psycopg.Error
    can_drop = True
    dialect = POSTGRES

    def _open(self) -> psycopg.Connection[Row]:
        try:
            given: dict[str, Any] = conninfo_to_dict(self.address)
        except psycopg.Error:
            # The driver's own message quotes the address, password and all.
            raise InputError(
                "The store's address is malformed. Expected postgresql://user:password@host:port/database, "
                "with any special character in the password percent-encoded."
            ) from None
        driver = psycopg.connect(autocommit=True, **(_DEFAULTS | given))
        driver.execute(_SETTINGS)
        return driver

    def _execute(self, statement: str, values: Sequence[Any]) -> list[Row]:
        cursor = self._driver.execute(statement, values or None)
        rows: list[Row] = cursor.fetchall() if cursor.rownumber is not None else []
        return rows

    def _insert(self, table: str, rows: Sequence[Row]) -> None:
        with self._driver.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def _explain(self, error: Exception) -> Exception:
        if isinstance(error, psycopg.IntegrityError):
            return error
        cause = str(error).strip().partition("\n")[0]
        # A password with a stray '@' or '/' is partly taken for the host, and would be quoted as such.
        passwords = re.findall(r"://[^:]*:(.*)@", self.address) + re.findall(r"password=([^&]*)", self.address)
        pieces = {piece for password in passwords for piece in re.split(r"[@/:?#,]", password) if piece}
        for piece in sorted(pieces | set(map(unquote, pieces)), key=len, reverse=True):
            cause = cause.replace(piece, "***")
        return UnavailableError(f"PostgreSQL could not be used: {cause}. Try again with the same ids when it is back.")

    def scrub(self) -> None:
        """Autovacuum reclaims deleted rows in its own time."""
