"""Contexts: learned, logged, and refused at the door when they could not be learned later."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import polyarm as pa

BEST = {"phone": "short", "desktop": "long"}


def teach(experiment, rounds):
    random = np.random.default_rng(0)
    for _ in range(rounds):
        visitors = pl.DataFrame({"device": random.choice(list(BEST), 100), "age": random.uniform(18, 80, 100)})
        decisions = experiment.decide_many(visitors)
        rates = [
            0.8 if BEST[device] == each.arm else 0.2 for device, each in zip(visitors["device"], decisions, strict=True)
        ]
        experiment.reward_many([each.id for each in decisions], random.random(100) < rates)


def test_the_default_learns_an_arm_for_each_context(store):
    experiment = store.create("e", ["short", "long"])
    teach(experiment, rounds=8)
    for device, arm in BEST.items():
        values = experiment.bandit().values({"age": 40, "device": device})
        assert max(values, key=values.get) == arm


def test_a_context_may_begin_late_but_not_stop(store):
    experiment = store.create("e", ["a"])
    experiment.reward(experiment.decide().id, 1)
    waiting = experiment.decide()
    experiment.reward(experiment.decide({"age": 30, "member": True, "city": None}).id, 0)
    experiment.reward(waiting.id, 1)
    with pytest.raises(pa.InputError, match=r"Send \{\}"):
        experiment.decide()
    experiment.decide({"city": "007"})
    assert experiment.log().select("^context.*$").to_dict(as_series=False) == {
        "context.age": [None, None, 30, None],
        "context.member": [None, None, True, None],
        "context.city": [None, None, None, "007"],
    }
    assert experiment.bandit().summary({})["count"].to_list() == [3]
    assert experiment.report().alarms == []


def test_a_feature_keeps_its_kind_before_it_is_learned_and_on_every_replica(database, reach):
    one = reach(database).create("e", 2)
    other = reach(database).experiment("e")
    other.decide({})
    one.decide({"age": 30})
    with pytest.raises(pa.InputError, match="'age' has held number"):
        other.decide({"age": "thirty"})


def test_a_refused_batch_leaves_no_feature_behind(embedded):
    experiment = embedded.create("e", 2)
    experiment.decide({})
    with pytest.raises(pa.InputError, match=r"decisions\.1: Feature 'x'"):
        experiment.decide_many([{"x": 1}, {"x": "one"}])
    experiment.decide({"x": "one"})
    assert experiment.log()["context.x"].to_list() == [None, "one"]


def test_a_list_keeps_its_length(embedded):
    experiment = embedded.create("e", 2, pa.UCB(model=pa.Linear()))
    experiment.reward(experiment.decide(np.array([1.0, 2.0])).id, 1)
    with pytest.raises(pa.InputError, match="a list of 2, but got a list of 3"):
        experiment.decide([1, 2, 3])
    with pytest.raises(pa.InputError, match="at least 1"):
        embedded.create("empty", 2).decide([])
    assert experiment.log().select("context.0", "context.1").rows() == [(1, 2)]


def test_a_learner_for_each_context_takes_a_single_value(embedded):
    experiment = embedded.create("e", ["a"], pa.PerContext(pa.Greedy()))
    decisions = experiment.decide_many(["uk", "fr"])
    experiment.reward_many([each.id for each in decisions], [1, 3])
    assert [experiment.bandit().values(country)["a"] for country in ("uk", "fr")] == [1, 3]


def test_a_policy_that_cannot_use_a_context_refuses_it_and_is_unharmed(embedded):
    experiment = embedded.create("e", 2, pa.UCB())
    with pytest.raises(pa.InputError, match="Linear"):
        experiment.decide({"age": 30})
    experiment.decide()
    assert [event.kind for event in experiment.events()] == ["create"]


@pytest.mark.parametrize(
    "context", [{"x": float("inf")}, {"x": {"y": 1}}, {"x": "a\0"}, {"x": "\ud800"}, {"x": 10**400}]
)
def test_a_bad_value_is_refused_by_name(embedded, context):
    with pytest.raises(pa.InputError, match=r"context\.x"):
        embedded.create("e", 2).decide(context)


def test_a_row_that_the_learner_refuses_blocks_no_other_and_raises_an_alarm(embedded, monkeypatch):
    experiment = embedded.create("e", ["a"], pa.Greedy())
    update_many = pa.Bandit.update_many

    def choosy(bandit, arms, rewards, *rest):
        if 13 in rewards:
            raise pa.InputError("Unlucky.")
        update_many(bandit, arms, rewards, *rest)

    monkeypatch.setattr(pa.Bandit, "update_many", choosy)
    experiment.reward_many([each.id for each in experiment.decide_many(4)], [1, 13, 2, 3])
    assert experiment.bandit().values() == {"a": 2}
    (alarm,) = experiment.report().alarms
    assert (alarm.kind, "Unlucky." in alarm.message) == ("not_learned", True)


def test_table_rows_of_any_library_are_named_contexts(embedded):
    experiment = embedded.create("e", 2)
    frame = pd.DataFrame({"age": [30, None], "town": ["007", "7"]})
    experiment.decide(next(frame.itertuples(index=False)))
    experiment.decide(frame.iloc[1])
    experiment.decide(pl.from_pandas(frame)[0])
    experiment.decide_many(frame)
    assert experiment.log().select("context.age", "context.town").rows() == [
        *[(30, "007"), (None, "7")],
        (30, "007"),
        *[(30, "007"), (None, "7")],
    ]


def test_replicas_lay_features_out_by_the_log_not_by_what_each_saw_first(file, reach):
    one = reach(file).create("e", ["a"], pa.Greedy(pa.Linear()))
    first = one.decide({"x": 1})
    other = reach(file).experiment("e")
    second = other.decide({"x": 500, "y": 3})
    one.reward_many([first.id, second.id], [1, 5])
    assert one.bandit().values({"y": 1}) == other.bandit().values({"y": 1})


NOON = datetime(2030, 1, 31, 12, tzinfo=UTC)


def test_a_time_in_any_form_is_logged_in_utc(store, tmp_path):
    experiment = store.create("e", 2)
    for given in (
        NOON.replace(tzinfo=None, microsecond=5),
        NOON.astimezone(timezone(timedelta(hours=2))),
        np.datetime64("2030-01-31T12:00", "ns"),
        pd.Timestamp(NOON),
        {"time": "2030-01-31T13:00+01:00"},
        date(2030, 1, 31),
        time(12),
        pd.NaT,
    ):
        experiment.decide({"when": given})
    experiment.decide_many(pl.DataFrame({"when": [NOON]}))
    expected = [*[NOON] * 5, NOON.replace(hour=0), NOON.replace(year=1970, day=1), None, NOON]
    assert experiment.log()["context.when"].to_list() == expected
    experiment.export(tmp_path / "log.csv")
    assert pl.read_csv(tmp_path / "log.csv", try_parse_dates=True)["context.when"].to_list() == expected


@pytest.mark.parametrize("form", [lambda day: {"time": day, "n": 1}, lambda day: [day, 1]])
def test_dates_teach_what_they_teach_a_bandit(store, form):
    policy = pa.Greedy(pa.Linear())
    experiment, bandit = store.create("e", ["a"], policy), pa.Bandit(["a"], policy)
    days = [date(2030, 1, day) for day in range(1, 29)]
    contexts, weekends = list(map(form, days)), [day.weekday() > 4 for day in days]
    experiment.reward_many([each.id for each in experiment.decide_many(contexts)], weekends)
    bandit.update_many(["a"] * 28, weekends, contexts)
    saturday = form(date(2030, 2, 2))
    assert experiment.bandit().values(saturday) == pytest.approx(bandit.values(saturday))
    assert bandit.values(saturday)["a"] > 0.7


def test_any_name_and_value_comes_back_from_the_log(embedded):
    context = {"*": "007", "^a$": datetime(1, 1, 1, tzinfo=UTC), 'a"\né': 0.1 + 0.2, "big": 1e30, "t": '{"time":\n'}
    experiment = embedded.create("e", 2)
    experiment.decide_many([context, {"unset": None}])
    first, second = (row[8:] for row in experiment.log().rows())
    assert (first, second) == (tuple(context.values()), (None,) * 5)


def test_an_arm_may_have_a_date_among_its_features(store):
    experiment = store.create("e", {"a": {"since": date(2020, 1, 1)}, "b": {"since": date(2030, 1, 1)}})
    experiment.add_arm("c", {"since": NOON})
    assert experiment.decide(arms=["c"]).arm == "c"


def test_durations_decimals_and_numpy_values_keep_their_meaning(embedded):
    experiment = embedded.create("e", 2)
    experiment.decide({"a": timedelta(minutes=1), "b": Decimal("1.5"), "c": np.True_, "d": np.str_("2030-01-31")})
    assert experiment.log().select("^context.*$").row(0) == (60, 1.5, True, "2030-01-31")
    with pytest.raises(pa.InputError, match="'d' has held text"):
        experiment.decide({"d": NOON})


@pytest.mark.parametrize(
    "when", [{"time": "soon"}, {"time": 5}, {"time": "0001-01-01T00:00+01:00"}, np.datetime64("12000-01-01")]
)
def test_a_time_that_is_none_is_refused_by_name(embedded, when):
    with pytest.raises(pa.InputError, match="when"):
        embedded.create("e", 2).decide({"when": when})
