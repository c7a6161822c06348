"""The log of changes to an experiment, starting with its creation."""

import json
from typing import Any

from polyarm.service import clock
from polyarm.service.messages.replies import Event
from polyarm.service.storage.connection import Connection
from polyarm.service.storage.heads import Head


def next_event(head: Head, kind: str, details: dict[str, Any]) -> Event:
    return Event(
        number=head.events + 1,
        time=clock.moment(clock.now()),
        kind=kind,
        details=details,
        decided=head.decided,
        settled=head.settled,
    )


def append_event(database: Connection, head: Head, event: Event, bandit: bytes | None = None) -> None:
    head.events = event.number
    time = round(event.time.timestamp() * clock.SECOND)
    details = json.dumps(event.details)
    row = head.key, event.number, time, event.kind, details, event.decided, event.settled, bandit
    database.insert("polyarm_events", [row])


def read_events(database: Connection, head: Head) -> list[Event]:
    rows = database.run(
        """SELECT number, time, kind, details, decided, settled FROM polyarm_events
        WHERE experiment = ? AND number <= ? ORDER BY number""",
        head.key,
        head.events,
    )
    return [
        Event(number=n, time=clock.moment(time), kind=kind, details=json.loads(text), decided=d, settled=s)
        for n, time, kind, text, d, s in rows
    ]


def read_first_bandit(database: Connection, key: int) -> bytes | None:
    """The saved Bandit that the experiment started from, if it did."""
    rows = database.run("SELECT bandit FROM polyarm_events WHERE experiment = ? AND number = 1", key)
    return rows[0][0] if rows else None
