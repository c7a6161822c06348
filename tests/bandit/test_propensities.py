import numpy as np
import pytest

import polyarm as pa

POLICIES = [pa.Auto(), pa.Greedy(), pa.Thompson(pa.Beta())]


@pytest.mark.parametrize("policy", POLICIES)
def test_a_log_that_flatters_an_arm_is_corrected(rng, policy):
    """Arm 0 is the worse for everyone, but was mostly shown to the keen."""
    keen = rng.random(40_000) < 0.5
    first = np.where(keen, 0.9, 0.1)
    arms = (rng.random(40_000) > first).astype(int)
    rewards = rng.random(40_000) < 0.1 + 0.5 * keen + 0.1 * arms
    plain, weighted = pa.Bandit(2, policy), pa.Bandit(2, policy)
    plain.update_many(arms, rewards)
    weighted.update_many(arms, rewards, propensities=np.where(arms, 1 - first, first))
    assert plain.values() == pytest.approx({0: 0.55, 1: 0.25}, abs=0.015)
    assert weighted.values() == pytest.approx({0: 0.35, 1: 0.45}, abs=0.015)
    widths = [(bandit.summary()["high"] - bandit.summary()["low"]).to_numpy() for bandit in (plain, weighted)]
    assert (widths[1] > 0.99 * widths[0]).all()


@pytest.mark.parametrize("policy", POLICIES)
def test_propensities_that_reveal_no_bias_add_no_noise(rng, policy):
    arms, rewards = rng.integers(2, size=5000), rng.random(5000) < 0.3
    plain, weighted = pa.Bandit(2, policy), pa.Bandit(2, policy)
    plain.update_many(arms, rewards)
    weighted.update_many(arms, rewards, propensities=rng.uniform(0.001, 1, 5000))
    assert weighted.summary().equals(plain.summary())


@pytest.mark.parametrize("policy", [pa.Gradient(0.1, baseline=False), pa.Exp3(0.1)])
def test_a_rule_that_learns_from_its_own_choices_is_not_misled_by_anothers(rng, policy):
    arms = (rng.random(20_000) < 0.1).astype(int)
    bandit = pa.Bandit(2, policy)
    bandit.update_many(arms, rng.random(20_000) < 0.4 + 0.2 * arms, propensities=np.where(arms, 0.1, 0.9))
    assert bandit.probabilities()[1] > 0.9
