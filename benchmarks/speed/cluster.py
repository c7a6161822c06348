"""What a Dask cluster costs, against threads on the same cores."""

import distributed

import polyarm as pa
from benchmarks.speed.timing import compare, heading, repeated


def _row(client: distributed.Client, runs: int) -> None:
    job = pa.Thompson(pa.Beta()), pa.BernoulliArms(10), 1000, runs, 0
    others = {"own threads": repeated(lambda: pa.simulate(*job))}
    compare(f"Beta Thompson, {runs:,} × 1,000", repeated(lambda: pa.simulate(*job, executor=client)), others, 0)


def the_rest() -> None:
    heading("On a local Dask cluster")
    cluster = distributed.LocalCluster(threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, distributed.Client(cluster) as client:
        for runs in 100, 10_000, 200_000:
            _row(client, runs)
