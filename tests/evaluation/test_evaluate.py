import numpy as np
import polars as pl
import pytest

import polyarm as pa

CONTEXT = ["device", "age"]
LEARNER = pa.Greedy(pa.Linear())


def first(report):
    return report.summary().row(1, named=True)


def test_the_summary_has_the_logged_row_and_then_the_candidates_in_order(shop):
    log = shop()
    summary = pa.evaluate(log, [pa.Always("c"), LEARNER, "Uniform"], context=CONTEXT, seed=0).summary()
    assert summary.columns == "policy value low high lift lift_low lift_high effective_rows verdict".split()  # noqa: SIM905
    assert summary["policy"].to_list() == ["logged", "Always('c')", "Greedy(model=Linear())", "Uniform()"]
    assert summary["verdict"].to_list() == [None, "worse", "better", "cannot tell"]
    assert summary["value"].to_list() == pytest.approx([1 / 3, 0.2, 0.6, 1 / 3], abs=0.03)
    assert summary["lift"].to_list() == pytest.approx((summary["value"] - log["reward"].mean()).to_list())


@pytest.mark.parametrize("estimator", ["dr", "ips", "snips", "dm", "replay"])
def test_a_skewed_log_gives_the_weighted_value(shop, estimator):
    log = shop(20_000, skewed=True)
    assert log.filter(arm="a")["reward"].mean() > 0.53
    found = first(pa.evaluate(log, pa.Always("a"), context=CONTEXT, estimator=estimator, seed=0))
    assert found["value"] == pytest.approx(0.4, abs=0.02)
    assert found["low"] < 0.4 < found["high"]


def test_the_default_is_right_when_its_model_is_blind_to_the_skew(shop):
    assert first(pa.evaluate(shop(20_000, skewed=True), pa.Always("a"), seed=0))["value"] == pytest.approx(
        0.4, abs=0.02
    )


def test_a_reward_model_narrows_the_interval(shop):
    log = shop().with_columns(reward=pl.col("reward") + pl.col("age"))
    plain, robust = (
        first(pa.evaluate(log, pa.Always("a"), context=CONTEXT, estimator=e, seed=0)) for e in ("snips", "dr")
    )
    assert robust["lift_high"] - robust["lift_low"] < (plain["lift_high"] - plain["lift_low"]) / 10


def test_the_winner_is_ready_to_decide_and_has_seen_the_whole_log(shop):
    report = pa.evaluate(shop(), [pa.Always("a"), LEARNER], context=CONTEXT, seed=0)
    best = pa.Bandit.from_bytes(report.best.to_bytes())
    assert (report.winner, best.policy) == (repr(LEARNER), LEARNER)
    assert [best.choose({"device": device, "age": 30}) for device in ("phone", "laptop")] == ["a", "b"]
    assert best.summary()["count"].sum() == 6000


def test_there_is_no_winner_when_nothing_is_better(shop):
    report = pa.evaluate(shop(), [pa.Always("c"), pa.Uniform()], seed=0)
    assert (report.best, report.winner) == (None, None)


def test_with_no_candidates_each_arm_and_the_learners_are_tried(shop):
    names = pa.evaluate(shop(600)).summary()["policy"].to_list()
    assert names == ["logged", "Always('a')", "Always('b')", "Always('c')", "Auto()"]


def test_a_seed_fixes_a_candidates_value_whatever_else_is_in_the_call(shop):
    log = shop(1500)
    alone = pa.evaluate(log, [LEARNER], context=CONTEXT, seed=3).summary()
    among = pa.evaluate(log, [pa.Uniform(), pa.Always("a"), LEARNER], context=CONTEXT, seed=3).summary()
    assert alone.row(1) == among.row(3)
    assert alone.row(1) != pa.evaluate(log, [LEARNER], context=CONTEXT, seed=4).summary().row(1)


def test_a_learner_finds_nothing_in_pure_noise():
    verdicts = []
    for seed in range(160):
        random = np.random.default_rng(seed)
        log = {f"x{i}": random.normal(size=900) for i in range(10)}
        context = list(log)
        log |= {"arm": random.integers(10, size=900), "reward": random.normal(size=900)}
        verdicts.append(first(pa.evaluate(log, LEARNER, propensity=0.1, context=context, seed=seed))["verdict"])
    assert verdicts.count("better") <= 0.05 * len(verdicts)


def test_a_learner_cannot_win_by_remembering_users():
    random = np.random.default_rng(0)
    user, arm = np.repeat(np.arange(300), 20), random.integers(2, size=6000)
    log = {"user": user, "arm": arm, "reward": 1 * (arm == random.integers(2, size=300)[user])}
    options = {"propensity": 0.5, "context": "user", "seed": 0}
    assert first(pa.evaluate(log, pa.PerContext(pa.Greedy()), **options))["value"] > 0.9
    assert first(pa.evaluate(log, pa.PerContext(pa.Greedy()), unit="user", **options))["value"] == pytest.approx(
        0.5, abs=0.05
    )


def test_a_policy_is_judged_by_its_exploiting_choice_and_replay_by_its_exploring_too(shop):
    policy, log = pa.EpsilonGreedy(0.6, pa.Linear()), shop(20_000)
    assert first(pa.evaluate(log, policy, context=CONTEXT, seed=0))["value"] == pytest.approx(0.6, abs=0.02)
    replayed = first(pa.evaluate(log, policy, context=CONTEXT, estimator="replay", seed=0))
    assert replayed["value"] == pytest.approx(0.4 * 0.6 + 0.6 / 3, abs=0.02)


