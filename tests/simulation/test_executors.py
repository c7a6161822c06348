import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polyarm as pa

# A program of its own, so that its rule lives in __main__ and must travel to the workers by value.
ON_DASK = """
import os, signal, threading, time
import distributed
import polyarm as pa

def halved(value):
    return value / 2

class Mine(pa.Rule):
    weight: float = 1.0
    def start(self, problem):
        return MyLearner(self, problem)

class MyLearner(pa.Scorer):
    def __init__(self, rule, problem):
        super().__init__(pa.Average(), problem)
        self.weight = rule.weight
    def score(self, arm):
        return self.model.mean(arm) + halved(self.weight) * self.model.width(arm)

def kill_a_busy_worker(client, pids):
    while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
        time.sleep(0.01)
    os.kill(pids[busy[0]], signal.SIGKILL)
    print("killed")

if __name__ == "__main__":
    job = [Mine(3.0), pa.UCB(c=2)], pa.GaussianArms(4), 500, 64, 0
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    cluster = distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local)
    with cluster, distributed.Client(cluster) as client:
        threading.Thread(target=kill_a_busy_worker, args=(client, client.run(os.getpid))).start()
        print(pa.simulate(*job, executor=client).curves().equals(pa.simulate(*job).curves()))
"""


def test_a_dask_cluster_gives_the_local_result_with_a_users_rule_and_a_killed_worker(tmp_path):
    (tmp_path / "program.py").write_text(ON_DASK)
    environment = os.environ | {"PYTHONPATH": str(Path(pa.__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, "program.py"], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.stdout.split() == ["killed", "True"], done.stderr


def test_a_process_pool_gives_the_local_result_even_once_it_is_broken():
    world = pa.LabelledTable({"x": [1, 2, 3, 4], "label": ["a", "a", "b", "b"]})
    arguments = {"c": [1, 2], "environment": world, "steps": 50, "runs": 9, "seed": 0}
    local = pa.sweep(pa.UCB, **arguments).summary()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pa.sweep(pa.UCB, executor=pool, **arguments).summary().equals(local)
        os.kill(pool.submit(os.getpid).result(), signal.SIGKILL)
        assert pa.sweep(pa.UCB, executor=pool, **arguments).summary().equals(local)
