"""A slow learner works outside the commits that other experiments share, and loses nothing by it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sklearn.linear_model import Ridge

import polyarm as pa
from polyarm.service.commits import background_learning, group_committer
from polyarm.service.commits.jobs import Job, NotReadyError
from polyarm.service.local import LocalBackend
from polyarm.service.messages.requests import DecisionRequest
from polyarm.service.state import latency_budget
from polyarm.service.state.experiment_state import ExperimentState
from polyarm.service.state.latency_budget import LatencyBudget
from polyarm.service.state.learner import Learner
from polyarm.service.storage.heads import read_head

POLICY = "Greedy(Regressor(Ridge(), budget=100))"


def teach(experiment, rows=60):
    """Arm "a" earns x, and "b" earns 1 - x."""
    xs = [row % 2 for row in range(rows)]
    decisions = experiment.decide_many([{"x": x} for x in xs])
    rewards = [x if each.arm == "a" else 1 - x for each, x in zip(decisions, xs, strict=True)]
    experiment.reward_many([each.id for each in decisions], rewards)


def test_one_experiments_fitting_holds_up_no_other(store, monkeypatch):
    slow, other = store.create("slow", ["a", "b"], POLICY, explore=0), store.create("other", 2)
    waiting = slow.decide({"x": 0}, arms=["b"])
    teach(slow, 120)
    slow.reward(waiting.id, 1)
    fitting, finish, fit = threading.Event(), threading.Event(), Ridge.fit
    monkeypatch.setattr(Ridge, "fit", lambda *given: (fitting.set(), finish.wait(60), fit(*given)))
    with ThreadPoolExecutor(1) as pool:
        decision = pool.submit(slow.decide, {"x": 1})
        assert fitting.wait(60)
        assert other.reward(other.decide().id, 1) == "accepted"
        assert (slow.reward(waiting.id, 1), slow.report().settled, decision.done()) == ("duplicate", 121, False)
        finish.set()
    assert (decision.result().arm, slow.decide({"x": 0}).arm) == ("a", "b")


def test_repeats_and_refusals_are_as_for_any_learner(store, monkeypatch):
    experiment = store.create("e", ["a", "b"], POLICY)
    first = experiment.decide({"x": 1}, unit="u", id="first")
    with pytest.raises(pa.InputError, match=r"decisions\.1: Feature 'y'"):
        experiment.decide_many([{"y": 1}, {"y": "one"}])
    monkeypatch.setattr(Learner, "draw", lambda *_: pytest.fail("A repeat needs no draw."))
    assert experiment.decide({"x": "text"}, id="first") == experiment.decide({"x": 2}, unit="u") == first
    assert experiment.log().select("^context.*$").to_dicts() == [{"context.x": 1}]


def test_many_threads_are_each_answered_once(store):
    experiment = store.create("e", ["a", "b"], POLICY)

    def visit(number):
        return experiment.reward(experiment.decide({"x": number}).id, 1)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(visit, range(80))) == ["accepted"] * 80
    assert experiment.bandit().summary()["count"].sum() == 80


def test_a_draw_made_before_a_change_is_not_used(file, reach):
    experiment = reach(file).create("e", ["a", "b"], POLICY)
    experiment.decide({"x": 1})
    job = Job("e", decisions=[DecisionRequest(context={"x": 1.0})])
    with closing(LocalBackend(file)) as local:
        local.prepare(job)
        local.draw_ahead(job)
        experiment.pause_arm(job.drawn[0][0][0])
        local.prepare(job)
        local.report("e")
        local.commit([job])
    assert isinstance(job.outcome, NotReadyError)


def test_a_slow_learner_still_takes_snapshots(file, reach, monkeypatch):
    monkeypatch.setattr(group_committer, "SNAPSHOT_EVERY", 100)
    experiment = reach(file).create("e", ["a", "b"], POLICY)
    teach(experiment)
    experiment.decide({})
    with closing(LocalBackend(file)) as local:
        assert ExperimentState.load(local.reader, read_head(local.reader, "e")).learner.learned == 60


def test_any_learner_that_overruns_moves_to_the_background_and_learns_the_same(file, reach, feed, monkeypatch):
    monkeypatch.setattr(latency_budget, "_EACH_CALL", -1.0)
    dry_runs, dry_run = [], background_learning.dry_run
    monkeypatch.setattr(background_learning, "dry_run", lambda *given: dry_runs.append(dry_run(*given)))
    experiment = reach(file).create("e", ["a", "b"], pa.Greedy())
    feed(experiment, {"a": 0.2, "b": 0.6}, rounds=4)
    assert len(dry_runs) == 3
    means = experiment.report().table["value"].to_list()
    assert list(experiment.bandit().values().values()) == pytest.approx(means)


def test_one_pause_is_forgiven_and_a_learner_that_speeds_up_comes_back():
    budget, seen = LatencyBudget(), []
    for seconds, rows in [(0.05, 1), (0.5, 1), (0.0, 5_000), (0.0, 5_000)]:
        budget.spend(seconds, rows)
        budget.reassess()
        seen.append(budget.slow)
    assert seen == [False, True, True, False]
