import numpy as np
import pytest

import polyarm as pa

POLICY = pa.Screened(pa.Restarting(pa.Greedy()))
ORDERS = [0, 30] * 50


def mean_learned(rewards):
    bandit = pa.Bandit(1, POLICY)
    bandit.update_many([0] * len(rewards), rewards)
    return bandit.values()[0]


@pytest.mark.parametrize(
    ("rewards", "total"),
    [
        ([*ORDERS, 30_000], 1530),
        ([30_000, *ORDERS], 1530),
        ([*ORDERS, -1000], 1500),
        ([-30_000, *ORDERS], 1500),
        ([*ORDERS, 3000], 4500),
        ([*ORDERS, 30_000, 25_000], 26_530),
        ([30_000, *ORDERS, 25_000], 26_530),
    ],
    ids=["late", "first", "a loss", "a first loss", "large but not wild", "twice", "first and again"],
)
def test_only_a_lone_wild_reward_is_held(rewards, total):
    assert mean_learned(rewards) == pytest.approx(total / len(rewards))


@pytest.mark.parametrize("draw", ["normal", "exponential", "lognormal", "poisson"])
def test_ordinary_rewards_are_left_alone(rng, draw):
    for rewards in getattr(rng, draw)(size=(30, 1000)):
        assert mean_learned(rewards) == pytest.approx(rewards.mean())


def test_the_first_rows_follow_their_arms_when_one_is_removed():
    bandit = pa.Bandit(["gone", "a", "b"], POLICY)
    bandit.update_many(["gone", "a", "b"], [1, 30_000, 2])
    bandit.remove_arm("gone")
    bandit.update_many(["a", "b"] * 5, [3, 2] * 5)
    assert bandit.values() == pytest.approx({"a": 3, "b": 2})


def test_a_repeated_placeholder_leaves_the_slope_and_stays_distinct(rng):
    ages = np.where(rng.random(3000) < 0.1, 999_999, rng.uniform(20, 60, 3000))
    bandit = pa.Bandit(1, pa.Screened(pa.Restarting(pa.Greedy(pa.Kernel()))))
    bandit.update_many([0] * 3000, np.where(ages > 100, 0, ages), ages[:, None])
    assert bandit.values_many([[30], [50], [999_999]])[:, 0] == pytest.approx([30, 50, 0], abs=2)


def test_a_policy_that_cannot_start_afresh_is_refused():
    with pytest.raises(pa.InputError, match="Restarting"):
        pa.Screened(pa.Greedy())
