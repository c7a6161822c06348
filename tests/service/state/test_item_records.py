"""An open catalogue's records of its items stay small, and keep the items that matter."""

import numpy as np
import pytest

from polyarm.inference.stopping import Evidence
from polyarm.service.state import item_records
from polyarm.service.state.item_records import ItemRecords
from polyarm.service.state.packing import packed, unpacked


def test_a_late_favourite_gets_in_however_the_rows_are_split(monkeypatch):
    monkeypatch.setattr(item_records, "MOST_ITEMS", 20)
    old = [f'"old {row % 10}"' for row in range(300)]
    items = old + ['"new"' if row % 5 == 0 else str(row) for row in range(2000)]
    rewards, positions = np.array([float(item == '"new"') for item in items]), np.zeros(len(items), int)
    whole, parts = ItemRecords(Evidence()), ItemRecords(Evidence())
    whole.add(items, positions, rewards)
    for rows in (slice(start, start + 77) for start in range(0, len(items), 77)):
        parts.add(items[rows], positions[rows], rewards[rows])
        parts = unpacked(ItemRecords, packed(parts))
    assert (parts.items, parts.totals.tolist()) == (whole.items, whole.totals.tolist())
    assert parts.evidence.own.sums == pytest.approx(whole.evidence.own.sums)
    (leader,) = whole.leading(1)
    assert (whole.items[leader], len(whole.items) <= 20) == ('"new"', True)
    assert whole.evidence.counts[leader] > 350


def test_of_costs_the_leader_is_the_one_that_saved_most():
    records = ItemRecords(Evidence((-5, 0)))
    records.add(['"dear"', "7", '"7"', "7"], np.array([0, 0, 0, 1]), np.array([-3.0, -1, -2, -1]))
    assert [records.items[place] for place in records.leading(5)] == ["7", '"dear"']
    assert records.evidence.values().value.tolist() == [-3, -1.5]
