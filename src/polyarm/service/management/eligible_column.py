"""The exported log's `eligible` column: the arms that each row was chosen from, with their features if they had any."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import polars as pl
from pydantic_core import from_json, to_json

from polyarm.bandit.bandit import Bandit
from polyarm.service.messages.conversion import plain_context
from polyarm.service.messages.replies import Event
from polyarm.service.state import contexts
from polyarm.service.state.roster import Roster
from polyarm.service.storage.connection import Connection
from polyarm.service.storage.events import read_events, read_first_bandit
from polyarm.service.storage.heads import Head
from polyarm.service.storage.offers import read_offers

# Registered features are repeated in every row. Past this length they would make a log of any size too large to read.
MOST_REGISTERED_BYTES = 256 * 2**10


class EligibleColumn:
    """Lists of names, or null for all the arms. It is JSON text where there are offers, slates or arms' features."""

    def __init__(self, database: Connection, head: Head, recommends: bool) -> None:
        self.database, self.key = database, head.key
        created, *events = read_events(database, head)
        rosters = [Roster.of(created.details["arms"])]
        for event in events:
            rosters.append(rosters[-1].after(event))
        self.names = [str(arm) for arm in rosters[-1].arms]
        # The arms on offer between one event and the next.
        self.event_positions = [event.decided for event in events]
        self.serving = [roster.serving for roster in rosters]
        self.registered = _registered(created, events, read_first_bandit(database, head.key))
        self.registered_bytes = len(to_json(self.registered))
        if self.registered_bytes > MOST_REGISTERED_BYTES:
            self.registered, self.registered_bytes = {}, 0
        self.is_text = recommends or bool(self.registered)

    def cells(self, numbers: Sequence[int], listed: Sequence[str | None], positions: Sequence[int | None]) -> pl.Series:
        """For rows with these numbers, logged lists of indexes, and positions."""
        firsts = [number - (position or 1) + 1 for number, position in zip(numbers, positions, strict=True)]
        offers = read_offers(self.database, self.key, set(firsts)) if self.is_text else {}
        # Rows that were chosen from the same arms share one cell.
        distinct: dict[tuple[str | int, str | None], int] = {}
        rows = [
            distinct.setdefault((text or bisect_left(self.event_positions, first), offers.get(first)), len(distinct))
            for first, text in zip(firsts, listed, strict=True)
        ]
        cells = [
            self._cell(self.serving[arms] if isinstance(arms, int) else from_json(arms), offer)
            for arms, offer in distinct
        ]
        return pl.Series("eligible", cells, pl.String if self.is_text else pl.List(pl.String)).gather(
            pl.Series(rows, dtype=pl.UInt32)
        )

    def _cell(self, indexes: list[int], offer: str | None) -> str | list[str] | None:
        if offer is None and not self.registered:
            names = None if len(indexes) == len(self.names) else [self.names[index] for index in indexes]
            return to_json(names).decode() if names and self.is_text else names
        if not self.names and not self.registered and not contexts.may_hold_times(offer or ""):
            return offer
        given = from_json(offer or "{}")
        offered = given if isinstance(given, dict) else {str(name): {} for name in given}
        names = [self.names[index] for index in indexes] or list(offered)
        described = {name: self.registered.get(name, {}) | _without_times(offered.get(name, {})) for name in names}
        return to_json(described).decode()


def _without_times(features: dict[str, Any]) -> dict[str, Any]:
    """JSON has no times, so each becomes its ISO text, which a Bandit reads as that time."""
    parsed = contexts.parse_times(features)
    return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in parsed.items()}


def _registered(created: Event, events: list[Event], saved: bytes | None) -> dict[str, dict[str, Any]]:
    """The features of the arms that were registered with any."""
    described = list(zip(created.details["arms"], created.details["features"] or (), strict=False))
    if saved is not None:
        described = [(arm, plain_context(each)) for arm, each in (Bandit.from_bytes(saved).arm_features or {}).items()]
    described += [(event.details["arm"], event.details["features"]) for event in events if event.kind == "add_arm"]
    return {str(arm): _without_times(features) for arm, features in described if features}
