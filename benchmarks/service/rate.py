"""The service's speed, over HTTP and on a local store, beside an empty endpoint on the same stack.

python -m benchmarks.service.rate [--quick] [--logged 3000000]

Decisions go over 64 connections on loopback, one to a request, in rounds that alternate with the empty endpoint, which
is sent the same bodies. Locally there is one caller: with `decide`, which waits for a sync each time, and with
`decide_many`. Waits are short, so that the rates include settling and learning. The restart is timed to the first
decision, from a process that has done its imports. A read is set beside the empty endpoint sending as many bytes.
"""

import argparse
import itertools
import json
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.service.load import load, request, serve_nothing
from benchmarks.service.rig import Postgres, Server, postgres_programs
from polyarm.service import clock
from polyarm.service.connect import connect
from polyarm.service.local import LocalBackend
from polyarm.service.storage.heads import NOW

CONNECTIONS = 64
BATCH = 100
PAGE = 5_000


class Case(NamedTuple):
    title: str
    arms: int = 2
    features: int = 0
    experiments: int = 1
    logged: int = 0
    postgres: bool = False


def contexts_of(case):
    """Made-up contexts of named numbers."""
    rows = np.random.default_rng(0).normal(size=(5 * BATCH, case.features)).round(4).tolist()
    return [{f"x{place}": value for place, value in enumerate(row)} or None for row in rows]


def fill(store, name, case):
    """A long settled log, written straight to the table, then learned as a server would learn it."""
    random, share, past = np.random.default_rng(0), 1 / case.arms, clock.now() - 60 * clock.SECOND
    contexts = itertools.cycle([each and json.dumps(each) for each in contexts_of(case)])
    with closing(LocalBackend(store)) as local:
        for start in range(0, case.logged, PAGE):
            size = min(PAGE, case.logged - start)
            ids = [f"{past // 1000:011x}{tail}" for tail in random.bytes(10 * size).hex(" ", 10).split()]
            arms, rewards = random.integers(case.arms, size=size).tolist(), np.where(random.random(size) < 0.1, 1, None)
            with local.transaction_on(name) as (head, _):
                asked = ((head.key, head.decided + n + 1, ids[n], past, None, None) for n in range(size))
                drawn = ((arm, share, share, case.arms) for arm in arms)
                rows = [
                    (*a, *d, r, None, next(contexts), *[None] * 5)
                    for a, d, r in zip(asked, drawn, rewards, strict=True)
                ]
                local.writer.insert("polyarm_decisions", rows)
                head.decided, head.due = head.decided + size, NOW
        local.report(name)


def start(store, case):
    """The experiments' names, once they are compiled and their log is in place."""
    names, context = [f"experiment-{number}" for number in range(case.experiments)], contexts_of(case)[0]
    with connect(store) as direct:
        for name in names:
            experiment = direct.create(name, case.arms, wait="0.2s")
            experiment.reward(experiment.decide(context).id, 1)
    fill(store, names[0], case)
    return names


def rate_of(call, seconds):
    """Calls a second."""
    started = time.perf_counter()
    for calls in itertools.count(1):
        call()
        if (passed := time.perf_counter() - started) > seconds:
            return calls / passed


def decisions(case, store, empty, seconds, rounds):
    names, contexts = start(store, case), contexts_of(case)
    bodies = [json.dumps({"context": each} if each else {}).encode() for each in contexts]
    pairs = zip(range(max(len(names), len(bodies))), itertools.cycle(names), itertools.cycle(bodies))
    requests = [request(f"/v1/experiments/{name}/decisions", body) for _, name, body in pairs]
    started = time.perf_counter()
    with Server(store) as server, connect(server.address) as client:
        client.experiment(names[0]).decide(contexts[0])
        restart = time.perf_counter() - started
        for name in names:
            client.experiment(name)
        load(server, requests, seconds / 2, CONNECTIONS)
        results = [[load(each, requests, seconds, CONNECTIONS) for each in (server, empty)] for _ in range(rounds)]
        (rate, p50, p99, _), (empty_rate, *_) = np.median(results, axis=0)
        megabytes = server.megabytes()
    with connect(store) as direct:
        experiments, each = itertools.cycle([direct.experiment(name) for name in names]), itertools.cycle(contexts)
        single = rate_of(lambda: next(experiments).decide(next(each)), seconds)
        batched = BATCH * rate_of(lambda: next(experiments).decide_many(itertools.islice(each, BATCH)), seconds)
    return (
        f"{empty_rate:>8,.0f}{rate:>8,.0f}{rate / empty_rate:>7.3f}{p50:>8.1f}{p99:>8.1f}{megabytes:>6.0f}"
        f"{restart:>10.2f}{single:>8,.0f}{single / empty_rate:>7.3f}{batched:>9,.0f}{batched / empty_rate:>7.3f}"
    )


