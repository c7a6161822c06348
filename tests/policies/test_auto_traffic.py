"""`Auto()` where rates swing together, and where a reward or a feature is wrong."""

import numpy as np
import pytest

import polyarm as pa

WEEK = [1] * 5 + [1.6] * 2
WAVE = (1 + 0.5 * np.sin(np.arange(20) * np.pi / 10)).tolist()


def play(bandit, rewards, contexts=None):
    choices = []
    for step, paid in enumerate(rewards):
        context = None if contexts is None else contexts[step]
        choices.append(bandit.choose(context))
        bandit.update(choices[-1], paid[choices[-1]], context)
    return np.array(choices)


def restarts(bandit):
    return bandit._state.learner.inner.restarts


@pytest.mark.parametrize(
    ("factors", "every", "delay"), [(WAVE, 50, 10), ([0.5, 1], 10_000, 10), ([1, 0.5], 10_000, 10), (WEEK, 250, 250)]
)
def test_a_shared_swing_costs_little(factors, every, delay):
    world = pa.Swinging(pa.BernoulliArms([0.2, 0.24, 0.28, 0.36]), factors, every, smooth=factors is not WEEK)
    policies = [pa.Auto(), pa.Thompson(pa.Beta()), pa.Restarting(pa.AdaptiveUCB())]
    auto, thompson, index = pa.simulate(policies, world, 10_000, 400, seed=0, delay=delay).summary()["regret"]
    assert auto < min(1.5 * thompson, index)


@pytest.mark.parametrize("order", ["as chosen", "successes first"])
def test_daily_batches_keep_to_the_best_arm_through_weekends(rng, order):
    shares = []
    for seed in range(10):
        bandit, rates = pa.Bandit(3, seed=seed), np.array([0.05, 0.065, 0.05])
        for day in range(28):
            arms = np.array(bandit.choose_many(4000))
            clicks = rng.random(4000) < rates[arms] * WEEK[day % 7]
            rows = np.arange(4000) if order == "as chosen" else np.argsort(~clicks)
            bandit.update_many(arms[rows], clicks[rows])
            shares += [np.mean(arms == 1)] * (day >= 14)
        assert restarts(bandit) == 0
    assert np.mean(shares) > 0.9


def test_a_change_is_followed_in_a_swinging_world():
    reversing = pa.Switching([pa.BernoulliArms([0.1, 0.3]), pa.BernoulliArms([0.3, 0.1])], every=10_000)
    result = pa.simulate(pa.Auto(), pa.Swinging(reversing, WEEK, 300), 20_000, 100, seed=0)
    assert np.median(result.each_run()) < 300  # Staying with the first favourite loses 2,300.


def test_arms_may_come_and_go_after_a_shared_move(rng):
    bandit, rewards = pa.Bandit(3, seed=0), 100 + rng.normal(size=(4000, 4)) + [0, 0.5, 1, 0.5]
    rewards[1000:] += 1
    play(bandit, rewards[:2000])
    bandit.add_arm(3)
    play(bandit, rewards[2000:3000])
    assert restarts(bandit) == 0
    bandit.remove_arm(2)
    assert np.mean(play(bandit, rewards[3000:]) == 0) < 0.1


def test_a_swing_costs_nothing_that_was_learned_about_contexts(rng):
    contexts = rng.normal(size=(14_000, 2))
    right = (contexts[:, 0] > 0).astype(int)
    rates = np.where(np.eye(2)[right], 0.3, 0.1) * np.resize(np.repeat(WEEK, 500), 14_000)[:, None]
    bandit = pa.Bandit(2, seed=0)
    choices = play(bandit, 1.0 * (rng.random(rates.shape) < rates), contexts)
    assert restarts(bandit) == 0
    assert np.mean(choices[7000:] == right[7000:]) > 0.9


def test_a_live_experiment_keeps_to_the_best_arm_through_weekends(rng, tmp_path):
    with pa.connect(tmp_path / "shop.db") as store:
        experiment, shares = store.create("sale", arms=["a", "b", "c"], default_reward=None), []
        for day in range(21):
            decisions = experiment.decide_many(1000)
            best = np.array([decision.arm == "b" for decision in decisions])
            clicks = rng.random(1000) < np.where(best, 0.3, 0.2) * WEEK[day % 7]
            experiment.reward_many([decision.id for decision in decisions], clicks.astype(float).tolist())
            shares.append(best.mean())
    assert np.mean(shares[7:]) > 0.85  # A tenth of the traffic is spread evenly, which leaves 0.93 at most.


@pytest.mark.parametrize("step", [0, 1, 30, 2000])
@pytest.mark.parametrize(("arm", "usual", "wild"), [(0, 30, 30_000), (1, 1, -100_000)])
def test_one_wild_reward_does_not_sink_the_best_arm(rng, step, arm, usual, wild):
    rewards = usual * (rng.random((10_000, 2)) < [0.05, 0.1])
    bandit = pa.Bandit(2, seed=0)
    play(bandit, rewards[:step])
    bandit.update(arm, wild)
    assert np.mean(play(bandit, rewards[step:])[-4000:] == 1) > 0.9


@pytest.mark.parametrize("step", [0, 500])
@pytest.mark.parametrize("wild", [1000, -1000])
def test_one_wild_reward_does_not_hide_the_context(rng, step, wild):
    contexts = rng.normal(size=(1500, 2))
    right = (contexts[:, 0] > 0).astype(int)
    rewards = np.eye(2)[right] + 0.5 * rng.normal(size=(1500, 2))
    rewards[step] = wild
    assert np.mean(play(pa.Bandit(2, seed=0), rewards, contexts)[600:] == right[600:]) > 0.9


@pytest.mark.parametrize("step", [0, 1, 2, 50, 500])
@pytest.mark.parametrize("missing", [0, 0.2])
def test_a_placeholder_does_no_harm_however_early(rng, step, missing):
    ages = rng.uniform(18, 80, 1500)
    right, known = (ages > 45).astype(int), rng.random(1500) >= missing
    contexts = [{"age": age if seen else None} for age, seen in zip(ages, known, strict=True)]
    contexts[step], known[:600] = {"age": 999_999}, False
    choices = play(pa.Bandit(2, seed=0), np.eye(2)[right], contexts)
    assert np.mean(choices[known] == right[known]) > 0.95
