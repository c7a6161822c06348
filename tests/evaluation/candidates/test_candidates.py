import numpy as np
import polars as pl
import pytest

import polyarm as pa
from polyarm.evaluation.estimators import scoring

CONTEXT = ["device", "age"]


def value(log, candidate, **options):
    return pa.evaluate(log, [candidate], seed=0, **options).summary()["value"][1]


def ideal(log):
    phone = (log["device"] == "phone").to_numpy()
    return pl.DataFrame({"c": 0.0 * phone, "b": 1.0 - phone, "a": 1.0 * phone})


def test_a_table_of_probabilities_is_matched_by_column_name(shop, tmp_path):
    log = shop(skewed=True)
    matched = log.filter((pl.col("arm") == "a") == (pl.col("device") == "phone"), pl.col("arm") != "c")
    by_hand = (matched["reward"] / matched["propensity"]).sum() / len(log)
    ideal(log).write_csv(tmp_path / "plan.csv")
    for table in (ideal(log), ideal(log).to_pandas(), tmp_path / "plan.csv", str(tmp_path / "plan.csv")):
        assert value(log, table, estimator="ips") == pytest.approx(by_hand)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table[:-1], "99 rows of probabilities, and the log has 100"),
        (lambda table: table.drop("c"), "no column of probabilities for 'c'"),
        (lambda table: table.with_columns(c=0.5), "row 0: .* sum to 1.5"),
        (lambda table: table.with_columns(c=-0.5), "row 0: column 'c' has -0.5"),
        (lambda table: table.with_columns(c=np.nan), "row 0: column 'c'"),
    ],
)
def test_a_bad_table_of_probabilities_is_refused(shop, spoil, message):
    with pytest.raises(pa.InputError, match=message):
        value(shop(100), spoil(ideal(shop(100))))


def test_a_table_can_win_but_the_best_bandit_is_the_next_one(shop):
    report = pa.evaluate(shop(), {"plan": ideal(shop()), "just a": pa.Always("a")}, seed=0)
    assert (report.winner, report.best.policy) == ("plan", pa.Always("a"))
    assert "cannot decide" in report.notes[-1]


def test_names_never_repeat(shop):
    names = pa.evaluate(shop(100), ["Uniform", "Uniform"]).summary()["policy"].to_list()
    assert names == ["logged", "Uniform()", "Uniform() #2"]


def test_a_fitted_bandit_is_judged_as_it_stands_and_left_alone(shop):
    earlier, bandit = shop(seed=1), pa.Bandit(["c", "b", "a"], pa.EpsilonGreedy(0.6, pa.Linear()), seed=0)
    bandit.update_many(earlier["arm"], earlier["reward"], earlier.select(CONTEXT))
    before = bandit.to_bytes()
    assert value(shop(), bandit, context=CONTEXT) == pytest.approx(0.44, abs=0.02)
    assert value(shop(), bandit.greedy(), context=CONTEXT) == pytest.approx(0.6, abs=0.03)
    assert bandit.to_bytes() == before
    with pytest.raises(pa.InputError, match="learned from 'device', but the context names only 'age'"):
        value(shop(100), bandit, context="age")
    with pytest.raises(pa.InputError, match="none was named"):
        value(shop(100), bandit)


def test_a_bandit_fitted_on_arrays_gets_the_columns_in_order(shop):
    earlier, log = (shop(seed=seed).with_columns(phone=1 * (pl.col("device") == "phone")) for seed in (1, 0))
    bandit = pa.Bandit(["a", "b", "c"], pa.Greedy(pa.Linear()))
    bandit.update_many(earlier["arm"], earlier["reward"], earlier["phone", "age"].to_numpy())
    assert value(log, bandit, context=["phone", "age"]) == pytest.approx(0.6, abs=0.03)


def test_a_bandit_with_a_learner_for_each_plain_value_gets_plain_values(shop):
    bandit = pa.Bandit(["a", "b", "c"], pa.PerContext(pa.Greedy()))
    bandit.update_many(["a", "b"], [1, 1], ["phone", "laptop"])
    assert value(shop(), bandit, context="device") == pytest.approx(0.6, abs=0.03)
    with pytest.raises(pa.InputError, match="learned nothing about"):
        value(shop(100), bandit, context=CONTEXT)


def test_a_bandit_with_an_arm_that_the_log_lacks_is_unsupported_there(shop):
    report = pa.evaluate(shop(), pa.Bandit(["a", "z"], pa.Uniform()), seed=0)
    assert report.diagnostics()["unsupported"][0] == pytest.approx(0.5, abs=0.03)


