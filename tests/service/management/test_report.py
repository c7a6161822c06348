"""The verdict, the alarms and the log, from traffic through a store."""

import polars as pl
import pytest

import polyarm as pa


def test_an_empty_experiment_claims_nothing(store):
    report = store.create("e", ["a", "b"]).report()
    assert (report.verdict, report.winner, report.gain.value, report.alarms) == ("running", None, None, [])
    assert report.table.select("arm", "count", "value", "low").rows() == [("a", 0, None, None), ("b", 0, None, None)]
    assert "too few decisions" in repr(report)


def test_a_clear_winner_is_named_with_its_gain(store, feed):
    experiment = store.create("e", ["a", "b"])
    feed(experiment, {"a": 0.1, "b": 0.7}, rounds=30)
    report = experiment.report()
    assert (report.verdict, report.winner, report.alarms) == ("winner", "b", [])
    means = experiment.log().group_by("arm").agg(pl.mean("reward")).sort("arm")["reward"]
    assert report.table["value"].to_list() == pytest.approx(means.to_list())
    assert 0 < report.gain.low < report.gain.value < report.gain.high
    assert sum(sum(period.decisions) for period in report.traffic) == report.decisions == 3000
    experiment.conclude()
    feed(experiment, {"b": 0.7}, rounds=3)
    assert experiment.report().gain == report.gain


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("rewards", "reward_range"),
    [
        ([5], None),
        ([0], None),
        ([1e30, -1e30], None),
        ([-1e-300, 0], None),
        ([0, 1e-300], (0, 1e-300)),
        ([0, 1], (-1e30, 1e30)),
    ],
)
def test_extreme_rewards_give_no_winner_among_identical_arms(embedded, rewards, reward_range):
    experiment = embedded.create("e", 2, pa.Uniform(), reward_range=reward_range)
    experiment.reward_many([each.id for each in experiment.decide_many(600)], (rewards * 600)[:600])
    report = experiment.report()
    assert (report.verdict, report.alarms) == ("running", [])
    assert all(arm.low <= arm.value <= arm.high for arm in report.arms)


def test_arms_within_the_margin_are_equivalent(embedded):
    experiment = embedded.create("e", ["a", "b"], pa.Uniform(), margin=0.1)
    experiment.reward_many([each.id for each in experiment.decide_many(6000)], [0.4, 0.6] * 3000)
    assert experiment.report().verdict == "equivalent"


def test_zeros_alone_do_not_make_arms_of_unknown_scale_equivalent(embedded, feed):
    experiment = embedded.create("e", ["a", "b"], pa.Uniform(), margin=0.1)
    feed(experiment, {"a": 0, "b": 0}, rounds=10)
    assert experiment.report().verdict == "running"


@pytest.mark.parametrize(("reward_range", "exact"), [(None, False), ((0, 50), True)])
def test_unbounded_rewards_are_called_asymptotic(embedded, reward_range, exact):
    experiment = embedded.create("e", [10, 40], pa.Uniform(), reward_range=reward_range)
    decisions = experiment.decide_many(600)
    experiment.reward_many([each.id for each in decisions], [each.arm + n % 3 for n, each in enumerate(decisions)])
    report = experiment.report()
    assert (report.winner, report.exact, "asymptotic" in report.explanation) == (40, exact, not exact)


def test_an_arm_kept_for_the_best_customers_does_not_win_by_them(embedded):
    experiment = embedded.create("e", ["members", "anyone"], pa.Uniform())
    for arms, reward in ((None, 1), (["anyone"], 0)):
        experiment.reward_many([each.id for each in experiment.decide_many(1000, arms)], [reward] * 1000)
    report = experiment.report()
    assert report.arms[0].low > report.arms[1].high
    assert (report.verdict, report.compared, report.alarms) == ("running", 1000, [])


def test_an_arm_added_in_good_times_does_not_win_by_them(embedded, feed):
    experiment = embedded.create("e", ["a", "b"], pa.Uniform())
    feed(experiment, {"a": 0, "b": 0}, rounds=10)
    experiment.add_arm("c")
    feed(experiment, {"a": 1, "b": 1, "c": 1}, rounds=1, size=10)
    assert experiment.report().compared == 10


def test_an_even_split_that_delivers_none_of_one_arm_raises_the_alarm(embedded, clock):
    experiment = embedded.create("e", ["a", "b", "c"], pa.Uniform(), wait=1, default_reward=None)
    delivered = [each for each in experiment.decide_many(1500) if each.arm != "a"]
    experiment.reward_many([each.id for each in delivered], [each.arm == "b" for each in delivered])
    clock.advance(1)
    report = experiment.report()
    assert (report.verdict, [alarm.kind for alarm in report.alarms]) == ("running", ["sample_ratio"])
    assert "'a'" in report.alarms[0].message


def test_rewards_that_stop_raise_the_alarm_until_they_return(embedded, clock, feed):
    experiment = embedded.create("e", ["a", "b"], pa.Uniform(), wait=1)
    feed(experiment, {"a": 0.5, "b": 0.5}, rounds=2)
    experiment.decide_many(100, arms=["b"])
    assert experiment.report().alarms == []
    clock.advance(1)
    (alarm,) = experiment.report().alarms
    assert (alarm.kind, "for 'b': none for the last 100" in alarm.message) == ("rewards_stopped", True)
    feed(experiment, {"a": 0.5, "b": 0.5}, rounds=1)
    assert experiment.report().alarms == []


def test_rewards_that_never_came_raise_the_alarm(embedded, clock):
    experiment = embedded.create("e", 2, wait=1)
    experiment.decide_many(5000)
    clock.advance(1)
    assert [alarm.kind for alarm in experiment.report().alarms] == ["rewards_stopped"]


def test_traffic_over_a_year_takes_few_periods(embedded, clock):
    experiment = embedded.create("e", ["a"])
    for _ in range(120):
        experiment.decide()
        clock.advance(3 * 86_400)
    report = experiment.report()
    assert 48 <= len(report.traffic) <= 96
    assert sum(period.decisions[0] for period in report.traffic) == 120


def test_the_exported_csv_is_inert_in_a_spreadsheet(store, tmp_path):
    experiment = store.create("e", ["=1+1", "b"])
    experiment.decide({"@name": "+cmd"}, arms=["=1+1"], unit="-u", id="=id")
    experiment.export(tmp_path / "log.csv")
    row = pl.read_csv(tmp_path / "log.csv").row(0, named=True)
    cells = [row[name] for name in ("id", "unit", "eligible", "arm", "context.@name")]
    assert cells == ["'=id", "'-u", '["=1+1"]', "'=1+1", "'+cmd"]
