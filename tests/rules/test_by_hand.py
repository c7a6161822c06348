"""Each rule against values worked by hand, or a naive version of its formula."""

import math

import numpy as np
import pytest
from scipy import optimize, special

import polyarm as pa
from polyarm.rules.klucb import upper_bound


def chances(bandit, **arguments):
    return list(bandit.probabilities(**arguments).values())


def test_greedy_stays_after_a_gain_and_leaves_after_a_loss(taught):
    bandit = taught(pa.Greedy(), a=[1], b=[])
    assert bandit.choose() == "a"
    bandit.update("a", -3)
    assert bandit.choose() == "b"


@pytest.mark.parametrize("model", [pa.Average(0.5, 0), pa.Beta()])
def test_greedy_keeps_track_of_the_leader_through_any_updates(rng, model):
    bandit = pa.Bandit(5, pa.Greedy(model), seed=0)
    for _ in range(2000):
        rows = rng.integers(3)
        bandit.update_many(rng.integers(5, size=rows), rng.integers(2, size=rows))
        eligible = None if rng.random() < 0.8 else [1, 3]
        assert bandit.probabilities(arms=eligible)[bandit.choose(arms=eligible)] > 0


def test_epsilon_includes_the_greedy_arm_and_ties_split(taught):
    assert chances(taught(pa.EpsilonGreedy(0.2), a=[1], b=[1], c=[], d=[])) == pytest.approx([0.45, 0.45, 0.05, 0.05])


@pytest.mark.parametrize("arms", [3, 10, 37])
def test_ucb_is_equation_2_10(rng, arms):
    bandit, counts, totals = pa.Bandit(arms, pa.UCB(c=2), seed=0), np.zeros(arms), np.zeros(arms)
    for t in range(1, 400):
        arm = bandit.choose()
        if t <= arms:
            assert counts[arm] == 0
        else:
            assert arm == np.argmax(totals / counts + 2 * np.sqrt(np.log(t) / counts))
        reward = rng.normal(arm / arms)
        counts[arm], totals[arm] = counts[arm] + 1, totals[arm] + reward
        bandit.update(arm, reward)


@pytest.mark.parametrize(
    ("temperature", "estimate", "expected"),
    [(1, 1, 0.7311), (1, 10, 0.99995), (1e-12, 0.001, 1), (1e12, 10, 0.5), (1, 1e6, 1), (1, -1e6, 0)],
)
def test_softmax(taught, temperature, estimate, expected):
    bandit = taught(pa.Softmax(temperature), a=[estimate], b=[0])
    assert chances(bandit) == pytest.approx([expected, 1 - expected], abs=5e-5)


def test_a_temperature_that_decays_to_nothing_is_greedy(taught):
    assert chances(taught(pa.Softmax(pa.LinearDecay(1, 0, 2)), a=[1], b=[1], c=[0])) == [0.5, 0.5, 0]


def test_one_gradient_step_without_a_baseline(taught):
    assert chances(taught(pa.Gradient(0.1, baseline=False), a=[1], b=[])) == pytest.approx([0.52498, 0.47502], abs=1e-5)


def test_gradient_is_equation_2_12(rng):
    bandit, preferences, rewards = pa.Bandit(4, pa.Gradient(0.3), seed=0), np.zeros(4), []
    for _ in range(200):
        assert chances(bandit) == pytest.approx(special.softmax(preferences))
        arm, reward = bandit.choose(), rng.normal(4)
        baseline = np.mean(rewards or [reward])
        preferences += 0.3 * (reward - baseline) * (np.eye(4)[arm] - special.softmax(preferences))
        rewards.append(reward)
        bandit.update(arm, reward)


def test_exp3_follows_its_paper(rng):
    bandit, weights = pa.Bandit(3, pa.Exp3(0.2), seed=0), np.ones(3)
    for _ in range(200):
        expected = 0.8 * weights / weights.sum() + 0.2 / 3
        assert chances(bandit) == pytest.approx(expected)
        arm, reward = bandit.choose(), rng.random()
        weights[arm] *= math.exp(0.2 * reward / expected[arm] / 3)
        bandit.update(arm, reward)


