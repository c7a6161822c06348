"""Durable decisions a second over HTTP, beside an empty endpoint on the same stack.

python -m benchmarks.service_rate [--quick] [--logged 10000000]

Each case has 64 connections on loopback, one decision a request, and alternates with the empty endpoint.
The restart is timed to the first decision, from a process that has done its imports. Waits are short,
so that the rate includes settling and learning every decision.
"""

import argparse
import asyncio
import itertools
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import uvloop

from benchmarks.service_rig import Postgres, Server, postgres_programs
from polyarm.service import clock
from polyarm.service.connect import connect
from polyarm.service.local import Local

CONNECTIONS = 64
ARMS = ["a", "b", "c"]


def serve_nothing(pipe, port):
    from fastapi import FastAPI

    from polyarm.service.web.server import listen, run

    app = FastAPI()

    @app.post("/v1/experiments/{name}/decisions")
    async def empty():
        return {}

    listener = listen("127.0.0.1", port)
    pipe.send(f"http://127.0.0.1:{listener.getsockname()[1]}")
    run(app, listener)


class Caller(asyncio.Protocol):
    """One request at a time on one connection. A general client would be slower than the server."""

    def __init__(self, requests, until, latencies):
        self.requests, self.until, self.latencies = requests, until, latencies
        self.done, self.received = asyncio.get_running_loop().create_future(), b""

    def connection_made(self, transport):
        self.transport = transport
        self.send()

    def send(self):
        self.sent, self.received = time.perf_counter(), b""
        self.transport.write(next(self.requests))

    def data_received(self, data):
        self.received += data
        if self.received.endswith(b"}"):
            now = time.perf_counter()
            self.latencies.append(now - self.sent)
            if now < self.until and self.received.startswith(b"HTTP/1.1 200"):
                self.send()
            else:
                self.transport.close()

    def connection_lost(self, error):
        if self.received.startswith(b"HTTP/1.1 200"):
            self.done.set_result(None)
        else:
            self.done.set_exception(RuntimeError(f"The server answered {self.received!r}"))


async def load(port, names, seconds):
    head = "POST /v1/experiments/{}/decisions HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    requests = itertools.cycle(head.format(name).encode() + b"Content-Length: 2\r\n\r\n{}" for name in names)
    loop, latencies, start = asyncio.get_running_loop(), [], time.perf_counter()
    connections = [
        await loop.create_connection(lambda: Caller(requests, start + seconds, latencies), "127.0.0.1", port)
        for _ in range(CONNECTIONS)
    ]
    await asyncio.gather(*(caller.done for _, caller in connections))
    return len(latencies) / (time.perf_counter() - start), *(1000 * np.percentile(latencies, [50, 99]))


def fill(store, name, count):
    """A long settled log, written straight to the table, then learned as a server would learn it."""
    random = np.random.default_rng(0)
    with closing(Local(store)) as local:
        for start in range(0, count, 5_000):
            with local.ledger.holding(name) as (head, _):
                past = clock.now() - 60 * clock.SECOND
                arms, tails = random.integers(3, size=5_000).tolist(), random.bytes(50_000).hex(" ", 10).split()
                ids = [f"{past // 1000:011x}{tail}" for tail in tails]
                rewards = np.where(random.random(5_000) < 0.1, 1.0, None)
                rows = [
                    (
                        head.key,
                        start + n + 1,
                        ids[n],
                        past,
                        None,
                        None,
                        arms[n],
                        1 / 3,
                        1 / 3,
                        3,
                        rewards[n],
                        None,
                        None,
                    )
                    for n in range(5_000)
                ]
                local.ledger.writer.insert("polyarm_decisions", rows)
                head.decided, head.due = head.decided + len(rows), 0
        local.report(name)


def measure(title, store, empty, seconds, experiments=1, logged=0):
    names = [f"experiment-{number}" for number in range(experiments)]
    with connect(store) as direct:
        for name in names:
            direct.create(name, ARMS, wait="1s")
    fill(store, names[0], logged)
    started = time.perf_counter()
    with Server(store) as server, connect(server.address) as client:
        client.experiment(names[0]).decide()
        restart = time.perf_counter() - started
        for name in names:
            client.experiment(name)
        uvloop.run(load(server.port, names, 1.5))
        rounds = [[uvloop.run(load(each.port, names, seconds)) for each in (server, empty)] for _ in range(3)]
        (rate, p50, p99), (empty_rate, _, _) = np.median(rounds, axis=0)
        print(
            f"{title:<36}{rate:>9,.0f}{empty_rate:>9,.0f}{rate / empty_rate:>7.2f}{p50:>8.1f}{p99:>8.1f}"
            f"{server.megabytes():>8.0f}{restart:>11.2f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--logged", type=int)
    options = parser.parse_args()
    seconds, many, logged = (1, 100, 200_000) if options.quick else (5, 1_000, 10_000_000)
    logged = options.logged or logged
    print(f"{'':<36}{'a second':>9}{'empty':>9}{'ratio':>7}{'p50 ms':>8}{'p99 ms':>8}{'MB':>8}{'restart s':>11}")
    with ExitStack() as stack:
        # Beside the checkout, since the system's temporary folder may be in memory, where a sync is free.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=".")))
        empty = stack.enter_context(Server(target=serve_nothing))
        measure("SQLite", str(folder / "new.db"), empty, seconds)
        measure(f"SQLite, {many:,} experiments", str(folder / "many.db"), empty, seconds, experiments=many)
        measure(f"SQLite, {logged:,} logged", str(folder / "long.db"), empty, seconds, logged=logged)
        if postgres_programs():
            postgres = stack.enter_context(Postgres())
            measure("PostgreSQL", postgres.new_store(), empty, seconds)
            measure(f"PostgreSQL, {many:,} experiments", postgres.new_store(), empty, seconds, experiments=many)


if __name__ == "__main__":
    main()
