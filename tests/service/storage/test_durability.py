"""Nothing acknowledged is lost: restarts, replicas, kills, a full disk and a lost database."""

import os
import resource
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest

import polyarm as pa
from benchmarks.service.kill import faults, trial
from benchmarks.service.rig import FORKS, Server
from polyarm.service.commits import group_committer
from polyarm.service.commits.jobs import Job
from polyarm.service.errors import UnavailableError
from polyarm.service.local import LocalBackend
from polyarm.service.messages.requests import DecisionRequest
from polyarm.service.state.experiment_state import replay
from polyarm.service.state.learner import Learner
from polyarm.service.storage import schema
from polyarm.service.storage.heads import read_head
from polyarm.service.storage.schema import open_database
from polyarm.service.storage.sqlite import SQLite

RATES = {"a": 0.2, "b": 0.5, "c": 0.4}


def test_a_restart_keeps_all_and_repeats_no_id_or_draw(database, reach):
    first = reach(database).create("e", 100, pa.Uniform())
    first.reward(first.decide(id="before").id, 1)
    runs = [reach(database).experiment("e").decide_many(20) for _ in range(2)]
    assert [each.arm for each in runs[0]] != [each.arm for each in runs[1]]
    after = reach(database).experiment("e")
    assert after.reward("before", 1) == "duplicate"
    assert (after.log()["id"].n_unique(), after.report().settled) == (41, 1)


def test_a_restart_reads_only_what_follows_the_snapshot(file, reach, feed, monkeypatch):
    before = reach(file).create("e", list(RATES))
    feed(before, RATES, rounds=16, size=1000)
    expected, learned, learn = before.report(), [], Learner.learn
    monkeypatch.setattr(
        Learner, "learn", lambda self, rows, *rest: learned.append(len(rows)) or learn(self, rows, *rest)
    )
    after = reach(file).experiment("e").report()
    assert sum(learned) < group_committer.SNAPSHOT_EVERY
    assert after.table.drop("arm", "status").to_numpy() == pytest.approx(
        expected.table.drop("arm", "status").to_numpy()
    )


def test_a_snapshot_that_cannot_be_read_gives_way_to_the_log(file, reach, feed):
    before = reach(file).create("e", list(RATES))
    feed(before, RATES, rounds=2)
    with closing(open_database(file)) as connection:
        connection.run("UPDATE polyarm_snapshots SET data = ? WHERE part = 2", b"damaged")
    assert reach(file).experiment("e").bandit().values() == before.bandit().values()


def test_a_fault_in_one_experiment_spares_those_that_share_its_commit(file, reach, monkeypatch):
    for name, arms in (("sound", ["a"]), ("faulty", ["b"])):
        reach(file).create(name, arms)
    monkeypatch.setattr(Learner, "draw", lambda self, *_: [({"a": "a"}[self.bandit.arms[0]], 1.0, 1.0)])
    jobs = [Job(name, decisions=[DecisionRequest()]) for name in ("sound", "faulty")]
    with closing(LocalBackend(file)) as local:
        for job in jobs:
            local.prepare(job)
        local.commit(jobs)
        assert isinstance(jobs[1].outcome, KeyError)
        assert [local.report(job.name).decisions for job in jobs] == [len(jobs[0].answers()), 0]


def test_a_quiet_experiment_is_settled_in_the_background(file, reach, serve, clock):
    reach(serve(file)).create("e", 2, wait=1).decide_many(3000)
    clock.advance(10)
    with closing(open_database(file)) as connection:
        deadline = time.monotonic() + 60
        while read_head(connection, "e").settled < 3000:
            assert time.monotonic() < deadline
            time.sleep(0.1)


def test_replicas_agree_with_a_replay_through_every_kind_of_change(database, reach, feed, monkeypatch):
    monkeypatch.setattr(group_committer, "SNAPSHOT_EVERY", 150)
    one = reach(database).create("e", ["a", "b"], pa.Greedy())
    other = reach(database).experiment("e")
    one.reward(one.decide(unit="u").id, 1)
    changes = [("add_arm", "c"), ("set_policy", "Gradient(0.1)"), ("pause_arm", "a"), ("forget", "u")]
    for method, argument in [*changes, ("resume_arm", "a"), ("retire_arm", "b")]:
        getattr(one, method)(argument)
        feed(other, RATES, rounds=1)
        feed(one, RATES, rounds=1)
        one, other = other, one
    reports = [one.report(), other.report()]
    with closing(LocalBackend(database)) as local:
        truth = replay(local.reader, read_head(local.reader, "e"))
    for replica, report in zip((one, other), reports, strict=True):
        assert replica.bandit().probabilities() == pytest.approx(truth.learner.bandit.probabilities())
        assert report.table["low"].to_list() == pytest.approx(truth.rewards.evidence.values().low)
        assert report.compared == truth.rewards.evidence.contest_count == 400


