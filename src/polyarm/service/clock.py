"""Time as the store keeps it: whole microseconds since 1970, which both databases divide alike."""

import time
from datetime import UTC, datetime, timedelta

SECOND = 1_000_000


def now() -> int:
    return time.time_ns() // 1000


def moment(microseconds: int) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=microseconds)
