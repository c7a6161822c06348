"""Statements are written once, with `?` for a value, `IN ?` for a list of values, and `{name}` for words that differ.

SQLAlchemy Core is not used, as it takes over three times the processor's time to commit 64 decisions.
"""

from functools import cache

SQLITE, POSTGRES = 0, 1
# How SQLite spells each, then how PostgreSQL does. They are replaced in this order.
_SPELLINGS = {
    "{begin_writing}": ("BEGIN IMMEDIATE", "BEGIN ISOLATION LEVEL READ COMMITTED"),
    "{begin_reading}": ("BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"),
    # SQLite needs neither lock, since a writer holds the whole file. The lock's number is arbitrary.
    "{for_update}": ("", "FOR UPDATE"),
    "{lock_schema}": ("SELECT 1", "SELECT pg_advisory_xact_lock(7236281173032528237)"),
    "{bytes}": ("BLOB", "BYTEA"),
    "{clustered}": ("WITHOUT ROWID", ""),
    "{find_schema}": (
        "SELECT 1 FROM sqlite_schema WHERE name = 'polyarm_schema'",
        "SELECT 1 FROM pg_class WHERE relname = 'polyarm_schema' AND pg_table_is_visible(oid)",
    ),
    "IN ?": ("IN (SELECT value FROM json_each(?))", "= ANY(?)"),
    "?": ("?", "%s"),
}


@cache
def translated(statement: str, dialect: int) -> str:
    for written, spellings in _SPELLINGS.items():
        statement = statement.replace(written, spellings[dialect])
    return statement
