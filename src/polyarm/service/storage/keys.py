"""API keys. A key is 256 random bits, so a plain SHA-256 of it is all that needs storing."""

import hashlib
import secrets
from typing import Literal

from polyarm.core.errors import InputError, shown
from polyarm.service import clock
from polyarm.service.errors import ExistsError, NotFoundError
from polyarm.service.messages.fields import is_name
from polyarm.service.storage.connection import Connection, Row

Role = Literal["decide", "read", "admin"]


def digest(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()


def add_key(database: Connection, name: str, role: Role) -> str:
    """Make a key. This is the only time that it is seen."""
    if not is_name(name):
        raise InputError(f"A key cannot be named {shown(name)}. Use letters, digits, '_', '.' and '-'.")
    key = "polyarm_" + secrets.token_urlsafe(32)
    with database.transaction():
        database.run("DELETE FROM polyarm_keys WHERE name = ? AND hash IS NULL", name)
        statement = "INSERT INTO polyarm_keys VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING name"
        if not database.run(statement, name, role, digest(key.encode()), clock.now()):
            raise ExistsError(f"There is already a key named {shown(name)}. Revoke it, or pick another name.")
    return key


def revoke_key(database: Connection, name: str) -> None:
    """The row stays, so that revoking the last key locks the server rather than opening it."""
    with database.transaction():
        if not database.run("UPDATE polyarm_keys SET hash = NULL WHERE name = ? RETURNING name", name):
            raise NotFoundError(f"There is no key named {shown(name)}. `polyarm keys list` shows them.")


def read_keys(database: Connection) -> list[Row]:
    """Each key's name, role, hash (None once revoked) and time of creation."""
    return database.run("SELECT name, role, hash, created FROM polyarm_keys ORDER BY name")
