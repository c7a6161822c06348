"""Deciding, rewarding and settling, alike over a file, PostgreSQL and HTTP."""

import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import polyarm as pa
from polyarm.service.errors import ExistsError, NotFoundError, UnavailableError
from polyarm.service.state.experiment_state import ExperimentState


def test_a_decision_is_logged_with_its_exact_propensity(store):
    experiment = store.create("e", ["a", "b"], pa.Always("a"), explore=0.2)
    decisions = experiment.decide_many(500)
    assert {(each.arm, round(each.propensity, 12)) for each in decisions} == {("a", 0.9), ("b", 0.1)}
    assert 20 < sum(each.arm == "b" for each in decisions) < 90
    log = experiment.log()
    assert log.columns == ["id", "time", "unit", "eligible", "arm", "propensity", "reward", "settled"]
    assert log.select("id", "arm", "propensity").rows() == [(d.id, d.arm, d.propensity) for d in decisions]


def test_a_repeated_id_returns_the_first_answer(store):
    experiment = store.create("e", 50)
    first = experiment.decide(id="visit")
    assert experiment.decide(id="visit", arms=[(first.arm + 1) % 50]) == first
    again, new, repeated = experiment.decide_many(3, ids=["visit", 7, "7"])
    assert (again, new) == (first, repeated)
    assert experiment.log()["id"].to_list() == ["visit", "7"]


def test_experiments_do_not_share_ids_or_units(store):
    one, other = store.create("one", ["a"]), store.create("other", ["b"])
    assert [each.decide(id="x", unit="u").arm for each in (one, other)] == ["a", "b"]
    assert [one.reward("x", 1), other.reward("x", 0)] == ["accepted", "accepted"]


def test_a_reward_counts_once_and_every_status_is_told(store, clock):
    experiment = store.create("e", ["a"], wait="1m")
    experiment.decide_many(2, ids=["prompt", "slow"])
    statuses = experiment.reward_many(["prompt", "prompt", "prompt", "nobody"], [1, 1, 0.5, 1])
    assert statuses == ["accepted", "duplicate", "conflict", "unknown"]
    clock.advance(60)
    assert [experiment.reward("slow", 1), experiment.reward("prompt", 1)] == ["late", "duplicate"]
    assert experiment.log()["reward"].to_list() == [1, 0]
    assert experiment.bandit().summary()["count"].to_list() == [2]


def test_summed_rewards_add_by_event_until_the_wait_ends(store, clock):
    experiment = store.create("e", ["a"], wait=timedelta(minutes=1), rewards="sum", reward_range=(0, 100))
    experiment.decide(id="d")
    sent = [(30, "shoes"), (30, "shoes"), (31, "shoes"), (12.5, "socks"), (1, None), (1, None)]
    statuses = [experiment.reward("d", *each) for each in sent]
    assert statuses == ["accepted", "duplicate", "conflict", "accepted", "accepted", "duplicate"]
    with pytest.raises(pa.InputError, match=r"would be 103\.5"):
        experiment.reward("d", 60, "coat")
    assert experiment.report().waiting == 1
    clock.advance(60)
    assert experiment.reward("d", 5, "hat") == "late"
    assert experiment.report().table["value"].to_list() == [43.5]


def test_quick_successes_do_not_count_before_earlier_failures(store, clock):
    experiment = store.create("e", ["a"], wait="1h")
    experiment.decide_many(4, ids=["won", "lost", "won later", "lost later"])
    experiment.reward_many(["won", "won later"], [1, 1])
    report = experiment.report()
    assert (report.settled, report.waiting) == (1, 3)
    assert report.waiting_until == experiment.log()["time"].max() + timedelta(hours=1)
    assert experiment.log().select("reward", "settled").rows() == [(1, True), (None, False), (1, False), (None, False)]
    assert experiment.bandit().summary()["count"].to_list() == [1]
    clock.advance(3600)
    report = experiment.report()
    assert (report.settled, report.waiting, report.waiting_until, report.arms[0].value) == (4, 0, None, 0.5)


