"""The tables, and opening a store.

Decisions are numbered within their experiment, under a lock on its row in `polyarm_experiments`. So numbers
follow the order of commits, and a replica that reads "after number n" can never miss a row.
"""

import os
import re
from typing import cast

from polyarm.core.errors import InputError, shown
from polyarm.core.extras import optional
from polyarm.core.files import expanded
from polyarm.service.storage.connection import Connection

# Each step takes a store from the version before to its own. Steps are only ever appended.
STEPS = [
    [
        "CREATE TABLE polyarm_schema (version BIGINT NOT NULL, probes BIGINT NOT NULL)",
        "INSERT INTO polyarm_schema VALUES (0, 0)",
        """CREATE TABLE polyarm_experiments (
            key BIGINT PRIMARY KEY, name TEXT UNIQUE, created BIGINT NOT NULL, events BIGINT NOT NULL,
            decided BIGINT NOT NULL, settled BIGINT NOT NULL, due BIGINT, saved BIGINT NOT NULL,
            features BIGINT NOT NULL) {clustered}""",
        """CREATE TABLE polyarm_events (
            experiment BIGINT NOT NULL, number BIGINT NOT NULL, time BIGINT NOT NULL, kind TEXT NOT NULL,
            details TEXT NOT NULL, decided BIGINT NOT NULL, settled BIGINT NOT NULL, bandit {bytes},
            PRIMARY KEY (experiment, number))""",
        """CREATE TABLE polyarm_decisions (
            experiment BIGINT NOT NULL, number BIGINT NOT NULL, id TEXT NOT NULL, time BIGINT NOT NULL,
            unit TEXT, eligible TEXT, arm BIGINT NOT NULL, propensity DOUBLE PRECISION NOT NULL,
            weight DOUBLE PRECISION NOT NULL, choices BIGINT NOT NULL, reward DOUBLE PRECISION,
            rewarded BIGINT, context TEXT, PRIMARY KEY (experiment, number)) {clustered}""",
        "CREATE UNIQUE INDEX polyarm_decisions_by_id ON polyarm_decisions (id, experiment)",
        """CREATE INDEX polyarm_decisions_by_unit ON polyarm_decisions (unit, experiment)
            WHERE unit IS NOT NULL""",
        # A returning unit's own ids, each standing for its first decision.
        """CREATE TABLE polyarm_aliases (
            experiment BIGINT NOT NULL, number BIGINT NOT NULL, id TEXT NOT NULL,
            PRIMARY KEY (experiment, number, id)) {clustered}""",
        "CREATE UNIQUE INDEX polyarm_aliases_by_id ON polyarm_aliases (id, experiment)",
        # The parts of a reward, where rewards add up.
        """CREATE TABLE polyarm_rewards (
            experiment BIGINT NOT NULL, number BIGINT NOT NULL, event TEXT NOT NULL, time BIGINT NOT NULL,
            reward DOUBLE PRECISION NOT NULL, PRIMARY KEY (experiment, number, event)) {clustered}""",
        """CREATE TABLE polyarm_features (
            experiment BIGINT NOT NULL, number BIGINT NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL,
            PRIMARY KEY (experiment, number)) {clustered}""",
        """CREATE TABLE polyarm_snapshots (
            experiment BIGINT NOT NULL, part BIGINT NOT NULL, start BIGINT NOT NULL, data {bytes} NOT NULL,
            PRIMARY KEY (experiment, part, start))""",
        """CREATE TABLE polyarm_keys (
            name TEXT PRIMARY KEY, role TEXT NOT NULL, hash TEXT, created BIGINT NOT NULL)""",
    ],
    [
        # In an open catalogue `arm` is 0, and this is its name, as JSON.
        "ALTER TABLE polyarm_decisions ADD COLUMN item TEXT",
        # What the arm was offered with, so that learning need not read the whole offer.
        "ALTER TABLE polyarm_decisions ADD COLUMN features TEXT",
        # A slate's rows are numbered in turn from the top. They share its id, which is an alias of the first.
        "ALTER TABLE polyarm_decisions ADD COLUMN slate TEXT",
        "ALTER TABLE polyarm_decisions ADD COLUMN position BIGINT",
        "ALTER TABLE polyarm_decisions ADD COLUMN positions BIGINT",
        # Apart from the decisions, whose rows a reward rewrites. `length` is that of the text times the positions.
        """CREATE TABLE polyarm_offers (
            experiment BIGINT NOT NULL, number BIGINT NOT NULL, length BIGINT NOT NULL, offer TEXT NOT NULL,
            PRIMARY KEY (experiment, number))""",
        "ALTER TABLE polyarm_features ADD COLUMN owner TEXT NOT NULL DEFAULT 'context'",
    ],
]
# The tables whose `number` is a decision's, and the experiment's other tables.
BY_DECISION = ("polyarm_decisions", "polyarm_aliases", "polyarm_rewards", "polyarm_offers")
BY_EXPERIMENT = ("polyarm_events", "polyarm_features", "polyarm_snapshots")


def is_postgres(address: str) -> bool:
    return address.startswith(("postgresql://", "postgres://"))


def open_database(store: str | os.PathLike[str], create: bool = True) -> Connection:
    """A connection to a file or to PostgreSQL, with its tables made or brought up to date."""
    database = _connection(os.fspath(store), create)
    if _version(database) < len(STEPS):
        with database.transaction():
            database.run("{lock_schema}")
            for step in STEPS[_version(database) :]:
                for statement in step:
                    database.run(statement)
            database.run("UPDATE polyarm_schema SET version = ?", len(STEPS))
    return database


def _connection(address: str, create: bool) -> Connection:
    if is_postgres(address):
        return cast(Connection, optional("polyarm.service.storage.postgres", "serve").Postgres(address))
    if re.match(r"[\w+]{2,}://|.*\bpassword=", address):
        # The address is not quoted, as it may hold a password.
        raise InputError("That kind of store is not known. Give a file's path or a postgresql:// address.")
    path = expanded(address).absolute()
    if address == ":memory:" or path.is_dir() or not path.parent.is_dir():
        raise InputError(f"The store {shown(address)} must be a file in a folder that exists.")
    if not create and not path.exists():
        raise InputError(f"There is no store at {shown(address)}. Check the path.")
    return cast(Connection, optional("polyarm.service.storage.sqlite", "serve").SQLite(str(path)))


def _version(database: Connection) -> int:
    version: int = database.run("SELECT version FROM polyarm_schema")[0][0] if database.run("{find_schema}") else 0
    if version > len(STEPS):
        database.close()
        raise InputError(
            f"The store has schema version {version}, and this polyarm knows only up to {len(STEPS)}. Upgrade polyarm."
        )
    return version
