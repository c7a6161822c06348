"""Stores of every kind, a clock that tests move by hand, and the programs that some tests need."""

import os
import shutil
import threading
from contextlib import ExitStack, closing, contextmanager

import httpx
import numpy as np
import pytest
import uvicorn

from benchmarks.service.rig import Postgres, postgres_programs, seed_draws
from polyarm.service import clock as real_clock
from polyarm.service.connect import connect
from polyarm.service.local import LocalBackend
from polyarm.service.web.app import build_app
from polyarm.service.web.guards import Keyring
from polyarm.service.web.server import listen


def need(found, program):
    if not found:
        message = f"{program} is not installed, so this test is left out (apt-get install {program})"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(message)
    return found


@pytest.fixture(scope="session")
def postgres():
    need(postgres_programs(), "postgresql")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def chromium():
    return need(shutil.which("chromium"), "chromium")


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    seed_draws(monkeypatch.setattr)


class Clock:
    def __init__(self):
        self.microseconds = real_clock.now()

    def advance(self, seconds):
        self.microseconds += round(seconds * real_clock.SECOND)


@pytest.fixture
def clock(monkeypatch):
    stopped = Clock()
    monkeypatch.setattr(real_clock, "now", lambda: stopped.microseconds)
    return stopped


@contextmanager
def _serving(database):
    """A server in a thread of this process, so that it shares the test's clock."""
    with closing(LocalBackend(database)) as local, listen("127.0.0.1", 0) as listener:
        app = build_app(local, Keyring(local.reader, exposed=False))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def stack():
    with ExitStack() as exits:
        yield exits


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "store.db")


@pytest.fixture
def serve(stack):
    """Starts a server on a store, and gives its address."""
    return lambda database: stack.enter_context(_serving(database))


@pytest.fixture
def reach(stack):
    """`connect`, closed when the test ends."""
    return lambda *arguments, **keywords: stack.enter_context(connect(*arguments, **keywords))


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, file):
    """The address of an empty store."""
    return file if request.param == "sqlite" else request.getfixturevalue("postgres").new_store()


@pytest.fixture(params=["sqlite", "postgres", "http"])
def store(request, file, serve, reach):
    if request.param == "postgres":
        return reach(request.getfixturevalue("postgres").new_store())
    return reach(file if request.param == "sqlite" else serve(file))


@pytest.fixture
def embedded(file, reach):
    """For behaviour that does not touch what differs between stores."""
    return reach(file)


@pytest.fixture
def http(file, serve, stack):
    """A client of a server that has one experiment, "e"."""
    client = stack.enter_context(httpx.Client(base_url=serve(file), timeout=120))
    client.post("/v1/experiments", json={"name": "e", "arms": ["a", "b"]}).raise_for_status()
    return client


@pytest.fixture
def feed():
    """Sends rounds of visitors to an experiment, each rewarded at once with 1 or 0 at its arm's rate."""
    luck = np.random.default_rng(0)

    def send(experiment, rates, rounds, size=100):
        for _ in range(rounds):
            decisions = experiment.decide_many(size)
            rewards = luck.random(size) < [rates[each.arm] for each in decisions]
            experiment.reward_many([each.id for each in decisions], rewards)

    return send