def test_an_integer_arm_matches_its_plain_decimal_text_alone(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("arm,reward\n" + "7,1\n007,0\n" * 100)
    assert [value(path, pa.Always(arm), propensity=0.5, estimator="ips") for arm in (7, "7", "007")] == [1, 1, 0]
    assert value(path, pa.Bandit([7], pa.Uniform()), propensity=0.5, estimator="ips") == 1


def test_the_winner_keeps_a_frames_integer_arms():
    log = {"arm": [10, 2] * 200, "reward": [1, 0] * 200}
    best = pa.evaluate(log, pa.Greedy(), propensity=0.5, seed=0).best
    assert (best.arms, best.choose()) == ([2, 10], 10)


def slates(rows=9000):
    """Arms pay 0.8, 0.5 and 0.2 in the first position, and half of that in the second."""
    random = np.random.default_rng(0)
    arm, position = random.integers(3, size=rows), random.integers(1, 3, size=rows)
    return pl.DataFrame({"arm": arm, "slot": position, "reward": random.random(rows) < (0.8 - 0.3 * arm) / position})


def test_a_learner_fills_a_slate_with_distinct_arms():
    options = {"propensity": 1 / 3, "position": "slot"}
    assert value(slates(), pa.Greedy(), **options) == pytest.approx((0.8 + 0.25) / 2, abs=0.025)
    assert value(slates(), pa.Always(0), **options) == pytest.approx((0.8 + 0.4) / 2, abs=0.025)


def test_a_position_that_only_one_row_has_still_works():
    log = slates().with_columns(pl.when(pl.int_range(pl.len()) == 5).then(9).otherwise("slot").alias("slot"))
    assert value(log, pa.Greedy(), propensity=1 / 3, position="slot") == pytest.approx(0.525, abs=0.025)


@pytest.mark.parametrize("estimator", ["dr", "replay"])
@pytest.mark.parametrize("policy", [pa.Always("a"), pa.EpsilonGreedy(0, pa.Average())])
def test_a_candidate_chooses_among_each_rows_eligible_arms(estimator, policy):
    arms = ["a", "b", "b", "c"] * 500
    log = {
        "arm": arms,
        "reward": [{"a": 3, "b": 1, "c": 1}[arm] for arm in arms],
        "offer": ["a|b", "a|b", "b|c", "b|c"] * 500,
    }
    report = pa.evaluate(log, policy, propensity=0.5, eligible="offer", estimator=estimator, seed=0)
    assert report.summary()["value"][1] == pytest.approx(2, abs=0.07)
    assert report.summary()["verdict"][1] == "better"


def test_a_costly_learner_is_fitted_and_judged_on_a_sample(shop, monkeypatch):
    monkeypatch.setattr(scoring, "COSTLY_JUDGED", 3000)
    monkeypatch.setattr(scoring, "COSTLY_FITTED", 3000)
    summary = pa.evaluate(shop(30_000), [pa.Auto(), pa.Greedy(pa.Linear())], context=CONTEXT, seed=0).summary()
    assert summary["effective_rows"][2] == pytest.approx(30_000 * 2 / 3 / 3, rel=0.1)
    assert summary["effective_rows"][1] == pytest.approx(3000 * 2 / 3 / 3, rel=0.1)
    assert summary["low"][1] < 0.6 < summary["high"][1]


def test_a_users_own_estimator_can_be_a_fitted_candidate_and_the_reward_model(shop):
    from sklearn.tree import DecisionTreeRegressor

    class Stump(DecisionTreeRegressor):
        pass

    model, earlier = pa.Regressor(Stump(max_depth=1)), shop(600, seed=1)
    bandit = pa.Bandit(["a", "b", "c"], pa.Greedy(model))
    bandit.update_many(earlier["arm"], earlier["reward"], earlier.select("device"))
    assert value(shop(600), bandit, context="device", model=model) == pytest.approx(0.6, abs=0.08)


@pytest.mark.parametrize("name", ["*", "^a$"])
@pytest.mark.parametrize("options", [{"estimator": "replay"}, {"position": "slot"}, {"propensity": "estimate"}])
def test_a_context_column_may_be_named_like_a_pattern(shop, name, options):
    plain = shop(600).with_columns(slot=pl.int_range(pl.len()) % 2)
    odd = pl.DataFrame({name if column.name == "device" else column.name: column for column in plain})
    policy = pa.PerContext(pa.EpsilonGreedy(0.1))
    assert value(odd, policy, context=name, **options) == pytest.approx(
        value(plain, policy, context="device", **options)
    )
