"""A table's features reach each policy in the form that a `Bandit` would give them."""

import numpy as np
import pytest

import polyarm as pa
from polyarm.simulation.new_run import new_run
from polyarm.simulation.plan import Plan


def shops(count):
    return {"shop": [f"s{row % count}" for row in range(600)], "label": ["abc"[row % count % 3] for row in range(600)]}


def started(policy, environment, steps=100):
    return new_run(policy, Plan(environment, steps, 1, steps, 0, np.uint64(0), ()))


@pytest.mark.parametrize(
    ("policy", "count", "viewed"),
    [("Auto()", 48, False), ("Auto()", 49, True), ("UCB(model=Sparse())", 3, True), ("UCB(model=Linear())", 49, False)],
)
def test_requests_are_for_sparse_models_and_for_auto_on_a_crowded_table(policy, count, viewed):
    assert hasattr(started(pa.parse_policy(policy), pa.LabelledTable(shops(count))), "seen") == viewed


def test_auto_learns_a_field_with_more_values_than_columns():
    table = pa.LabelledTable(shops(300))
    for environment in table, pa.Swinging(table, [1, 0.9]):
        assert pa.simulate(pa.Auto(), environment, 6000, 1, seed=0, last=600).summary()["optimal"][0] > 0.95


def test_a_sparse_rule_chooses_on_a_labelled_table_as_a_bandit_would():
    policy, table = pa.UCB(model=pa.Sparse()), shops(60)
    records = pa.simulate(policy, pa.LabelledTable(table, shuffle=False), 600, 1, seed=0, record=True).records()
    bandit = pa.Bandit(list("abc"), policy)
    for shop, arm, reward in zip(table["shop"], records["arm"], records["reward"], strict=True):
        assert bandit.probabilities({"shop": shop})[arm] > 0
        bandit.update(arm, reward, {"shop": shop})


def test_the_table_of_weights_follows_the_length_of_a_run():
    policy, table = pa.UCB(model=pa.Sparse()), pa.LabelledTable(shops(300))
    short, long = (started(policy, table, steps).learner.model.table.tags.size for steps in (10, 10**7))
    assert short < 2000
    assert long >= pa.Sparse().slots
