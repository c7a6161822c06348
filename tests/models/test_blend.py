import math

import numpy as np
import pytest

import polyarm as pa

# Priors so strong that each model always predicts its prior mean.
ZERO, ONE = pa.Normal(mean=0, sd=1e-9, noise=1), pa.Normal(mean=1, sd=1e-9, noise=1)


def test_weights_follow_the_squared_errors(taught):
    # The first reward is not scored. Then the errors are 0.64 and 0.04, and σ² is the smaller.
    bandit = taught(pa.Greedy(pa.Blend(ZERO, ONE)), a=[5, 0.8])
    assert bandit.values()["a"] == pytest.approx(1 / (1 + math.exp(-0.6 / 0.08)))


def test_with_no_record_the_prior_decides():
    assert pa.Bandit(["a"], pa.Greedy(pa.Blend(ZERO, ONE))).values() == {"a": 0.5}
    assert pa.Bandit(["a"], pa.Greedy(pa.Blend(ZERO, ONE, 0.75))).values()["a"] == pytest.approx(0.75, abs=0.01)


def test_an_arm_follows_the_others_unless_its_own_record_disagrees(taught):
    values = taught(pa.Greedy(pa.Blend(ZERO, ONE)), a=[0.1, -0.1] * 200, b=[0.5], c=[0.9, 1.1] * 20).values()
    assert values == pytest.approx({"a": 0, "b": 0, "c": 1}, abs=0.02)


def test_the_spread_is_that_of_the_trusted_model(rng):
    contexts = rng.normal(size=(300, 1))
    rewards = 3 * contexts[:, 0] + rng.normal(size=300)
    summaries = []
    for model in pa.Linear(), pa.Blend(pa.Normal(), pa.Linear()):
        bandit = pa.Bandit(["a"], pa.Thompson(model))
        bandit.update_many(["a"] * 300, rewards, contexts=contexts)
        summaries.append(bandit.summary([1.0]).select("value", "low", "high").row(0))
    assert summaries[1] == pytest.approx(summaries[0], abs=0.02)


def test_a_blend_takes_only_what_both_models_take():
    bandit = pa.Bandit(["a"], pa.Greedy(pa.Blend(pa.Normal(), pa.Beta())))
    with pytest.raises(pa.InputError, match="3"):
        bandit.update("a", 3)
    with pytest.raises(pa.InputError, match="cannot use a context"):
        bandit.choose(np.ones(2))


@pytest.mark.parametrize("second", [pa.Average(), 3])
def test_a_model_without_a_posterior_is_refused(second):
    with pytest.raises(pa.InputError, match=r"second is .* posterior"):
        pa.Blend(pa.Normal(), second)