def test_a_recently_added_arm_is_not_flattered_by_its_quick_successes(embedded, clock):
    experiment = embedded.create("e", ["old"], pa.Uniform(), wait="10s")
    random = np.random.default_rng(0)
    for second in range(30):
        if second == 17:
            experiment.add_arm("new")
        ids = [each.id for each in experiment.decide_many(500) if random.random() < 0.2]
        experiment.reward_many(ids, [1] * len(ids))
        clock.advance(1)
    assert experiment.report().table["value"].to_list() == pytest.approx([0.2, 0.2], abs=0.06)


def test_with_no_default_a_missing_reward_is_unknown(store, clock):
    experiment = store.create("e", ["a"], wait=1, default_reward=None)
    experiment.decide_many(3, ids=["x", "y", "z"])
    experiment.reward("y", 1)
    clock.advance(1)
    report = experiment.report()
    assert (report.settled, report.arms[0].count, report.arms[0].value) == (3, 1, 1)
    assert experiment.log()["reward"].to_list() == [None, 1, None]


def test_a_unit_keeps_its_arm_and_is_one_observation(store, clock):
    experiment = store.create("e", 50, wait="1h")
    first = experiment.decide(unit=7)
    clock.advance(3000)
    assert experiment.decide_many(2, units=["7", 7]) == [first, first]
    own = experiment.decide(unit="7", id="second visit")
    assert (own.id, own.arm, own.propensity) == ("second visit", first.arm, first.propensity)
    assert experiment.decide(id="second visit") == own
    assert [experiment.reward("second visit", 1), experiment.reward(first.id, 1)] == ["accepted", "duplicate"]
    assert experiment.log().select("unit", "reward").rows() == [("7", 1)]


def test_a_units_wait_runs_from_its_first_decision(store, clock):
    experiment = store.create("e", 2, wait="1h")
    experiment.decide(unit="u")
    clock.advance(3599)
    again = experiment.decide(unit="u", id="again")
    clock.advance(1)
    assert experiment.reward(again.id, 1) == "late"


def test_only_eligible_arms_are_chosen(store):
    experiment = store.create("e", ["a", "b", "c"])
    only = experiment.decide(arms=["c"])
    assert (only.arm, only.propensity) == ("c", pytest.approx(1))
    assert {each.arm for each in experiment.decide_many(60, arms=["c", "a"])} == {"a", "c"}
    experiment.decide(arms=["a", "b", "c"])
    assert experiment.log()["eligible"].gather([0, 1, -1]).to_list() == [["c"], ["a", "c"], None]


def test_it_learns_and_keeps_a_tenth_spread_evenly(embedded, feed):
    experiment = embedded.create("e", ["a", "b"])
    feed(experiment, {"a": 0.1, "b": 0.6}, rounds=30)
    decisions = experiment.decide_many(500)
    assert Counter(each.arm for each in decisions)["b"] > 425
    assert experiment.log()["propensity"].min() >= 0.05 - 1e-12


