"""A private PostgreSQL and private servers on loopback, for the service's benchmarks and tests."""

import itertools
import multiprocessing
import os
import random
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

# Servers are forked from a process that has imported everything, so that a restart takes no time.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["benchmarks.service.preload"])


def postgres_programs():
    """The folder that holds initdb, or None. Debian keeps it off the path."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self):
        self.folder, self.port, self.password = Path(tempfile.mkdtemp()), free_port(), secrets.token_hex(12)
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        (self.folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--no-sync", "-U", "polyarm", "-E", "UTF8", "-A", "scram-sha-256", "--pwfile=password")
        self.start()

    def _run(self, program, *arguments):
        command = [postgres_programs() / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        self._run("pg_ctl", "-w", "-l", "log", "-o", options, "start")

    def crash(self):
        """Stop with no checkpoint, so that the next start must recover from the write-ahead log."""
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    def new_store(self):
        """The address of an empty schema, which is much quicker to make than a database."""
        import psycopg

        address = f"postgresql://polyarm:{self.password}@127.0.0.1:{self.port}/postgres"
        name = f"store_{secrets.token_hex(4)}"
        with psycopg.connect(address, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{address}?options=-csearch_path%3D{name}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)


def seed_draws(patch=setattr):
    """Where a store would take fresh entropy it takes the next seed, so that no test fails by chance."""
    from polyarm.bandit.bandit import Bandit
    from polyarm.service.web import demo

    seeds, reseed = itertools.count(), Bandit.reseed
    patch(Bandit, "reseed", lambda self, seed=None: reseed(self, next(seeds) if seed is None else seed))
    patch(demo, "random", random.Random(0))


def serve_store(pipe, port, store, demo=False):
    from polyarm.service.web.server import serve

    if demo:
        seed_draws()
    serve(store, port=port, demo=demo, announce=pipe.send)


class Server:
    """`target(pipe, port, *arguments)` in a process of its own. It sends its address once it is listening."""

    def __init__(self, *arguments, target=serve_store):
        self.target, self.arguments, self.port = target, arguments, 0
        self.start()

    def start(self):
        ours, theirs = FORKS.Pipe()
        self.process = FORKS.Process(target=self.target, args=(theirs, self.port, *self.arguments), daemon=True)
        self.process.start()
        theirs.close()
        self.address = ours.recv()
        self.port = int(self.address.rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.join()

    def megabytes(self):
        """Resident memory."""
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
