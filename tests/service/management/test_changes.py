"""Running an experiment: arms, policies, concluding, forgetting, deleting and backing up."""

import threading
from pathlib import Path

import pytest

import polyarm as pa
from polyarm.service.errors import NotFoundError


def shown_arms(experiment, **keywords):
    return {each.arm for each in experiment.decide_many(200, **keywords)}


def test_arms_are_added_paused_resumed_and_retired_as_events(store):
    experiment = store.create("e", ["a", "b"], pa.Uniform())
    assert shown_arms(experiment) == {"a", "b"}
    experiment.add_arm("c")
    assert shown_arms(experiment) == {"a", "b", "c"}
    experiment.pause_arm("a")
    assert shown_arms(experiment) == {"b", "c"}
    assert shown_arms(experiment, arms=["a", "b"]) == {"b"}
    experiment.resume_arm("a")
    experiment.retire_arm("b")
    assert shown_arms(experiment) == {"a", "c"}
    assert [(event.kind, event.decided) for event in experiment.events()] == [
        ("create", 0), ("add_arm", 200), ("pause_arm", 400), ("resume_arm", 800), ("retire_arm", 800),
    ]  # fmt: skip
    assert experiment.log()["eligible"][::200].to_list() == [["a", "b"], None, ["b", "c"], ["b"], ["a", "c"]]
    assert experiment.report().table["status"].to_list() == ["active", "retired", "active"]


def test_changes_that_make_no_sense_are_refused(store):
    experiment = store.create("e", ["a", "b"])
    experiment.retire_arm("b")
    for change, arm, words in [
        (experiment.add_arm, "a", "already"),
        (experiment.pause_arm, "z", "The arms are 'a', 'b'"),
        (experiment.pause_arm, "a", "last active"),
        (experiment.resume_arm, "b", "for good"),
        (experiment.conclude, "b", "must be active"),
        (experiment.conclude, None, "no winner yet"),
        (experiment.set_policy, "Nonsense()", "Nonsense"),
    ]:
        with pytest.raises(pa.InputError, match=words):
            change(arm)
    assert len(experiment.events()) == 2


def test_a_retired_arms_reward_is_still_reported(embedded):
    experiment = embedded.create("e", ["a", "b"])
    decision = experiment.decide(arms=["b"])
    experiment.retire_arm("b")
    assert experiment.reward(decision.id, 1) == "accepted"
    report = experiment.report()
    assert (report.arms[1].value, report.alarms) == (1, [])


def test_a_unit_leaves_a_paused_arm_for_good_and_is_compared_once(store):
    experiment = store.create("e", ["a", "b", "c"])
    first = experiment.decide(unit="u")
    experiment.pause_arm(first.arm)
    second = experiment.decide(unit="u")
    experiment.reward_many([first.id, second.id], [1, 1])
    assert (second.arm != first.arm, experiment.report().compared) == (True, 1)
    experiment.resume_arm(first.arm)
    assert experiment.decide(unit="u") == second


def test_a_new_arm_with_features_joins_the_shared_model(embedded):
    experiment = embedded.create("e", {"red": {"price": 1.0}, "blue": {"price": 2.0}})
    experiment.add_arm("green", {"price": 3.0})
    experiment.reward(experiment.decide(arms=["green"]).id, 1)
    experiment.set_policy(pa.UCB(model=pa.Linear()))
    with pytest.raises(pa.InputError, match="needs them too"):
        experiment.add_arm("teal")
    experiment.add_arm("teal", {"price": 3.0})
    assert experiment.bandit().summary()["count"].to_list() == [0, 0, 1, 0]


def test_a_new_policy_is_trained_on_the_whole_log(store, feed):
    experiment = store.create("e", ["a", "b"], pa.Uniform())
    feed(experiment, {"a": 0.2, "b": 0.8}, rounds=3)
    experiment.set_policy(pa.Greedy())
    report = experiment.report()
    assert report.policy == "Greedy()"
    assert experiment.bandit().values() == pytest.approx({arm.arm: arm.value for arm in report.arms})
    assert experiment.decide(arms=["a", "b"]).propensity in (pytest.approx(0.95), pytest.approx(0.05))


def test_a_policy_that_cannot_learn_the_log_is_refused(embedded):
    revenue, personal = embedded.create("revenue", 2), embedded.create("personal", 2)
    revenue.reward(revenue.decide_many(2)[1].id, 30)
    personal.decide({"age": 30})
    with pytest.raises(pa.InputError, match="reward of 30"):
        revenue.set_policy("Thompson(Beta())")
    with pytest.raises(pa.InputError, match="Linear"):
        personal.set_policy("UCB()")
    assert revenue.report().policy == personal.report().policy == "Auto()"