def reads(case, store, empty, seconds):
    (name,), folder = start(store, case), Path(store).parent
    with Server(store) as server, connect(store) as direct:
        experiment = direct.experiment(name)
        for title, path, call in [
            ("report", "", experiment.report),
            ("CSV", "/log?format=csv", lambda: experiment.export(folder / "log.csv")),
            ("Parquet", "/log?format=parquet", lambda: experiment.export(folder / "log.parquet")),
        ]:
            # The first call imports what it needs.
            asked = [request(f"/v1/experiments/{name}{path}")]
            call(), load(server, asked, 0, 1)
            rate, *_, size = load(server, asked, seconds / 2, 1)
            empty_rate, local = load(empty, [request(f"/bytes/{size}")], seconds / 4, 1)[0], rate_of(call, seconds / 2)
            rows = f"{case.logged * local:>15,.0f}" if path else ""
            yield (
                f"{f'{case.title}: {title}':<40}{size / 1e6:>8.2f}{1000 / empty_rate:>10.2f}{1000 / rate:>10.1f}"
                f"{rate / empty_rate:>8.3f}{1000 / local:>10.1f}{local / empty_rate:>8.3f}{rows}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--logged", type=int)
    options = parser.parse_args()
    seconds, rounds, many, logged, read = (
        (0.3, 1, 100, 50_000, 10_000) if options.quick else (1.5, 3, 1_000, 3 * 10**6, 200_000)
    )
    logged = options.logged or logged
    sizes = [
        Case("2 arms"),
        Case("10,000 arms", arms=10_000),
        Case("10 features", features=10),
        Case("500 features", features=500),
    ]
    cases = [*sizes, Case(f"{many:,} experiments", experiments=many), Case(f"{logged:,} logged", logged=logged)]
    with ExitStack() as stack:
        # Beside the checkout, since the system's temporary folder may be in memory, where a sync is free.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=".")))
        files = (str(folder / f"{number}.db") for number in itertools.count())
        empty = stack.enter_context(Server(target=serve_nothing))
        if postgres_programs():
            postgres = stack.enter_context(Postgres())
            cases += [each._replace(title=f"PostgreSQL, {each.title}", postgres=True) for each in (cases[0], cases[4])]
        print(
            f"{'Decisions a second':<30}{'empty':>8}{'HTTP':>8}{'ratio':>7}{'p50 ms':>8}{'p99 ms':>8}{'MB':>6}"
            f"{'restart s':>10}{'local':>8}{'ratio':>7}{f'by {BATCH}':>9}{'ratio':>7}"
        )
        for case in cases:
            store = postgres.new_store() if case.postgres else next(files)
            print(f"{case.title:<30}{decisions(case, store, empty, seconds, rounds)}", flush=True)
        print(
            f"\n{'Reads':<40}{'MB':>8}{'empty ms':>10}{'HTTP ms':>10}{'ratio':>8}{'local ms':>10}{'ratio':>8}"
            f"{'rows a second':>15}"
        )
        for case in sizes:
            rows = read // max(case.features // 10, 1)
            for line in reads(
                case._replace(title=f"{case.title}, {rows:,} rows", logged=rows), next(files), empty, seconds
            ):
                print(line, flush=True)


if __name__ == "__main__":
    main()
