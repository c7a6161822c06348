from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import polyarm as pa
from polyarm.evaluation.log.folds import split
from polyarm.evaluation.log.order import looks_adaptive
from polyarm.evaluation.log.reading import Columns, read_log

LEARNER = pa.Greedy(pa.Linear())


@pytest.mark.parametrize("skewed", [False, True])
def test_a_sound_log_raises_no_alarm(shop, skewed):
    for seed in range(10):
        assert pa.evaluate(shop(2000, skewed, seed), "Uniform", context=["device", "age"], estimator="ips").notes == []


def test_rounded_propensities_raise_no_alarm(shop):
    for propensity in (0.33, 0.334):
        report = pa.evaluate(shop(300_000), pa.Always("a"), propensity=propensity)
        assert (report.notes, report.winner) == ([], "Always('a')")


def test_an_even_split_that_delivered_0_500_and_500_raises_the_alarm():
    report = pa.evaluate({"arm": ["b", "c"] * 500, "reward": [1, 0] * 500}, pa.Always("b"), propensity=1 / 3)
    assert "Sample-ratio alarm: 'b' appears 1.50 times" in report.notes[0]
    assert report.summary()["verdict"][1] == "cannot tell"


def test_a_constant_propensity_is_caught_where_the_context_steered_the_arm(shop):
    log = shop(skewed=True).filter(pl.col("arm") != "b")
    report = pa.evaluate(log, pa.Always("a"), propensity=0.5, context="device")
    assert "'device' gives away the arm" in report.notes[0]
    assert report.best is None


@pytest.mark.parametrize(
    "leak",
    [
        pl.col("reward") * 19.99,
        -pl.col("reward") + pl.col("age") / 1000,
        pl.format("step {}", "reward"),
        pl.when(pl.col("reward") == 1).then("age"),
    ],
    ids=["multiple", "noisy", "text", "missing"],
)
def test_a_column_that_gives_away_the_reward_is_left_out(shop, leak):
    log = shop().with_columns(after=leak)
    report = pa.evaluate(log, LEARNER, context=["device", "after"], seed=0)
    assert "'after' gives away the reward" in report.notes[0]
    assert report.summary().equals(pa.evaluate(log, LEARNER, context=["device"], seed=0).summary())


def test_a_column_that_gives_away_the_arm_withholds_the_verdicts(shop):
    report = pa.evaluate(shop().with_columns(page=pl.col("arm") + ".html"), LEARNER, context=["device", "page"])
    assert "'page' gives away the arm" in report.diagnostics()["reason"][0]
    assert report.best is None


def test_a_log_that_never_explored_cannot_tell(shop):
    log = shop().with_columns(arm=pl.when(device="phone").then(pl.lit("a")).otherwise(pl.lit("c")))
    for propensity in (1, "estimate"):
        report = pa.evaluate(log, ["Always('a')", "Always('c')"], propensity=propensity, context="device")
        assert "no like-for-like comparison" in report.notes[0]
        assert report.summary()["verdict"].to_list()[1:] == ["cannot tell"] * 2


def test_a_few_units_cannot_settle_anything(shop):
    log = shop().with_columns(store=pl.int_range(pl.len()) % 4)
    assert "rows count as 4." in pa.evaluate(log, pa.Always("c"), unit="store").diagnostics()["reason"][0]


def test_a_heavy_weight_is_named(shop):
    log = shop(1000).with_columns(propensity=pl.when(pl.int_range(pl.len()) == 500).then(0.002).otherwise(1 / 3))
    assert "The largest weight is 500" in pa.evaluate(log, pa.Always(log["arm"][500])).notes[-1]


def thompson_log():
    random, bandit = np.random.default_rng(0), pa.Bandit(3, pa.Floor(pa.Thompson(pa.Beta())), seed=0)
    rows = []
    for _ in range(2000):
        arm, propensity = bandit.decide()
        rows.append((arm, float(random.random() < 0.3 + 0.05 * arm), propensity))
        bandit.update(*rows[-1][:2])
    return pl.DataFrame(rows, schema=["arm", "reward", "propensity"], orient="row")


def test_a_bandits_log_is_seen_to_be_adaptive_unless_it_is_out_of_order(shop):
    log = thompson_log()
    assert looks_adaptive(read_log(log, Columns()))
    for other in (log.sort("arm"), log.sort("reward"), log.sample(fraction=1, shuffle=True, seed=0), shop(skewed=True)):
        assert not looks_adaptive(read_log(other, Columns()))


def test_an_adaptive_log_is_only_ever_learned_from_earlier_rows():
    folds = split(replace(read_log(thompson_log(), Columns()), adaptive=True), 0)
    for fold in range(1, folds.count):
        assert np.flatnonzero(folds.may_train(fold, np.arange(2000))).tolist() == list(range(folds.rows(fold)[0]))


def test_a_trend_in_an_adaptive_log_does_not_pass_for_a_lift():
    random = np.random.default_rng(0)
    share = np.linspace(0.1, 0.9, 20_000)
    arm = random.random(20_000) < share
    log = {"arm": 1 * arm, "reward": random.random(20_000) < share, "propensity": np.where(arm, share, 1 - share)}
    summary = pa.evaluate(log, [pa.Always(0), pa.Always(1), pa.Greedy()], seed=0).summary()
    assert summary["lift"].abs().max() < 0.015
    assert summary["verdict"].to_list()[1:] == ["cannot tell"] * 3


def test_arms_that_are_spelled_nearly_alike_are_pointed_out():
    report = pa.evaluate({"arm": ["video", "Video."] * 50, "reward": [0, 1] * 50}, "Uniform", propensity=0.5)
    assert report.notes == ["'Video.' and 'video' are taken as two arms. If they are one, spell them alike."]
