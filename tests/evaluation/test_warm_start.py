import numpy as np
import pytest

import polyarm as pa


@pytest.mark.parametrize("policy", [pa.Auto(), pa.Greedy(), pa.Thompson(pa.Beta())], ids=repr)
def test_update_many_takes_the_skew_out_of_a_log(shop, policy):
    log, bandit = shop(20_000, skewed=True), pa.Bandit(["a", "b", "c"], policy)
    bandit.update_many(log["arm"], log["reward"], propensities=log["propensity"])
    assert bandit.values() == pytest.approx({"a": 0.4, "b": 0.4, "c": 0.2}, abs=0.025)


def test_true_propensities_do_no_harm_where_there_is_no_bias():
    errors = np.zeros(2)
    for seed in range(30):
        random = np.random.default_rng(seed)
        chance = random.uniform(0.01, 0.99, 2000)
        arms = 1 * (random.random(2000) < chance)
        rewards = random.normal(arms)
        for index, propensities in enumerate([None, np.where(arms, chance, 1 - chance)]):
            bandit = pa.Bandit(2, pa.Greedy())
            bandit.update_many(arms, rewards, propensities=propensities)
            errors[index] += bandit.values()[0] ** 2 + (bandit.values()[1] - 1) ** 2
    assert errors[1] <= 1.05 * errors[0]


def test_true_propensities_do_no_harm_to_a_model_that_sees_the_context(shop):
    log, bandit = shop(20_000, skewed=True), pa.Bandit(["a", "b", "c"], pa.Greedy(pa.Linear()))
    bandit.update_many(log["arm"], log["reward"], log.select("device"), log["propensity"])
    assert bandit.values({"device": "phone"}) == pytest.approx({"a": 0.6, "b": 0.2, "c": 0.2}, abs=0.03)
