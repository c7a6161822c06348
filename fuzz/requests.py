"""Any request gets a 4xx with a reason, or succeeds and leaves an experiment that still works.

An input is a path under /v1/experiments, a space and a body. It goes to the application in this process.
"""

import asyncio
import re
import tempfile
from pathlib import Path

import httpx

from fuzz import driver

with driver.instrumented():
    from polyarm.service.local import LocalBackend
    from polyarm.service.messages.requests import Settings
    from polyarm.service.web.app import build_app
    from polyarm.service.web.guards import Keyring

SEEDS = [
    b' {"name": "new", "arms": ["a", 7], "policy": "UCB(2, Normal(window=9))", "wait": "1h", "explore": 0.1}',
    b' {"name": "new", "arms": 3, "default_reward": 0, "margin": 0.1, "reward_range": [0, 2], "rewards": "sum"}',
    b' {"name": "new", "arms": {"a": {"x": 1, "y": "z"}, "b": {"w": {"time": "2030-01-31"}}}, "wait": 5}',
    b' {"name": "new", "bandit": "UEsFBgAAAAAAAAAAAAAAAAAAAAAAAA=="}',
    b'/e/decisions {"context": {"x": 1, "y": "z", "w": {"time": "2030-01-31T09:30+01:00"}}, "unit": 7, "id": "i"}',
    b'/e/decisions {"context": [1, true, null], "arms": ["a", 7]}',
    b'/e/decisions/batch {"decisions": [{"context": {"x": 1}}, {"context": {"x": 2}, "unit": "u", "arms": [7]}]}',
    b' {"name": "new", "policy": "Thompson(Sparse())"}',
    b'/e/decisions {"context": {"v": [1, 2], "t": ["x", "y"]}, "n": 2, "id": "page"}',
    b'/open/decisions {"context": {"v": [1, 2]}, "arms": {"a": {"v": [3], "t": ["x"]}, "b": null}, "n": 2, "id": "p"}',
    b'/open/decisions {"arms": [{"arm": 7, "x": 1, "w": {"time": "2030-01-31"}}, {"arm": "b", "y": "two words"}]}',
    b'/open/decisions/batch {"decisions": [{"arms": ["a", 7], "n": 1, "unit": "u"}, {"arms": {"a": {"x": true}}}]}',
    b'/open/events {"kind": "set_policy", "policy": "UCB()"}',
    b'/e/rewards {"id": "first", "reward": 1, "event": 2}',
    b'/e/rewards/batch {"rewards": [{"id": "first", "reward": 0.5}, {"id": 7, "reward": true}]}',
    b'/e/events {"kind": "add_arm", "arm": 8, "features": null}',
    b'/e/events {"kind": "retire_arm", "arm": 7}',
    b'/e/events {"kind": "set_policy", "policy": "PerContext(Thompson(Beta(1, 2)))"}',
    b'/e/events {"kind": "forget", "units": ["u", 7]}',
]
WORDS = [
    "null",
    "true",
    "NaN",
    "[]",
    "{}",
    '""',
    '{"time": "9999-12-31"}',
    r"\u0000",
    r"\ud800",
    "é",
    "*",
    "^.*$",
    "%",
    "{0}",
]
WORDS += ["pause_arm", "resume_arm", "conclude", "reopen", "time", "context", "Linear", "Logistic", "Softmax", "Exp3"]
PATHS = re.compile(rb"(|/(e|open)/(?:events|(?:decisions|rewards)(?:/batch)?)) (.*)", re.DOTALL)


class Service:
    def __init__(self, store):
        self.local, self.runner = LocalBackend(store), asyncio.Runner()
        app = build_app(self.local, Keyring(self.local.reader, exposed=False))
        self.client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
        self.start_afresh()

    def call(self, method, path, **body):
        response = self.runner.run(self.client.request(method, f"/v1/experiments{path}", **body))
        assert response.is_success or (response.is_client_error and response.json()["detail"]), response.text
        return response

    def start_afresh(self):
        for listing in self.local.listings():
            self.local.delete(listing.name)
        self.local.create(Settings(name="open"))
        self.local.create(Settings(name="e", arms=["a", 7], policy="UCB(1, Linear())"))
        self.call("POST", "/e/decisions", json={"id": "first", "unit": "u"})

    def check(self, data):
        match = PATHS.fullmatch(data)
        if match and self.call("POST", match[1].decode(), content=match[3]).is_success:
            newest = max(self.local.listings(), key=lambda listing: listing.created).name
            self.carry_on(match[2].decode() if match[2] else newest)
            self.start_afresh()

    def carry_on(self, name):
        """What was accepted is learned only later, so that is brought about now."""
        report = self.call("GET", f"/{name}").json()
        request = {"context": report["context"] and {}, "arms": ["a"] if report["open"] else None}
        self.call("POST", f"/{name}/decisions", json=request)
        ids = self.local.reader.run("SELECT id FROM polyarm_decisions")
        self.call("POST", f"/{name}/rewards/batch", json={"rewards": [{"id": each, "reward": 1} for (each,) in ids]})
        for path in ("", "/log", "/events", "/bandit"):
            assert self.call("GET", f"/{name}{path}").is_success


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        driver.run(Service(Path(folder, "store.db")).check, SEEDS, WORDS)
