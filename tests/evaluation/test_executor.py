import json
import multiprocessing
import os
import signal
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from distributed import Client
from polars.testing import assert_frame_equal

import polyarm as pa
from polyarm.cli.main import main
from polyarm.core.errors import InputError
from polyarm.evaluation.estimators import scoring

ROWS = 3000
CONTEXT = ["device", "age"]


@pytest.fixture(scope="module")
def client(local_cluster):
    with (
        local_cluster(n_workers=2, threads_per_worker=1) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def folder(shop, tmp_path):
    log = shop(ROWS).with_columns(slot=pl.int_range(pl.len()) % 2, offer=pl.lit("a|b|c"))
    (tmp_path / "log").mkdir()
    for index, part in enumerate(log.iter_slices(ROWS // 3)):
        part.write_parquet(tmp_path / "log" / f"part-{index}.parquet")
    return tmp_path / "log"


@pytest.fixture
def run(folder, shop, monkeypatch):
    """Evaluates a candidate of each kind, in many parts."""
    monkeypatch.setattr(scoring, "PART_SIZE", (400, 3))
    table = pl.DataFrame({"a": [0.5] * ROWS, "b": 0.5, "c": 0.0})
    fitted, other = pa.Bandit(["a", "b", "c"], pa.Thompson(pa.Linear()), seed=0), shop(100, seed=1)
    fitted.update_many(other["arm"], other["reward"], other[CONTEXT])

    def summary(executor, *more):
        candidates = [pa.Always("a"), pa.Greedy(pa.Linear()), pa.Auto(), table, fitted, *more]
        options = {"context": CONTEXT, "position": "slot", "eligible": "offer"}
        return pa.evaluate(folder, candidates, seed=0, executor=executor, **options).summary()

    return summary


def own_rule(on_start=lambda: None):
    """No worker can import its classes, so they must travel by value."""

    class Lowest(pa.Scorer):
        def score(self, arm):
            return -self.model.mean(arm)

    class Contrary(pa.Rule):
        model: pa.Model = pa.Average()

        def start(self, problem):
            on_start()
            return Lowest(self.model, problem)

    return Contrary


def killing_one_worker(marker):
    """Makes the first worker that calls it die on the spot, with its task unfinished."""
    caller, path = os.getpid(), str(marker)

    def kill():
        if os.getpid() != caller:
            try:
                os.close(os.open(path, os.O_CREAT | os.O_EXCL))
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)

    return kill


def test_threads_give_the_local_result(run):
    with ThreadPoolExecutor(2) as threads:
        assert run(threads).equals(run(None))


def test_parts_are_bounded_in_cells_and_candidates_and_add_up_to_the_whole(folder, monkeypatch):
    candidates, sizes = [*map(pa.Always, "abc"), pa.Greedy(pa.Linear())], set()
    whole = pa.evaluate(folder, candidates, context=CONTEXT, seed=0).summary()

    class Watched(ThreadPoolExecutor):
        def submit(self, function, part):
            sizes.add((len(part.log), len(part.targets)))
            return super().submit(function, part)

    monkeypatch.setattr(scoring, "PART_SIZE", (ROWS, 3))
    monkeypatch.setattr(scoring, "PART_CELLS", 600)
    with Watched(1) as thread:
        assert_frame_equal(pa.evaluate(folder, candidates, context=CONTEXT, seed=0, executor=thread).summary(), whole)
    assert sizes == {(300, 3), (300, 1), (200, 3), (200, 1)}


def test_a_process_pool_gives_the_local_result_even_once_it_is_broken(run):
    local = run(None)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert run(pool).equals(local)
        pool.submit(os._exit, 1)
        assert run(pool).equals(local)


def test_the_command_gives_the_local_result_on_a_cluster(client, folder, capsys):
    def rows(*more):
        with pytest.raises(SystemExit, match=r"^0$"):
            main(["evaluate", str(folder), "--context", "device,age", "--seed", "0", "--json", *more])
        return json.loads(capsys.readouterr().out)

    tasks = len(client.get_task_stream())
    assert rows("--scheduler", client.scheduler.address) == rows()
    assert len(client.get_task_stream()) > tasks


def test_a_long_log_travels_without_a_warning(client):
    random, context = np.random.default_rng(0), [f"x{index}" for index in range(8)]
    log = pl.DataFrame(random.random((800_000, 8)), schema=context)
    log = log.with_columns(arm=random.integers(2, size=len(log)), reward=random.integers(2, size=len(log)))
    options = {"propensity": 0.5, "context": context, "estimator": "ips", "seed": 0}
    with warnings.catch_warnings(action="error", category=UserWarning):
        found = pa.evaluate(log, pa.Always(0), executor=client, **options)
    assert found.summary().equals(pa.evaluate(log, pa.Always(0), **options).summary())


def test_a_learner_that_cannot_travel_is_refused_by_name(client, folder):
    from sklearn.dummy import DummyRegressor

    with pytest.raises(InputError, match=r"DummyRegressor.*cannot be saved"):
        pa.evaluate(folder, pa.Greedy(pa.Regressor(DummyRegressor())), context=CONTEXT, executor=client)


def test_a_cluster_gives_the_local_result_with_a_users_rule_and_a_killed_worker(client, run, tmp_path):
    rule = own_rule(killing_one_worker(tmp_path / "killed"))
    assert run(client, rule(pa.Kernel())).equals(run(None, rule(pa.Kernel())))
    assert (tmp_path / "killed").exists()


def test_a_sweep_gives_the_local_result_with_a_users_rule_and_a_killed_worker(client, tmp_path):
    rule = own_rule(killing_one_worker(tmp_path / "killed"))
    options = {"model": [pa.Average(), pa.Average(0.5)], "environment": pa.GaussianArms(3), "steps": 50, "runs": 8}
    found = pa.sweep(rule, executor=client, seed=0, **options)
    assert found.curves().equals(pa.sweep(rule, seed=0, **options).curves())
    assert (tmp_path / "killed").exists()
