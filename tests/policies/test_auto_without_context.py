import collections

import numpy as np
import pytest

import polyarm as pa

THOMPSON = pa.Thompson(pa.Beta())


def test_choices_with_no_update_between_them_spread_over_the_plausible_arms(taught):
    assert np.bincount(pa.Bandit(4, seed=0).choose_many(1000)) == pytest.approx(250, abs=10)
    bandit = taught(pa.Auto(), a=[1, 0] * 10, b=[1, 0] * 9 + [0, 0], hopeless=[0] * 200)
    chosen = collections.Counter(bandit.choose_many(1000))
    assert min(chosen["a"], chosen["b"]) > 10
    assert chosen["hopeless"] == 0


def test_an_index_spreads_its_first_batch_exactly():
    assert np.bincount(pa.Bandit(4, pa.AdaptiveUCB(), seed=0).choose_many(1000)).tolist() == [250] * 4


def test_waiting_choices_never_enter_an_estimate(taught):
    bandit = taught(pa.Auto(), a=[1, 0, 1], b=[0, 1])
    before = bandit.summary()
    bandit.choose_many(1000)
    assert bandit.summary().equals(before)


def test_the_best_arm_is_found_when_nine_rewards_in_ten_never_come(rng):
    found = 0
    for seed in range(20):
        bandit, rates, played = pa.Bandit(4, seed=seed), [0.3, 0.4, 0.6, 0.4], []
        for arrives, luck in rng.random((10_000, 2)).tolist():
            played.append(bandit.choose())
            if arrives < 0.1:
                bandit.update(played[-1], float(luck < rates[played[-1]]))
        found += played[-2000:].count(2) > 1600
    assert found >= 19


def test_it_loses_less_than_thompson_sampling_and_does_not_lock_in():
    auto, thompson = pa.simulate([pa.Auto(), THOMPSON], pa.BernoulliArms([0.5, 0.4]), 3000, 3000, seed=0).each_run()
    assert auto.mean() < thompson.mean()
    assert np.mean(auto > 200) < 0.002  # Locked in, a run loses 300.


def test_it_follows_a_reversal():
    world = pa.Switching([pa.BernoulliArms([0.2, 0.5]), pa.BernoulliArms([0.5, 0.2])], every=3000)
    auto, thompson = pa.simulate([pa.Auto(), THOMPSON], world, 12_000, 30, seed=0).summary()["regret"]
    assert auto < 0.3 * thompson


@pytest.mark.parametrize("draw", [lambda rng, n: rng.random(n) < 0.003, lambda rng, n: rng.lognormal(0, 2, n)])
def test_rare_or_heavy_tailed_rewards_raise_no_false_alarm(rng, draw):
    for _ in range(10):
        bandit, rewards = pa.Bandit(1, pa.Restarting(pa.Greedy())), draw(rng, 100_000)
        bandit.in_order = True
        bandit.update_many(np.zeros(100_000, int), rewards)
        assert bandit.values()[0] == pytest.approx(rewards.mean())


def test_batches_with_their_successes_first_are_not_taken_for_change():
    bandit = pa.Bandit(["a"], pa.Restarting(pa.Greedy()))
    for _ in range(20):
        bandit.update_many(bandit.choose_many(1000), [1] * 100 + [0] * 900)
    bandit.choose()
    assert bandit.values()["a"] == pytest.approx(0.1)


def test_what_was_learned_without_a_context_is_kept_when_one_comes(taught):
    bandit = taught(pa.Auto(), a=[1, 0, 0, 0] * 50, b=[1, 1, 1, 0] * 50)
    bandit.update("a", 0, {"time": 1.8e9})
    assert bandit.choose({"time": 1.8e9}) == "b"
    assert bandit.values({})["b"] > bandit.values({})["a"] + 0.1


def test_a_first_context_does_not_pull_the_values_toward_an_untrained_model(taught):
    bandit = taught(pa.Auto(), a=[1000, 1002] * 500, b=[1010, 1012] * 500)
    bandit.choose({"z": 1})
    assert bandit.values({"z": 1}) == pytest.approx({"a": 1001, "b": 1011}, abs=0.1)
    bandit.update("b", 1011, {"z": 1})
    assert bandit.values({"z": 1}) == pytest.approx({"a": 1001, "b": 1011}, abs=0.1)
