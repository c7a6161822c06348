"""What every rule should do, whatever its formula."""

import math

import numpy as np
import pytest

import polyarm as pa

SELF_SCALING = [pa.Auto(), pa.UCB(), pa.Softmax(), pa.Gradient(), pa.Thompson()]
EXPLORERS = [
    *SELF_SCALING,
    pa.EpsilonGreedy(),
    pa.UCB(c=1),
    pa.Softmax(0.1),
    pa.Gradient(0.1),
    pa.Thompson(pa.Beta()),
    pa.ProbabilityMatching(),
    pa.KLUCB(),
    pa.Exp3(),
    pa.SquareCB(),
]


@pytest.mark.parametrize("policy", [*EXPLORERS, pa.Greedy(), pa.Uniform(), pa.TopTwoThompson()], ids=repr)
@pytest.mark.parametrize("rewards", [[], [0.5]])
def test_no_data_or_equal_estimates_give_an_even_split(taught, policy, rewards):
    if rewards and isinstance(policy, pa.Exp3 | pa.SquareCB):  # These two depend on the order of the rewards.
        rewards = [0]
    assert list(taught(policy, a=rewards, b=rewards, c=rewards).probabilities().values()) == pytest.approx([1 / 3] * 3)
    assert {pa.Bandit(3, policy, seed=seed).choose() for seed in range(30)} == {0, 1, 2}


@pytest.mark.parametrize("policy", EXPLORERS, ids=repr)
def test_an_arm_added_late_is_tried_soon_and_taken_up(policy, rng):
    bandit, rates, played = pa.Bandit(["a", "b"], policy, seed=0), {"a": 0.3, "b": 0.5, "new": 0.8}, []
    for step in range(14_000):
        if step == 10_000:
            bandit.add_arm("new")
        played.append(bandit.choose())
        bandit.update(played[-1], float(rng.random() < rates[played[-1]]))
    assert "new" in played[10_000:10_200]
    assert played[-1000:].count("new") > 750


@pytest.mark.parametrize("policy", SELF_SCALING, ids=repr)
def test_the_rewards_units_do_not_matter(policy):
    def regret(factor, shift):
        world = pa.GaussianArms([0, factor * 0.5, factor], sd=factor, shift=shift)
        return pa.simulate(policy, world, 1000, 300, seed=0).summary()["regret"][0] / factor

    plain = regret(1, 0)
    assert plain < 100  # An even split loses 500.
    for factor, shift in (1000, 1000), (0.003, 0.003), (1, -50), (1, 1e6):
        assert regret(factor, shift) == pytest.approx(plain, rel=0.1)


@pytest.mark.parametrize("policy", SELF_SCALING, ids=repr)
def test_rare_clicks_are_learned(policy):
    result = pa.simulate(policy, pa.BernoulliArms([0.002, 0.003, 0.006]), 100_000, 20, seed=0, last=20_000)
    assert result.summary()["optimal"][0] > 0.85


def test_thompsons_regret_grows_with_the_logarithm():
    regret = pa.simulate(pa.Thompson(pa.Beta()), pa.BernoulliArms([0.6, 0.4]), 10_000, 400, seed=0).curve("regret")[0][
        0
    ]
    lai_robbins = 0.2 / (0.4 * math.log(0.4 / 0.6) + 0.6 * math.log(0.6 / 0.4)) * np.log(10)
    assert regret[-1] - regret[999] == pytest.approx(lai_robbins, rel=0.4)
