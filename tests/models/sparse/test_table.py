import numpy as np

from polyarm.core.jit.memory import Memory
from polyarm.models.sparse.table import ABSENT, SHIFT, TIME, WeightTable

KEYS = np.random.default_rng(0).integers(2**63, size=5000).astype(np.uint64)


def filled(slots, keys):
    memory = Memory(WeightTable(slots))
    claim = memory.method("claim", keys[0])
    for time, key in enumerate(keys):
        memory.state.records[claim(key), [SHIFT, TIME]] = time
    return memory


def held(memory, keys):
    find = memory.method("find", keys[0])
    return {i: memory.state.records[slot, SHIFT] for i, slot in enumerate(map(find, keys)) if slot != ABSENT}


def test_with_room_it_is_a_dict():
    assert held(filled(2048, KEYS[:1000]), KEYS) == {i: i for i in range(1000)}


def test_when_full_it_drops_stale_weights_and_mixes_up_none():
    memory = filled(1024, KEYS)
    found = held(memory, KEYS)
    assert all(key == value for key, value in found.items())
    assert len(found) == memory.state.used == 717  # Seven tenths.
    assert sum(key >= 4000 for key in found) > 0.95 * 717
    assert memory.state.sound(1)


def test_weights_are_found_again_in_a_larger_table():
    small, large = filled(1024, KEYS[:600]).state, Memory(WeightTable(4096))
    large.state.tags[: small.tags.size], large.state.records[: small.tags.size] = small.tags, small.records
    large.state.features_added()
    assert held(large, KEYS) == {i: i for i in range(600)}