def test_an_experiment_starts_from_a_saved_bandit(store, tmp_path):
    bandit = pa.Bandit(["a", "b"], pa.Greedy())
    bandit.update_many(["a", "b"], [1.0, 5.0])
    bandit.save(tmp_path / "saved.polyarm")
    for name, source in (("object", bandit), ("file", tmp_path / "saved.polyarm")):
        experiment = store.create(name, bandit=source, explore=0)
        experiment.reward(experiment.decide(unit="gone").id, 100)
        experiment.reward(experiment.decide().id, 7)
        experiment.forget("gone")
        assert experiment.bandit().values() == pytest.approx({"a": 1, "b": 6})
    with pytest.raises(pa.InputError, match="its own arms"):
        store.create("both", ["a"], bandit=bandit)


def test_concluding_sends_everyone_to_the_winner(store, feed):
    experiment = store.create("e", ["a", "b"], pa.Uniform())
    experiment.reward(experiment.decide(unit="u", arms=["a"]).id, 0)
    feed(experiment, {"a": 0.1, "b": 0.9}, rounds=3)
    experiment.conclude()
    decision = experiment.decide(unit="u")
    assert (decision.arm, decision.propensity, shown_arms(experiment)) == ("b", pytest.approx(1), {"b"})
    assert (experiment.report().concluded, experiment.log()["eligible"][-1].to_list()) == ("b", ["b"])
    experiment.reopen()
    assert shown_arms(experiment) == {"a", "b"}


def test_a_forgotten_unit_leaves_the_log_the_report_and_the_learner(store):
    experiment = store.create("e", ["a"], pa.Greedy())
    experiment.decide_many(4, units=["waiting", "kept", "gone", "gone"], ids=["w", "k", "g", "g again"])
    experiment.reward_many(["k", "g"], [1, 9])
    assert experiment.forget("gone", "waiting", "never seen").details == {"units": 2, "decisions": 2}
    assert experiment.log()["unit"].to_list() == ["kept"]
    assert experiment.reward_many(["g", "g again"], [9, 9]) == ["unknown", "unknown"]
    report = experiment.report()
    assert (report.decisions, report.waiting, report.arms[0].value) == (1, 0, 1)
    assert experiment.bandit().values() == {"a": 1}


@pytest.mark.parametrize(
    "erase", [lambda store: store.experiment("e").forget("secret-user"), lambda store: store.delete("e")]
)
def test_what_is_erased_is_gone_from_the_files(embedded, file, erase):
    experiment = embedded.create("e", 2)
    experiment.reward(experiment.decide({"town": "secret-town"}, unit="secret-user", id="secret-id").id, 1)
    experiment.add_arm(2)
    erase(embedded)
    assert not any(b"secret-" in path.read_bytes() for path in Path(file).parent.iterdir())


def test_a_deleted_name_starts_afresh_on_every_replica(database, reach):
    one, other = reach(database), reach(database)
    one.create("e", ["old"]).decide_many(6000)
    stale = other.experiment("e")
    one.delete("e")
    with pytest.raises(NotFoundError):
        stale.report()
    one.create("e", ["new"])
    assert (stale.decide().arm, stale.report().decisions) == ("new", 1)


def test_a_backup_taken_under_traffic_is_a_whole_store(store, reach, tmp_path, feed):
    experiment = store.create("e", ["a", "b"])
    feed(experiment, {"a": 0.2, "b": 0.8}, rounds=2)
    traffic = threading.Thread(target=feed, args=(experiment, {"a": 0.2, "b": 0.8}, 20))
    traffic.start()
    store.backup(tmp_path / "copy.db")
    traffic.join()
    copy = reach(tmp_path / "copy.db").experiment("e")
    ids = copy.log()["id"].to_list()
    assert 200 <= len(ids) == copy.report().decisions
    assert ids == experiment.log()["id"].to_list()[: len(ids)]
    with pytest.raises(pa.InputError, match="new file"):
        store.backup(tmp_path / "copy.db")


def test_a_backup_moves_a_file_to_postgresql(embedded, postgres, reach, feed):
    experiment = embedded.create("e", ["a", "b"])
    feed(experiment, {"a": 0.2, "b": 0.8}, rounds=2)
    address = postgres.new_store()
    embedded.backup(address)
    moved, report = reach(address).experiment("e").report(), experiment.report()
    assert moved.model_dump(exclude={"arms", "gain"}) == report.model_dump(exclude={"arms", "gain"})
    # The copy sums the same weighted rows in other batches, which can change the last digit.
    for found, wanted in zip([*moved.arms, moved.gain], [*report.arms, report.gain], strict=True):
        assert found.model_dump() == pytest.approx(wanted.model_dump(), abs=1e-14)
    with pytest.raises(pa.InputError, match="already holds"):
        embedded.backup(address)


def test_a_path_may_start_at_the_home_folder(embedded, tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    pa.Bandit(["a", "b"], pa.Always("b")).save("~/saved.polyarm")
    assert pa.Bandit.load("~/saved.polyarm").policy == pa.Always("b")
    experiment = embedded.create("e", bandit="~/saved.polyarm")
    decision = experiment.decide()
    experiment.export("~/log.csv")
    assert decision.id in (tmp_path / "log.csv").read_text(encoding="utf-8")
