import numpy as np
import pytest
from scipy import stats

import polyarm as pa


def rewards_of(arm, world, steps=1, runs=20_000):
    return pa.simulate(pa.Always(arm), world, steps, runs, seed=0, last=1).each_run("reward")[0]


@pytest.mark.parametrize(
    ("world", "steps", "law"),
    [
        (pa.GaussianArms([5, 0], sd=3, shift=1), 1, stats.norm(6, 3)),
        (pa.GaussianArms(2, sd=0, shift=4), 1, stats.norm(4, 1)),
        (pa.GaussianArms([0, 0], sd=0, drift=0.5), 5, stats.norm(0, 1)),
    ],
)
def test_gaussian_arms_pay_as_described(world, steps, law):
    assert stats.kstest(rewards_of(0, world, steps), law.cdf).pvalue > 0.001


def test_drawn_rates_are_uniform():
    regret = pa.simulate(pa.Uniform(), pa.BernoulliArms(4), 10, 20_000, seed=0).summary()["regret"][0]
    assert regret == pytest.approx(10 * (4 / 5 - 1 / 2), rel=0.02)


def test_synthetic_contexts_have_the_stated_scale():
    assert rewards_of(0, pa.LinearArms(2, 7, sd=2)).var() == pytest.approx(1 + 4, rel=0.05)
    assert rewards_of(0, pa.LogisticArms(2, 7)).mean() == pytest.approx(0.5, abs=0.015)


def test_switching_cycles_through_environments_of_any_kind():
    phases = [pa.GaussianArms([7], sd=0), pa.BernoulliArms([1]), pa.BernoulliArms([0])]
    curves = pa.simulate(pa.Uniform(), pa.Switching(phases, every=2), 8, 2).curves()
    assert curves["reward"].to_list() == [7, 7, 1, 1, 0, 0, 7, 7]


def test_a_table_is_met_once_a_pass_in_a_new_order_each_time():
    table = {"label": ["007"] + ["7"] * 10}
    result = pa.simulate(pa.Always("007"), pa.LabelledTable(table), 22, 11_000, seed=0, last=11)
    assert set(result.each_run()[0]) == {10}
    assert result.curves()["reward"].to_list() == pytest.approx([1 / 11] * 22, abs=0.011)
    one = pa.simulate(pa.Always("007"), pa.LabelledTable(table), 110, 1, seed=0).curves()["reward"].to_numpy()
    assert len(set(one.reshape(10, 11).argmax(axis=1))) > 3
    fixed = pa.simulate(pa.Always("007"), pa.LabelledTable(table, shuffle=False), runs=2).curves()
    assert fixed["reward"].to_list() == [1] + [0] * 10


def test_a_table_can_pay_noisy_clicks():
    world = pa.LabelledTable({"label": ["a", "b"]}, rates=(0.5, 0.1))
    summary = pa.simulate(pa.Always("a"), world, 10_000, 10, seed=0).summary()
    assert summary.select("reward", "regret").row(0) == pytest.approx((0.3, 2000), rel=0.02)


def test_raw_numbers_and_text_are_learned(rng):
    colour, size = rng.choice(["red", "blue"], 500), rng.normal(1e9, 1e5, 500)
    table = {
        "colour": colour,
        "size": size,
        "kind": np.where(colour == "red", "r", np.where(size > 1e9, "big", "small")),
    }
    result = pa.simulate(pa.UCB(model=pa.Linear()), pa.LabelledTable(table, "Kind"), runs=5, seed=0, last=200)
    assert result.summary()["optimal"][0] > 0.9


def counts(trials, successes):
    return pa.CountArms({"arm": list("abcde")[: len(trials)], "trials": trials, "successes": successes})


def test_identical_arms_promise_no_gain(rng):
    for successes in [60] * 5, *rng.binomial(3000, 0.02, (5, 5)).tolist():
        result = pa.simulate([pa.Uniform(), pa.Thompson(pa.Beta())], counts([3000] * 5, successes), runs=200, seed=0)
        gain = result.gains().row(1, named=True)
        assert gain["gain_low"] <= 0 <= gain["gain_high"]
        assert gain["gain"] < 0.05 * sum(successes)


def test_a_clear_difference_survives_the_shrinking():
    result = pa.simulate([pa.Uniform(), pa.Always("b")], counts([10_000] * 2, [500, 1000]), runs=200, seed=0)
    gain = result.gains().row(1, named=True)
    assert result.steps == 20_000
    assert gain["gain"] == pytest.approx(500, rel=0.04)
    assert gain["gain_low"] > 400


def test_an_arm_with_no_trials_is_kept_with_its_prior():
    rewards = pa.simulate(pa.Always("c"), counts([1000, 1000, 0], [100, 100, 0]), 100, 500, seed=0).each_run("reward")
    assert rewards.mean() == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("GaussianArms(0)", "count from 1"),
        ("GaussianArms([])", "a list"),
        ("GaussianArms(2, sd=-1)", "sd is -1"),
        ("BernoulliArms([0.5, 2])", "at most 1"),
        ("LinearArms(2, 0)", "features"),
        ("Switching([GaussianArms(2), GaussianArms(3)], 5)", "one size"),
        ("LabelledTable({'label': ['a', 'a']})", "1 distinct"),
        ("UCB", "Unknown name"),
    ],
)
def test_a_bad_environment_is_refused(text, cause):
    with pytest.raises(pa.InputError, match=cause):
        pa.parse_environment(text)