def test_threads_share_commits_and_lose_nothing(store):
    experiment = store.create("e", 3)

    def visit(number):
        # Every id is sent by two threads at about the same time.
        decision = experiment.decide(id=number // 2)
        return decision.arm, experiment.reward(decision.id, 1)

    with ThreadPoolExecutor(8) as pool:
        arms, statuses = zip(*pool.map(visit, range(200)), strict=True)
    assert arms[::2] == arms[1::2]
    assert Counter(statuses) == {"accepted": 100, "duplicate": 100}
    assert experiment.report().settled == 100


def test_a_bad_row_refuses_its_whole_batch(store):
    experiment = store.create("e", ["a", "b"], pa.Thompson(pa.Beta()))
    experiment.decide_many(2, ids=["x", "y"])
    for bad in (3, math.nan, math.inf, "1", None):
        with pytest.raises(pa.InputError, match=r"rewards\.1"):
            experiment.reward_many(["x", "y"], [1, bad])
    assert experiment.log()["reward"].null_count() == 2


def test_numpy_values_are_taken(store):
    experiment = store.create("e", np.arange(3), wait=np.float32(5))
    decision = experiment.decide(arms=np.array([2]), unit=np.int64(4), id=np.str_("d"))
    assert (decision.arm, experiment.reward("d", np.True_)) == (2, "accepted")
    assert experiment.reward("d", Decimal("1.00")) == "duplicate"
    assert experiment.reward_many(pl.Series(["d"]), np.ones(1)) == ["duplicate"]


@pytest.mark.parametrize(
    ("wait", "seconds"), [("5ms", 0.005), ("0.2s", 0.2), (" 10 m\n", 600), ("1h30m", 5400), ("366d", 366 * 86_400)]
)
def test_a_wait_is_read_from_text(embedded, wait, seconds):
    assert embedded.create("e", 2, wait=wait).report().wait == seconds


def test_a_job_that_is_always_sent_back_is_given_up(store, monkeypatch):
    experiment = store.create("e", 2)
    monkeypatch.setattr(ExperimentState, "is_current", lambda *_: False)
    with pytest.raises(UnavailableError, match="changed too often"):
        experiment.decide()


def test_names_are_unique_and_must_exist(store):
    store.create("e", 2)
    with pytest.raises(ExistsError, match="already"):
        store.create("e", 3)
    for name in ("other", "../e", "e\0", 5):
        with pytest.raises(NotFoundError, match="no experiment named"):
            store.experiment(name)
    assert store.experiments() == ["e"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"arms": []}, "at least 1"),
        ({"arms": None, "margin": 0.1}, "margin is for a verdict"),
        ({"arms": ["a", "a"]}, "must differ"),
        ({"arms": [1, "1"]}, "must differ"),
        ({"arms": ["a", 1.5]}, r"arms\.1: got 1\.5"),
        ({"arms": "ab"}, "arms: got 'ab'"),
        ({"arms": 10**9}, "20000"),
        ({"name": "a/b"}, "letters, digits"),
        ({"wait": "soon"}, "'1h'"),
        ({"wait": "1,5h"}, "'1h'"),
        ({"wait": "10"}, "'1h'"),
        ({"wait": "9" * 400 + "d"}, "'1h'"),
        ({"wait": "-1h"}, "greater than 0"),
        ({"wait": 0}, "greater than 0"),
        ({"explore": 1.5}, r"explore: got 1\.5"),
        ({"margin": -1}, "margin"),
        ({"rewards": "last"}, "'first' or 'sum'"),
        ({"reward_range": (1, 1)}, "low end"),
        ({"reward_range": (1, 5)}, "default_reward is 0"),
        ({"reward_range": (0, 5), "policy": "Thompson(Beta())"}, "from 0 to 1"),
        ({"policy": "EpsilonGreedy(1.5)"}, r"1\.5"),
        ({"policy": pa.UCB}, "Call it"),
        ({"policy": "Always('c')"}, "'c'"),
    ],
)
def test_bad_settings_are_refused_by_name(embedded, settings, words):
    with pytest.raises(pa.InputError, match=words):
        embedded.create(**{"name": "e", "arms": ["a", "b"]} | settings)
    assert embedded.experiments() == []


@pytest.mark.parametrize(("arms", "words"), [(["1"], "The arms are 0, 1"), ([1, 1], "repeated"), ([], "at least 1")])
def test_bad_eligible_arms_are_refused(embedded, arms, words):
    with pytest.raises(pa.InputError, match=words):
        embedded.create("e", 2).decide(arms=arms)


def test_an_experiment_that_is_told_only_successes_gives_no_warning(embedded, clock, recwarn):
    experiment = embedded.create("e", ["a", "b"], pa.Uniform(), wait=1, default_reward=None)
    for _ in range(6):
        experiment.reward_many([each.id for each in experiment.decide_many(1000)[:100]], [1] * 100)
        clock.advance(2)
    assert experiment.report().settled == 6000
    assert not [each for each in recwarn if "failures" in str(each.message)]
