"""What requests offered. An offer is kept once, under the number of its request's first decision."""

from collections.abc import Iterator

from polyarm.service.storage.connection import Connection
from polyarm.service.storage.decisions import PAGE

# About how much of the offers' text is held at once. More would take memory, and less would take more queries.
PAGE_BYTES = 32 * 2**20


def read_offers(database: Connection, key: int, numbers: set[int]) -> dict[int, str]:
    statement = "SELECT number, offer FROM polyarm_offers WHERE experiment = ? AND number IN ?"
    return dict(database.run(statement, key, list(numbers)))


def offered_bytes(database: Connection, key: int) -> int:
    """The length of the offers' text, counted once for each position."""
    return int(database.run("SELECT sum(length) FROM polyarm_offers WHERE experiment = ?", key)[0][0] or 0)


def spans(database: Connection, key: int, after: int, until: int, page: int = PAGE) -> Iterator[tuple[int, int]]:
    """(after, until] in parts of at most `page` decisions, and fewer where their offers are large."""
    statement = (
        "SELECT number, length FROM polyarm_offers WHERE experiment = ? AND number > ? AND number <= ? ORDER BY number"
    )
    for start in range(after, until, page):
        first, end, held = start, min(start + page, until), 0
        for number, length in database.run(statement, key, start, end):
            if held and held + length > PAGE_BYTES:
                yield first, number - 1
                first, held = number - 1, 0
            held += length
        yield first, end
