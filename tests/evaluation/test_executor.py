import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import polars as pl
import pytest
from distributed import Client, LocalCluster

import polyarm as pa
from polyarm.evaluation import scoring


@pytest.fixture
def run(shop, monkeypatch):
    monkeypatch.setattr(scoring, "PART_ROWS", 400)
    log = shop(3000).with_columns(slot=pl.int_range(pl.len()) % 2, offer=pl.lit("a|b|c"))
    table = pl.DataFrame({"a": [0.5] * 3000, "b": 0.5, "c": 0.0})

    def summary(executor, *more):
        candidates = [pa.Always("a"), pa.Greedy(pa.Linear()), table, *more]
        options = {"context": ["device", "age"], "position": "slot", "eligible": "offer"}
        return pa.evaluate(log, candidates, seed=0, executor=executor, **options).summary()

    return summary


def test_threads_give_the_local_result(run):
    with ThreadPoolExecutor(2) as threads:
        assert run(threads).equals(run(None))


def test_a_pool_whose_worker_has_died_gives_the_local_result(run):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(os._exit, 1)
        assert run(pool).equals(run(None))


def test_a_cluster_gives_the_local_result_for_a_users_own_rule(run):
    class Lowest(pa.Scorer):
        def score(self, arm):
            return -self.model.mean(arm)

    class Contrary(pa.Rule):
        def start(self, problem):
            return Lowest(self.estimator, problem)

    local = run(None, Contrary())
    with LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        assert run(client, Contrary()).equals(local)
