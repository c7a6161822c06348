"""Kill servers under load, then check the log against everything that was acknowledged.

python -m benchmarks.service.kill [--kills 100] [--quick]
"""

import argparse
import random
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from benchmarks.service.rig import Postgres, Server, postgres_programs
from polyarm.service.connect import connect
from polyarm.service.errors import UnavailableError
from polyarm.service.state.experiment_state import replay
from polyarm.service.storage.heads import read_head
from polyarm.service.storage.schema import open_database

RATES = {"a": 0.3, "b": 0.4, "c": 0.5}
# With "sum", a reward that was counted twice would show in the total.
NAMES = ("first", "sum")


class Visitor(threading.Thread):
    """Decides and rewards until told to stop. Like a real client, it retries with the same ids."""

    def __init__(self, number, addresses, stop):
        super().__init__(daemon=True)
        self.number, self.stop, self.random = number, stop, random.Random(number)
        self.stores = [connect(address) for address in addresses]
        self.experiments = {name: [store.experiment(name) for store in self.stores] for name in NAMES}
        self.decisions, self.rewards, self.statuses, self.retries, self.failure = {}, {}, Counter(), 0, None

    def insist(self, name, method, *arguments, **keywords):
        deadline = time.monotonic() + 120
        while True:
            try:
                return getattr(self.random.choice(self.experiments[name]), method)(*arguments, **keywords)
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
                self.retries += 1
                time.sleep(0.05)

    def visit(self, name):
        size = self.random.choice([1, 1, 20])
        ids = [f"{self.number}-{len(self.decisions) + n}" for n in range(size)]
        decisions = self.insist(name, "decide_many", size, ids=ids)
        self.decisions |= {(name, each.id): (each.arm, each.propensity) for each in decisions}
        rewards = [float(self.random.random() < RATES[each.arm]) for each in decisions]
        for each, reward, status in zip(ids, rewards, self.insist(name, "reward_many", ids, rewards), strict=True):
            self.statuses[status] += 1
            if status in ("accepted", "duplicate"):
                self.rewards[name, each] = reward

    def run(self):
        try:
            while not self.stop.is_set():
                self.visit(self.random.choice(NAMES))
        except Exception as error:
            self.failure = error
        for store in self.stores:
            store.close()


def trial(store, replicas, kills, postgres=None):
    """Counts of what was done and what went wrong. With `postgres`, that too is crashed, half way."""
    with ExitStack() as stack:
        servers = [stack.enter_context(Server(store)) for _ in range(replicas)]
        with connect(servers[0].address) as client:
            for name in NAMES:
                client.create(name, list(RATES), wait="3s", rewards=name)
        stop, luck = threading.Event(), random.Random(0)
        visitors = [Visitor(number, [server.address for server in servers], stop) for number in range(8)]
        stack.callback(stop.set)
        for visitor in visitors:
            visitor.start()

        def answered():
            return sum(len(visitor.decisions) for visitor in visitors)

        for kill in range(kills):
            victim = servers[kill % replicas]
            with connect(victim.address) as client:
                for name in NAMES:
                    client.experiment(name)
            # It is killed while it serves, not while it starts, however slow the machine.
            target = answered() + luck.randint(50, 400)
            while answered() < target and all(visitor.is_alive() for visitor in visitors):
                time.sleep(0.01)
            if postgres and kill == kills // 2:
                postgres.crash()
                postgres.start()
                time.sleep(0.5)
            victim.kill()
            victim.start()
        stop.set()
        for visitor in visitors:
            visitor.join()
            if visitor.failure:
                raise visitor.failure
        return audit(store, servers, visitors)


def audit(store, servers, visitors):
    decisions = {key: value for visitor in visitors for key, value in visitor.decisions.items()}
    rewards = {key: value for visitor in visitors for key, value in visitor.rewards.items()}
    statuses = sum((visitor.statuses for visitor in visitors), Counter())
    logged, disagreements = [], 0
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(server.address)) for server in servers]
        database = stack.enter_context(closing(open_database(store)))
        for name in NAMES:
            while clients[0].experiment(name).report().waiting:
                time.sleep(0.2)
            rows = clients[0].experiment(name).log().select("id", "arm", "propensity", "reward").rows()
            logged += [((name, each), (arm, propensity), reward) for each, arm, propensity, reward in rows]
            truth = replay(database, read_head(database, name))
            expected = [*truth.learner.bandit.values().values(), *truth.rewards.evidence.values().high]
            for client in clients:
                experiment = client.experiment(name)
                found = [*experiment.bandit().values().values(), *experiment.report().table["high"]]
                disagreements += not np.allclose(found, expected, rtol=1e-9)
    by_id = {key: (answer, reward) for key, answer, reward in logged}
    return {
        "decisions": len(decisions),
        "rewards": len(rewards),
        "retries": sum(visitor.retries for visitor in visitors),
        "rewards whose first reply was lost": statuses["duplicate"],
        "lost or changed decisions": sum(by_id.get(key, [None])[0] != each for key, each in decisions.items()),
        "doubled decisions": max(len(logged) - len(decisions), len(logged) - len(by_id)),
        "lost or doubled rewards": sum(reward != rewards.get(key, 0.0) for key, _, reward in logged)
        + statuses["unknown"]
        + statuses["conflict"],
        "replicas that differ from a replay": disagreements,
    }


def faults(result):
    return {name: count for name, count in result.items() if name.startswith(("lost", "doubled", "replicas")) and count}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--quick", action="store_const", const=10, dest="kills")
    kills, results = parser.parse_args().kills, {}
    with tempfile.TemporaryDirectory() as folder:
        results["SQLite"] = trial(str(Path(folder, "store.db")), 1, kills)
    if postgres_programs():
        with Postgres() as postgres:
            results["PostgreSQL, two replicas, one crash"] = trial(postgres.new_store(), 2, kills, postgres)
    else:
        print("PostgreSQL is not installed, and is left out.")
    for title, result in results.items():
        print(f"{title}, {kills} kills:", *(f"  {name}: {count:,}" for name, count in result.items()), sep="\n")
    raise SystemExit(any(map(faults, results.values())))


if __name__ == "__main__":
    main()