@pytest.mark.parametrize("estimator", ["dr", "ips", "snips", "dm", "replay"])
def test_an_arm_that_the_log_never_shows_could_be_worth_anything(shop, estimator):
    report = pa.evaluate(shop(), pa.Always("z"), estimator=estimator, seed=0)
    assert [first(report)[column] for column in ("low", "high", "verdict")] == [0, 1, "cannot tell"]
    assert "100% of its choices" in report.diagnostics()["reason"][0]
    assert "never shows 'z'" in report.notes[0]


@pytest.mark.parametrize("estimator", ["dr", "ips", "snips", "dm"])
@pytest.mark.parametrize("rows", [1, 3])
def test_an_arm_that_is_barely_shown_and_absent_from_most_folds_gets_a_wide_interval(shop, estimator, rows):
    log = pl.concat(
        [shop(3000), shop(rows).with_columns(arm=pl.lit("z"), reward=pl.lit(1, pl.Int64), propensity=rows / 3000)]
    )
    report = pa.evaluate(log, pa.Always("z"), context=CONTEXT, estimator=estimator, seed=0)
    assert first(report)["verdict"] == "cannot tell"
    assert first(report)["high"] - first(report)["low"] > 0.7
    assert report.diagnostics()["more_rows"][0] == pytest.approx(3000 * (30 / rows - 1), rel=0.05)


@pytest.mark.parametrize("estimator", ["dr", "ips", "snips", "dm", "replay"])
@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize("rows", [1, 2, 7])
def test_a_tiny_log_gives_finite_numbers_and_no_verdict(shop, estimator, adaptive, rows):
    options = {"context": CONTEXT, "estimator": estimator, "adaptive": adaptive, "seed": 0}
    summary = pa.evaluate(shop(rows), [pa.Always("a"), LEARNER], **options).summary()
    assert np.isfinite(summary.drop("policy", "verdict").to_numpy()).all()
    assert summary["verdict"].to_list() == [None, "cannot tell", "cannot tell"]


def test_a_log_without_one_click_claims_no_certainty(shop):
    found = first(pa.evaluate(shop(900).with_columns(reward=0), pa.Always("a")))
    assert (found["value"], found["verdict"]) == (0, "cannot tell")
    assert found["high"] == pytest.approx(3.69 / 300, rel=0.15)


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e9, 0), (1, 1e6), (1, -50)])
def test_the_rewards_units_change_nothing(shop, scale, shift):
    log, options = shop(3000, skewed=True), {"context": CONTEXT, "seed": 0}
    plain = first(pa.evaluate(log, LEARNER, **options))
    moved = first(pa.evaluate(log.with_columns(pl.col("reward") * float(scale) + shift), LEARNER, **options))
    for column in ("lift", "lift_low", "lift_high"):
        assert moved[column] / scale == pytest.approx(plain[column], abs=1e-3)


def test_estimated_propensities_undo_a_skew_that_the_context_explains(shop):
    log = shop(20_000, skewed=True).drop("propensity")
    report = pa.evaluate(log, pa.Always("a"), propensity="estimate", context=CONTEXT, estimator="ips")
    assert first(report)["value"] == pytest.approx(0.4, abs=0.02)
    assert "were estimated" in report.notes[0]
    blind = pa.evaluate(log, pa.Always("a"), propensity="estimate", estimator="ips")
    assert first(blind)["value"] == pytest.approx(log.filter(arm="a")["reward"].mean())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": "best"}, "'dr', 'ips'"),
        ({"model": "Linear"}, "Expected a model"),
        ({"model": pa.Linear(), "estimator": "ips"}, "uses no model"),
        ({"adaptive": "yes"}, "True, False or None"),
        ({"seed": -1}, "seed is -1"),
        ({"estimator": "replay", "position": "reward"}, "not a slate"),
        ({"policies": []}, "0 candidates"),
        ({"policies": [3]}, "A candidate is a policy"),
        ({"policies": pa.Auto}, "is a class"),
        ({"policies": pa.PerContext(pa.Greedy())}, "needs a context"),
        ({"policies": pa.Thompson(pa.Beta()), "reward": "age"}, "from 0 to 1, but 'age'"),
    ],
)
def test_bad_options_are_refused(shop, options, message):
    with pytest.raises(pa.InputError, match=message):
        pa.evaluate(shop(100), **options)


@pytest.mark.parametrize("estimator", ["dr", "ips"])
def test_sorting_a_long_log_changes_no_interval(shop, estimator):
    log = shop(60_000, skewed=True)
    plain, ordered = (
        first(pa.evaluate(each, pa.Always("a"), estimator=estimator, seed=0))
        for each in (log, log.sort("arm", "reward"))
    )
    assert ordered["high"] - ordered["low"] == pytest.approx(plain["high"] - plain["low"], rel=0.06)


def test_a_floor_counts_only_in_replay(shop):
    policy = pa.Floor(pa.Always("c"), explore=0.75)
    assert first(pa.evaluate(shop(), policy, seed=0))["value"] == pytest.approx(0.2, abs=0.02)
    assert first(pa.evaluate(shop(), policy, estimator="replay"))["value"] == pytest.approx(0.3, abs=0.02)
