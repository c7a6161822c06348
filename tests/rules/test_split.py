import math

import numpy as np
import pytest

import polyarm as pa

ARMS, SPLIT = ["a", "b", "c"], pa.Split({"c": 0.1, "a": 0.6, "b": 0.3})


@pytest.mark.parametrize("shares", [(0.6, 0.3, 0.1), (60, 30, 10), (6, 3, 1), np.array([12, 6, 2])], ids=repr)
def test_shares_are_fractions_percentages_or_weights(shares):
    bandit = pa.Bandit(ARMS, pa.Split(dict(zip(ARMS, shares, strict=True))), seed=0)
    assert bandit.probabilities() == pytest.approx({"a": 0.6, "b": 0.3, "c": 0.1})
    assert bandit.probabilities(arms=["c", "b"]) == pytest.approx({"b": 0.75, "c": 0.25})
    chosen = bandit.choose_many(20_000)
    assert [chosen.count(arm) / 20_000 for arm in ARMS] == pytest.approx([0.6, 0.3, 0.1], abs=0.01)


def test_rewards_are_reported_and_move_no_traffic(taught):
    bandit = taught(SPLIT, a=[0, 0, 1, 0], b=[1, 0], c=[5])
    assert bandit.values() == pytest.approx({"a": 0.25, "b": 0.5, "c": 5})
    assert bandit.summary().equals(taught(pa.Uniform(), a=[0, 0, 1, 0], b=[1, 0], c=[5]).summary())
    for each in bandit, bandit.greedy():
        assert each.probabilities() == pytest.approx({"a": 0.6, "b": 0.3, "c": 0.1})


def test_an_arm_with_no_share_is_chosen_only_when_no_other_can_be():
    bandit = pa.Bandit(ARMS, pa.Split({"a": 0, "b": 1}), seed=0)
    assert set(bandit.choose_many(1000)) == {"b"}
    assert bandit.probabilities(arms=["a", "c"]) == {"a": 0.5, "c": 0.5}
    assert {tuple(bandit.rank()) for _ in range(50)} == {("b", "a", "c"), ("b", "c", "a")}


def test_shares_follow_their_arms_through_changes_and_files():
    bandit = pa.Bandit(ARMS, "Split({'a': 6, 'b': 3, 'c': 1})", seed=0)
    bandit.add_arm("d")
    bandit.remove_arm("a")
    bandit.add_arm("e")
    for each in bandit, pa.Bandit.from_bytes(bandit.to_bytes()):
        assert each.probabilities() == {"b": 0.75, "c": 0.25, "d": 0, "e": 0}
        each.add_arm("a")
        assert each.probabilities() == {"b": 0.3, "c": 0.1, "d": 0, "e": 0, "a": 0.6}


@pytest.mark.parametrize(
    ("shares", "words"),
    [
        ({"a": -0.1, "b": 1.1}, "share of 'a' is -0.1"),
        ({"a": 1, "b": math.nan}, "share of 'b' is nan"),
        ({"a": math.inf}, "share of 'a' is inf"),
        ({"a": "90%"}, "share of 'a' is '90%'"),
        ({"a": 0, "b": 0}, "above 0 for at least one arm"),
        ({}, "above 0 for at least one arm"),
        ([0.9, 0.1], "a dict by arm"),
        ({"a": 0.5, "B": 0.4}, "names the arm 'B', but the arms are 'a', 'b', 'c'"),
        ({"c": 0.1}, "add up to 0.1, not 1 or 100, and there is none for 'a', 'b'"),
    ],
    ids=repr,
)
def test_shares_that_make_no_sense_are_refused(shares, words):
    with pytest.raises(pa.InputError, match=words):
        pa.Bandit(ARMS, pa.Split(shares))


def test_a_simulation_earns_the_weighted_mean():
    result = pa.simulate(pa.Split({0: 0.9, 1: 0.1}), pa.GaussianArms([1, 11], sd=0), steps=1000, runs=50, seed=0)
    assert result.summary()["reward"][0] == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("arms", [["a", "b"], [0, 1]], ids=repr)
def test_a_log_values_it_at_the_weighted_mean(arms):
    log = {"arm": arms * 100, "reward": [1, 1, 0, 1, 0, 0, 0, 0] * 25, "propensity": [0.5] * 200}
    split = pa.Split({arms[1]: 0.2, arms[0]: 0.8})
    for estimator in "ips", "replay":
        values = dict(pa.evaluate(log, [split], estimator=estimator, seed=0).summary()["policy", "value"].rows())
        assert values[repr(split)] == pytest.approx(0.8 * 0.25 + 0.2 * 0.5)