def test_replicas_agree_with_a_replay_after_the_rewards_flip(file, reach, feed):
    one = reach(file).create("e", ["a", "b"])
    idle = reach(file).experiment("e")
    feed(one, {"a": 0.9, "b": 0.1}, rounds=20)
    feed(one, {"a": 0.1, "b": 0.9}, rounds=10)
    assert one.report().settled == 3000
    with closing(LocalBackend(file)) as local:
        truth = replay(local.reader, read_head(local.reader, "e")).learner.bandit.values()
    assert one.bandit().values() == idle.bandit().values() == truth
    assert truth == pytest.approx({"a": 0.1, "b": 0.9}, abs=0.25)


def test_replicas_given_the_same_new_ids_and_units_agree(database, reach):
    reach(database).create("e", 50)
    replicas = [reach(database).experiment("e") for _ in range(2)]

    def ask(replica):
        return [replica.decide(id=number) for number in range(30)] + [replica.decide(unit=n) for n in range(30)]

    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(ask, replicas)
    assert one == other


def test_a_replica_with_a_slow_clock_cannot_reward_what_has_settled(database, reach, clock):
    fast = reach(database).create("e", 2, wait="1m")
    decision = fast.decide()
    clock.advance(60)
    assert fast.report().settled == 1
    clock.advance(-30)
    assert reach(database).experiment("e").reward(decision.id, 1) == "late"


def decide_in_forks(store, pipe):
    experiment = pa.connect(store).create("e", 100, pa.Uniform())
    experiment.decide()
    for _ in range(2):
        if os.fork() == 0:
            pipe.send([each.arm for each in experiment.decide_many(20)])
            os._exit(0)
        os.wait()
    pipe.send(experiment.report().decisions)


def test_forked_workers_share_the_store_but_not_their_draws(database):
    ours, theirs = FORKS.Pipe()
    process = FORKS.Process(target=decide_in_forks, args=(database, theirs))
    process.start()
    theirs.close()
    assert ours.recv() != ours.recv()
    assert ours.recv() == 41
    process.join()


def test_kills_under_load_lose_nothing_on_sqlite(file):
    result = trial(file, replicas=1, kills=3)
    assert (faults(result), result["retries"] > 0, result["rewards"] > 0) == ({}, True, True)


def test_kills_under_load_and_a_database_crash_lose_nothing_on_postgresql(postgres):
    result = trial(postgres.new_store(), replicas=2, kills=4, postgres=postgres)
    assert (faults(result), result["retries"] > 0, result["rewards"] > 0) == ({}, True, True)


def test_a_full_disk_gives_503_and_then_recovers(file):
    with Server(file) as server, httpx.Client(base_url=server.address, timeout=120) as client:
        client.post("/v1/experiments", json={"name": "e", "arms": 2})
        client.post("/v1/experiments/e/decisions", json={"id": "kept"})
        # No file of the server's may grow, which is what a full disk comes to.
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        refused = client.post("/v1/experiments/e/decisions", json={"id": "refused"})
        assert (refused.status_code, "free space" in refused.json()["detail"]) == (503, True)
        assert client.get("/healthz").status_code == 503
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert client.get("/healthz").status_code == 200
        batch = {"rewards": [{"id": "kept", "reward": 1}, {"id": "refused", "reward": 1}]}
        assert client.post("/v1/experiments/e/rewards/batch", json=batch).json() == {
            "statuses": ["accepted", "unknown"]
        }


def test_a_lost_database_gives_503_with_no_password_and_then_recovers(postgres, serve, reach, caplog):
    address = serve(postgres.new_store())
    experiment = reach(address).create("e", 2)
    decision = experiment.decide()
    postgres.crash()
    try:
        with pytest.raises(UnavailableError, match="PostgreSQL could not be used") as raised:
            experiment.decide()
        assert httpx.get(f"{address}/healthz").status_code == 503
    finally:
        postgres.start()
    assert postgres.password not in str(raised.value) + caplog.text
    assert experiment.reward(decision.id, 1) == "accepted"


def test_a_database_restart_between_calls_goes_unnoticed(postgres, reach):
    experiment = reach(postgres.new_store()).create("e", 2)
    decision = experiment.decide()
    postgres.crash()
    postgres.start()
    assert experiment.decide(id=decision.id) == decision


