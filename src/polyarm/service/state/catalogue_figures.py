"""What the report knows of an open catalogue's settled decisions: the gain, and the items' records."""

from dataclasses import dataclass

import numpy as np

from polyarm.inference.slate_gain import SlateGain
from polyarm.inference.stopping import Evidence
from polyarm.service.state.item_records import ItemRecords
from polyarm.service.state.packing import packed, unpacked
from polyarm.service.storage.connection import Connection, Row
from polyarm.service.storage.decisions import pages
from polyarm.service.storage.heads import Head

_COLUMNS = "number, coalesce(position, 1), coalesce(positions, 1), reward, propensity, choices, item"


@dataclass
class CatalogueFigures:
    gain: SlateGain
    records: ItemRecords
    # The number of the last decision counted. A slate is counted once all of it has settled.
    tallied: int = 0

    @classmethod
    def empty(cls, reward_range: tuple[float, float], explore: float) -> "CatalogueFigures":
        return cls(SlateGain(reward_range, explore), ItemRecords(Evidence(reward_range, explore)))

    def to_parts(self) -> list[bytes]:
        return [packed(self.gain), packed(self.records), str(self.tallied).encode()]

    @classmethod
    def from_parts(cls, gain: bytes, records: bytes, tallied: bytes) -> "CatalogueFigures":
        return cls(unpacked(SlateGain, gain), unpacked(ItemRecords, records), int(tallied))

    def catch_up(self, database: Connection, head: Head, default: float | None) -> None:
        unfinished: list[Row] = []
        for page in pages(database, head.key, _COLUMNS, self.tallied, head.settled):
            rows = unfinished + page
            _, position, positions, *_ = rows[-1]
            whole = len(rows) - (position if position < positions else 0)
            self._add(rows[:whole], default)
            unfinished = rows[whole:]
        self.tallied = max(self.tallied, unfinished[0][0] - 1 if unfinished else head.settled)

    def _add(self, rows: list[Row], default: float | None) -> None:
        if default is None:
            rows = [row for row in rows if row[3] is not None]
        if not rows:
            return
        numbers, positions, _, given, propensities, choices, items = zip(*rows, strict=True)
        places, rewards = np.array(positions) - 1, np.nan_to_num(np.array(given, float), nan=default or 0.0)
        self.gain.add(np.array(numbers) - places, places, rewards, np.array(propensities), np.array(choices))
        self.records.add(list(items), places, rewards)
