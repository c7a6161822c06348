import numpy as np
import polars as pl
import pytest

import polyarm as pa


def test_a_floor_is_spread_over_the_eligible_arms(taught):
    bandit = taught(pa.Floor(pa.Greedy(), 0.2), a=[1], b=[], c=[], d=[])
    assert bandit.probabilities(arms=["a", "c"]) == {"a": 0.9, "c": 0.1}


def test_each_context_learns_alone_however_many_there_are():
    bandit, names = pa.Bandit(["a", "b"], pa.PerContext(pa.Greedy())), [f"user{i}" for i in range(3000)]
    for i, name in enumerate(names[:100]):
        bandit.update("a", i, name)
    bandit.update_many(["a"] * 2900, np.arange(100, 3000), names[100:])
    bandit.add_arm("c")
    bandit.remove_arm("b")
    bandit = pa.Bandit.from_bytes(bandit.to_bytes())
    assert bandit.values_many([*names, "stranger"]).tolist() == [[i, 0] for i in [*range(3000), 0]]


def test_contexts_are_the_same_when_their_values_are():
    bandit = pa.Bandit(["a"], pa.PerContext(pa.Greedy()))
    contexts = [1, "1", True, (1,), ("a,b",), ("a", "b"), {"x": 1, "y": "z"}]
    bandit.update_many(["a"] * 7, range(1, 8), contexts)
    assert bandit.values_many(contexts)[:, 0].tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert bandit.values_many([np.float64(1), [1], {"y": "z", "x": 1.0, "w": None}])[:, 0].tolist() == [1, 4, 7]
    assert bandit.values_many(pl.DataFrame({"y": ["z"], "x": [1]})).tolist() == [[7]]


@pytest.mark.parametrize("context", [None, float("nan"), [[1]], object()])
def test_a_context_that_is_no_key_is_refused(context):
    with pytest.raises(pa.InputError, match="context"):
        pa.Bandit(2, pa.PerContext(pa.Greedy())).choose(context)


def test_in_a_simulation_contexts_beat_none():
    world = pa.LabelledTable({"light": ["red", "green"] * 50, "label": ["stop", "go"] * 50})
    optimal = pa.simulate([pa.PerContext(pa.UCB()), pa.UCB()], world, 400, 20, seed=0, last=100).summary()["optimal"]
    assert optimal.to_list() == pytest.approx([1, 0.5], abs=0.07)
