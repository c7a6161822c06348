import numpy as np
import pandas as pd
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


def test_a_table_row_is_the_same_context_as_its_dict():
    bandit, table = pa.Bandit(["a"], pa.PerContext(pa.Thompson())), pd.DataFrame({"country": ["uk"] * 4})
    bandit.update_many(["a"] * 4, [3] * 4, table)
    for row in table.iloc[0], next(table.itertuples(index=False)), {"country": "uk"}:
        assert bandit.summary(row).select("count", "value").row(0) == (4, 3)
    assert bandit.summary({"country": "fr"})["count"][0] == 0


@pytest.mark.parametrize("when", [5, 20, 100])
def test_one_wild_feature_does_not_stop_auto_from_learning(rng, when):
    bandit, right = pa.Bandit(2, seed=0), []
    for step, z in enumerate(rng.normal(size=2000)):
        context = {"z": 999_999 if step == when else z}
        arm = bandit.choose(context)
        right.append(arm == (z > 0))
        bandit.update(arm, right[-1], context)
    assert np.mean(right[-500:]) > 0.95


def test_a_fence_follows_a_feature_that_has_really_moved(rng):
    sizes = np.concatenate([rng.normal(size=500), rng.normal(0, 1000, 3000)])
    bandit = pa.Bandit(1, pa.Fenced(pa.Greedy(pa.Linear())))
    bandit.update_many([0] * sizes.size, sizes, sizes[:, None])
    assert bandit.values([2000])[0] == pytest.approx(2000, rel=0.02)


def test_in_a_simulation_contexts_beat_none():
    world = pa.LabelledTable({"light": ["red", "green"] * 50, "label": ["stop", "go"] * 50})
    optimal = pa.simulate([pa.PerContext(pa.UCB()), pa.UCB()], world, 400, 20, seed=0, last=100).summary()["optimal"]
    assert optimal.to_list() == pytest.approx([1, 0.5], abs=0.07)
