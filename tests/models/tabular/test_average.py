import math

import numpy as np
import pytest

import polyarm as pa


def test_a_constant_step_size_gives_the_closed_form():
    bandit, seen = pa.Bandit(["a"], pa.Greedy(pa.Average(step_size=0.5, initial_value=0))), []
    for reward in 1, 1, 0:
        bandit.update("a", reward)
        seen.append(bandit.values()["a"])
    assert seen == [0.5, 0.75, 0.375]


def test_the_recency_weighted_average_is_equation_2_6(taught, rng):
    rewards, alpha = rng.normal(size=50), 0.1
    expected = (1 - alpha) ** 50 * 5 + sum(alpha * (1 - alpha) ** (49 - i) * r for i, r in enumerate(rewards))
    assert taught(pa.Greedy(pa.Average(alpha, 5)), a=rewards).values()["a"] == pytest.approx(expected)


@pytest.mark.parametrize(("step_size", "expected"), [(None, 2), (0.1, 4.7)])
def test_an_initial_value_lasts_only_under_a_constant_step_size(taught, step_size, expected):
    assert taught(pa.Greedy(pa.Average(step_size, 5)), a=[2]).values()["a"] == pytest.approx(expected)


def test_the_sample_average_is_the_mean_even_after_a_huge_initial_value(taught, rng):
    rewards = rng.normal(size=1000)
    values = taught(pa.Greedy(pa.Average(initial_value=1e30)), a=rewards).values()
    assert values["a"] == pytest.approx(np.mean(rewards))


def test_with_no_initial_value_an_arm_is_tried_before_it_is_judged(taught):
    bandit = taught(pa.Greedy(pa.Average(step_size=0.1)), a=[100], b=[])
    assert bandit.values()["a"] == 100
    assert math.isnan(bandit.values()["b"])
    assert bandit.choose() == "b"


@pytest.mark.parametrize("initial", [[1, 2], {"b": 2, "a": 1}])
def test_each_arm_may_have_its_own_initial_value(initial):
    assert pa.Bandit(["a", "b"], pa.Greedy(pa.Average(initial_value=initial))).values() == {"a": 1, "b": 2}


@pytest.mark.parametrize(("initial", "cause"), [([1], "1 values, for 2 arms"), ({"c": 1}, "names the arm 'c'")])
def test_values_for_other_arms_are_refused(initial, cause):
    with pytest.raises(pa.InputError, match=cause):
        pa.Bandit(["a", "b"], pa.Greedy(pa.Average(initial_value=initial)))
