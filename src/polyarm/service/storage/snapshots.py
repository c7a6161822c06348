"""Each experiment's latest snapshot: a few strings of bytes, in pieces, since no value may pass a gigabyte."""

from collections.abc import Sequence
from itertools import groupby

from polyarm.service.storage.connection import Connection
from polyarm.service.storage.heads import Head, not_found

_PIECE = 2**24


def write_snapshot(database: Connection, key: int, parts: Sequence[bytes]) -> None:
    database.run("DELETE FROM polyarm_snapshots WHERE experiment = ?", key)
    for part, data in enumerate(parts):
        for start in range(0, len(data), _PIECE):
            database.run(
                "INSERT INTO polyarm_snapshots VALUES (?, ?, ?, ?)", key, part, start, data[start : start + _PIECE]
            )


def read_snapshot(database: Connection, head: Head) -> list[bytes]:
    rows = database.run("SELECT part, data FROM polyarm_snapshots WHERE experiment = ? ORDER BY part, start", head.key)
    if not rows:
        raise not_found(head.name)
    return [b"".join(data for _, data in pieces) for _, pieces in groupby(rows, lambda row: row[0])]