def test_sigterm_lets_a_request_in_hand_finish(file, reach):
    with Server(file) as server:
        reach(server.address).create("e", 2)

        def slow_body():
            yield b'{"id": '
            # A later request's answer shows that the server has begun on this one.
            httpx.get(f"{server.address}/healthz")
            os.kill(server.process.pid, signal.SIGTERM)
            server.process.join(0.5)
            yield b'"last"}'

        assert httpx.post(f"{server.address}/v1/experiments/e/decisions", content=slow_body()).status_code == 200
        server.process.join(30)
        assert server.process.exitcode == 0
    assert reach(file).experiment("e").log()["id"].to_list() == ["last"]


def test_a_store_from_a_newer_version_is_refused(database):
    with closing(open_database(database)) as connection:
        connection.run("UPDATE polyarm_schema SET version = 99")
    with pytest.raises(pa.InputError, match="version 99"):
        pa.connect(database)


def test_a_store_of_schema_version_1_still_serves(tmp_path, reach):
    shutil.copy(Path(__file__).parents[1] / "store-version-1.sqlite", tmp_path / "old.db")
    experiment = reach(tmp_path / "old.db").experiment("headline")
    assert experiment.report().table.select("arm", "count", "value").rows() == [
        ("a", 2, 0.5),
        ("b", 1, 1),
        ("c", 0, None),
    ]
    assert experiment.bandit().values() == pytest.approx({"a": 0.5, "b": 1, "c": 0})
    assert experiment.decide(unit="ann").id == "first"


def test_a_store_of_schema_version_1_is_migrated_and_takes_slates(database, reach, tmp_path):
    sample = shutil.copy(Path(__file__).parents[1] / "store-version-1.sqlite", tmp_path / "old.db")
    with closing(SQLite(str(sample))) as source, closing(schema._connection(database, create=True)) as target:
        for statement in schema.STEPS[0]:
            target.run(statement)
        target.run("DELETE FROM polyarm_schema")
        for (table,) in source.run("SELECT name FROM sqlite_schema WHERE type = 'table'"):
            target.insert(table, source.run(f"SELECT * FROM {table}"))
        assert target.run("SELECT version FROM polyarm_schema") == [(1,)]
        experiment = reach(database).experiment("headline")
        assert target.run("SELECT version FROM polyarm_schema") == [(2,)]
    assert experiment.report().table["count"].to_list() == [2, 1, 0]
    before = experiment.log()
    slate = experiment.decide(n=2)
    assert experiment.reward(slate[1].id, 1) == "accepted"
    assert experiment.log().select(before.drop("eligible").columns)[:-2].equals(before.drop("eligible"))


def test_a_store_of_schema_version_2_still_serves(tmp_path, reach):
    shutil.copy(Path(__file__).parents[1] / "store-version-2.sqlite", tmp_path / "old.db")
    store = reach(tmp_path / "old.db")
    shop = store.experiment("shop")
    assert [(each.arm, each.decisions, each.earned) for each in shop.report().items] == [("boot", 2, 2), (7, 2, 0)]
    assert shop.bandit().summary({}, ["boot"])["count"].to_list() == [2]
    assert [each.position for each in shop.decide(n=2, id="first")] == [1, 2]
    with pytest.raises(pa.InputError, match="2-number vector"):
        shop.decide({}, {"boot": {"photo": [1]}})
    assert shop.log()["eligible"][0] == '{"boot":{"photo":[1.0,2.0],"tags":["sale"]},"7":{}}'
    assert store.experiment("headline").report().table["decisions"].to_list() == [1, 1]


@pytest.mark.parametrize(
    "address",
    [
        "mysql://me:hunter2@127.0.0.1/shop",
        "host=127.0.0.1 password=hunter2",
        "postgresql://me:hunter2%zz@127.0.0.1/shop",
        "http://me:hunter2@127.0.0.1",
    ],
)
def test_a_bad_address_is_refused_without_its_password(address):
    with pytest.raises(pa.InputError) as raised:
        pa.connect(address)
    assert "hunter2" not in str(raised.value)


def test_a_wrong_password_is_not_quoted(postgres):
    with pytest.raises(UnavailableError, match="authentication failed") as raised:
        pa.connect(postgres.new_store().replace(postgres.password, "hunter2"))
    assert "hunter2" not in str(raised.value)


def test_a_file_of_another_kind_is_refused_and_untouched(tmp_path):
    (tmp_path / "log.csv").write_text("arm,reward\n" * 100)
    with pytest.raises(pa.InputError, match="not a SQLite file"):
        pa.connect(tmp_path / "log.csv")
    assert (tmp_path / "log.csv").read_text() == "arm,reward\n" * 100


def test_a_missing_extra_names_what_to_install(file, monkeypatch):
    monkeypatch.setitem(sys.modules, "apsw", None)
    monkeypatch.delitem(sys.modules, "polyarm.service.storage.sqlite", raising=False)
    with pytest.raises(pa.PolyarmError, match=r"needs apsw.*pip install.*\[serve\]"):
        pa.connect(file)