@pytest.mark.parametrize("policy", [pa.Exp3(0.5), pa.Exp3(), pa.Gradient(5, baseline=False)])
def test_ten_million_steps_leave_finite_probabilities(policy):
    bandit, arms = pa.Bandit(2, policy), np.arange(1_000_000) % 2
    for _ in range(10):
        bandit.update_many(arms, arms)
    assert sum(chances(bandit)) == pytest.approx(1)
    assert chances(bandit)[1] >= 0.75


@pytest.mark.parametrize("mean", [1e-6, 0.003, 0.5, 0.97])
@pytest.mark.parametrize("divergence", [1e-9, 1e-3, 0.3])
def test_the_kl_bound_solves_its_equation(mean, divergence):
    def excess(q):
        return special.rel_entr(mean, q) + special.rel_entr(1 - mean, 1 - q) - divergence

    root = optimize.brentq(excess, mean, 1 - 1e-16, xtol=1e-15)
    assert upper_bound(mean, divergence) - mean == pytest.approx(root - mean, rel=1e-4)


def test_squarecb_weights_inverse_gaps_and_splits_ties(taught):
    bandit = taught(pa.SquareCB(4, pa.Average()), a=[1], b=[1], c=[0], d=[-3])
    assert chances(bandit) == pytest.approx([0.4125, 0.4125, 1 / 8, 1 / 20])


def test_top_two_matches_redrawing_until_another_arm_wins(rng):
    means = [1.0, 0.5, 0.0]
    winners = rng.normal(means, 1, (200_000, 3)).argmax(axis=1)
    leaders = winners[:20_000]
    others = {arm: iter(winners[20_000:][winners[20_000:] != arm]) for arm in range(3)}
    played = [arm if rng.random() < 0.3 else next(others[arm]) for arm in leaders]
    bandit = pa.Bandit(3, pa.TopTwoThompson(0.3, pa.Normal(means, 1, 1)))
    assert chances(bandit) == pytest.approx(np.bincount(played) / 20_000, abs=0.012)


def test_top_two_keeps_testing_the_nearest_rival_of_a_certain_leader():
    assert chances(pa.Bandit(3, pa.TopTwoThompson(0.5, pa.Normal([100, 50, 0], 1, 1)))) == pytest.approx([0.5, 0.5, 0])


def test_always_falls_back_to_an_even_split_when_its_arm_is_out():
    bandit = pa.Bandit(["a", "b", "c"], pa.Always("b"))
    assert chances(bandit, arms=["a", "c"]) == [0.5, 0.5]
    bandit.remove_arm("a")
    assert bandit.choose() == "b"
    with pytest.raises(pa.InputError, match="names the arm 'd'"):
        pa.Bandit(["a", "b"], pa.Always("d"))


def test_ucb_tries_each_of_many_arms_once_before_any_twice():
    bandit, tried = pa.Bandit(700, pa.UCB(c=1), seed=0), []
    for _ in range(700):
        tried.append(bandit.choose())
        bandit.update(tried[-1], 100.0)
    assert sorted(tried) == list(range(700))


@pytest.mark.parametrize("arms", [3, 70])
def test_greedy_among_changing_ties_chooses_as_a_fresh_copy_would(rng, arms):
    bandit = pa.Bandit(arms, pa.Greedy(pa.Average(step_size=1, initial_value=1)), seed=0)
    for _ in range(300):
        values, fresh = bandit.values(), pa.Bandit.from_bytes(bandit.to_bytes())
        chosen = bandit.choose_many(1000)
        assert chosen == fresh.choose_many(1000)
        assert set(chosen) == {arm for arm, value in values.items() if value == max(values.values())}
        for arm in rng.choice([chosen[0], rng.integers(arms)], 2).tolist():
            bandit.update(arm, rng.choice([0, 1, 2, 3], p=[0.5, 0.3, 0.17, 0.03]))
