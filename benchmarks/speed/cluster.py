"""What a Dask cluster costs, against the same work done in one process on the same cores."""

import tempfile
import time
from pathlib import Path

import distributed

import polyarm as pa
from benchmarks.evaluation_scale import CONTEXT, write_log
from benchmarks.speed.timing import compare, heading, repeated

_SLOW_LEARNERS = [pa.Greedy(pa.Kernel(budget)) for budget in range(20, 100, 10)]
_EVALUATIONS = (10_000, "the usual 22", None), (1_000_000, "the usual 22", None), (100_000, "8 kernels", _SLOW_LEARNERS)


def _simulation(client: distributed.Client, runs: int) -> None:
    job = pa.Thompson(pa.Beta()), pa.BernoulliArms(10), 1000, runs, 0
    others = {"own threads": repeated(lambda: pa.simulate(*job))}
    compare(f"Beta Thompson, {runs:,} × 1,000", repeated(lambda: pa.simulate(*job, executor=client)), others, 0)


def _evaluation(client: distributed.Client, label: str, log: Path, candidates: object) -> float:
    """Prints a row, and gives the share of the work that this process and its scheduler still do with Dask."""
    processor = {}

    def run(executor: distributed.Client | None) -> None:
        started = time.process_time()
        pa.evaluate(log, candidates, context=CONTEXT, seed=0, executor=executor)
        processor[executor] = time.process_time() - started

    compare(label, repeated(lambda: run(client)), {"one process": repeated(lambda: run(None))}, 0)
    return processor[client] / processor[None]


def the_rest() -> None:
    heading("On a local Dask cluster")
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    cluster = distributed.LocalCluster(threads_per_worker=1, host="127.0.0.1", **quiet)
    with cluster, distributed.Client(cluster) as client, tempfile.TemporaryDirectory() as folder:
        for runs in 100, 10_000, 200_000:
            _simulation(client, runs)
        log, shares = Path(folder, "log.parquet"), {}
        for rows, name, candidates in _EVALUATIONS:
            write_log(log, rows)
            label = f"evaluate {name}, {rows:,} rows"
            shares[label] = _evaluation(client, label, log, candidates)
    print("\n| Processor time left to the caller and the scheduler | Share of a run in one process |\n|---|--:|")
    for label, share in shares.items():
        print(f"| {label} | {share:.0%} |")
