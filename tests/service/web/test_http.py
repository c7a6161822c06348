"""The HTTP interface as any client meets it, and its guards."""

import io
import json
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import polars as pl
import pytest

import polyarm as pa
from polyarm.service import limits
from polyarm.service.errors import AccessError
from polyarm.service.state.learner import Learner
from polyarm.service.storage.keys import add_key, revoke_key
from polyarm.service.storage.schema import open_database
from polyarm.service.web import server

DECIDE = "/v1/experiments/e/decisions"


def test_the_loop_over_plain_http(http):
    decision = http.post(DECIDE).json()
    assert decision == {"id": decision["id"], "arm": decision["arm"], "propensity": pytest.approx(0.5)}
    assert http.post("/v1/experiments/e/rewards", json={"id": decision["id"], "reward": 1}).json() == {
        "status": "accepted"
    }
    assert http.get("/v1/experiments/e").json()["settled"] == 1
    assert pl.read_csv(http.get("/v1/experiments/e/log").content)["reward"].to_list() == [1]
    assert pl.read_parquet(io.BytesIO(http.get("/v1/experiments/e/log?format=parquet").content)).height == 1
    metrics = http.get("/metrics").text
    assert 'polyarm_decisions_total{experiment="e"} 1.0' in metrics
    assert 'polyarm_rewards_total{experiment="e",status="accepted"} 1.0' in metrics
    assert [http.delete("/v1/experiments/e").status_code, http.post(DECIDE).status_code] == [204, 404]


def test_bad_bodies_get_a_4xx_that_names_the_cause(http):
    for body, status, words in [
        (b"{", 422, "JSON"),
        (b"\xff", 422, "JSON"),
        (b"[]", 422, "object"),
        (b'{"contxt": {}}', 422, "contxt is not a known field"),
        (b'{"context": {"x": NaN}}', 422, "context.x"),
        (b'{"context": {"x": 1e999}}', 422, "context.x"),
        (b'{"id": "\\u0000"}', 422, "id: got"),
        (b'{"id": "\\ud800"}', 422, "JSON"),
        (b'{"context": ' + b"[" * 100_000, 422, "JSON"),
        (json.dumps({"unit": "u" * 1000}), 422, "256"),
        (json.dumps({"context": {str(n): 1 for n in range(limits.FEATURES + 1)}}), 422, "at most 2000"),
        (json.dumps(dict.fromkeys(range(20_000))), 422, "Over 10,000"),
        (b'{"context": [' + b"[[[[]]]]," * 200_000 + b"0]}", 413, "500,000 lists"),
        (b'{"context": [' + b"0," * 4_100_000 + b"0]}", 413, "4,000,000 values"),
        (b'{"id": "' + b'[\\"' * 600_000 + b'"}', 422, "id: got"),
        (b" " * (limits.BODY_BYTES + 1), 413, "8 MiB"),
        (iter([b" " * 2**20] * 9), 413, "8 MiB"),
    ]:
        response = http.post(DECIDE, content=body)
        assert (response.status_code, words in response.json()["detail"]) == (status, True), response.text
    assert http.get("/v1/experiments/e").json()["decisions"] == 0


def test_a_body_over_the_limit_is_an_input_error_in_python_and_is_counted(http, reach):
    with pytest.raises(pa.InputError, match="8 MiB"):
        reach(str(http.base_url)).experiment("e").decide_many([{"text": "x" * 2000}] * 5000)
    assert 'polyarm_errors_total{status="413"} 1.0' in http.get("/metrics").text


def test_creating_an_experiment_may_take_a_larger_body(http):
    body = b'{"name": "x", "arms": 2}' + b" " * limits.BODY_BYTES
    assert http.post("/v1/experiments", content=body).status_code == 201


def test_a_body_that_is_cut_short_is_refused_and_not_acted_on(http):
    with socket.create_connection((http.base_url.host, http.base_url.port)) as connection:
        connection.sendall(f"POST {DECIDE} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{{}}".encode())
    deadline = time.monotonic() + 60
    while 'polyarm_errors_total{status="422"} 1.0' not in http.get("/metrics").text:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert http.get("/v1/experiments/e").json()["decisions"] == 0


def test_policy_text_cannot_name_code_or_ask_for_all_memory(http, tmp_path):
    marker = tmp_path / "made"
    for policy in (
        f"open({str(marker)!r}, 'w')",
        "Auto().__class__",
        "Floor(" * 600,
        "U" * 5000,
        "Thompson(Beta(window=100000000000))",
    ):
        assert http.post("/v1/experiments", json={"name": "x", "arms": 2, "policy": policy}).status_code == 422
    assert not marker.exists()


def test_a_file_that_is_no_saved_bandit_is_refused(http):
    assert http.post("/v1/experiments", json={"name": "x", "bandit": "AAAA"}).status_code == 422


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "shop.example"},
        {"host": "localhost.shop.example:8000"},
        {"origin": "https://shop.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_other_web_pages_cannot_drive_it(http, headers):
    assert http.post(DECIDE, headers=headers).status_code == 403
    assert http.get("/v1/experiments/e/log", headers=headers).status_code == 403
    assert http.get("/v1/experiments/e", headers={"origin": str(http.base_url)}).json()["decisions"] == 0


def test_an_address_beyond_loopback_needs_keys(file, monkeypatch):
    monkeypatch.setattr(server, "listen", lambda *_: pytest.fail("It went on to listen."))
    with pytest.raises(pa.InputError, match="polyarm keys add"):
        server.serve(file, host="0.0.0.0")


def test_each_role_may_do_its_own_work_alone(file, serve, reach):
    reach(file).create("e", 2)
    with closing(open_database(file)) as database:
        keys = {role: add_key(database, role, role) for role in ("decide", "read", "admin")}
    address = serve(file)
    for method, path, allowed in [
        ("POST", DECIDE, {"decide", "admin"}),
        ("POST", "/v1/experiments/e/rewards/batch", {"decide", "admin"}),
        ("GET", "/v1/experiments/e", {"read", "admin"}),
        ("GET", "/metrics", {"read", "admin"}),
        ("GET", "/v1/experiments/e/log", {"admin"}),
        ("GET", "/v1/experiments/e/bandit", {"admin"}),
        ("GET", "/v1/backup", {"admin"}),
        ("POST", "/v1/experiments", {"admin"}),
        ("POST", "/v1/experiments/e/events", {"admin"}),
        ("DELETE", "/v1/experiments/decisions", {"admin"}),
    ]:
        with httpx.Client(base_url=address, timeout=120) as client:
            answers = {
                role: client.request(method, path, headers={"authorization": f"Bearer {key}"})
                for role, key in keys.items()
            }
            assert {role for role, answer in answers.items() if answer.status_code != 403} == allowed
            assert client.request(method, path).status_code == 401
    assert httpx.get(f"{address}/healthz").status_code == 200
    assert reach(address, key=keys["decide"]).experiment("e").decide().arm in (0, 1)
    assert reach(address, key=keys["read"]).experiment("e").report().decisions == 3
    with pytest.raises(AccessError, match="valid API key"):
        reach(address, key="wrong").experiment("e")
    assert not any(key.encode() in path.read_bytes() for key in keys.values() for path in Path(file).parent.iterdir())


def test_revoking_the_last_key_locks_a_running_server(file, serve):
    with closing(open_database(file)) as database:
        headers = {"authorization": f"Bearer {add_key(database, 'only', 'admin')}"}
        address = f"{serve(file)}/v1/experiments"
        assert httpx.get(address, headers=headers).status_code == 200
        revoke_key(database, "only")
    for _ in range(100):
        if httpx.get(address, headers=headers).status_code == 401:
            break
        time.sleep(0.1)
    assert [httpx.get(address, headers=each).status_code for each in (headers, {})] == [401, 401]


def test_one_experiments_compiling_holds_up_no_other(http, file, reach, monkeypatch):
    reach(file).create("slow", 2)
    compiling, finished = threading.Event(), threading.Event()
    monkeypatch.setattr(Learner, "warm_up", lambda *_: (compiling.set(), finished.wait(60)))
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(http.post, "/v1/experiments/slow/decisions")
        assert compiling.wait(60)
        assert (http.post(DECIDE).status_code, slow.done()) == (200, False)
        assert reach(file).experiments() == ["e", "slow"]
        finished.set()
    assert slow.result().status_code == 200


def test_a_slate_is_asked_for_with_n_and_a_single_decision_has_no_position(http):
    assert http.post("/v1/experiments", json={"name": "shop"}).json()["open"]
    rows = [{"arm": 7, "photo": [0.1, 2]}, {"arm": "cap", "tags": ["sale"]}]
    slate = http.post("/v1/experiments/shop/decisions", json={"arms": rows, "n": 2, "id": "page"}).json()
    assert (slate["id"], [each["position"] for each in slate["decisions"]]) == ("page", [1, 2])
    batch = {"decisions": [{"id": "page", "n": 2}, {"id": "one", "arms": {"cap": {"price": 3}}}]}
    answers = http.post("/v1/experiments/shop/decisions/batch", json=batch).json()["decisions"]
    assert answers == [slate, {"id": "one", "arm": "cap", "propensity": 1}]
    schemas = http.get("/openapi.json").json()["components"]["schemas"]
    assert {"n", "position", "items", "relative_gain"} <= {
        name for each in schemas.values() for name in each.get("properties", ())
    }


@pytest.mark.parametrize("is_open", [False, True])
def test_schemathesis_finds_no_server_error(http, tmp_path, is_open):
    if is_open:
        http.delete("/v1/experiments/e")
        http.post("/v1/experiments", json={"name": "e"}).raise_for_status()
    # Most requests go to the experiment that exists, or they would all end at 404.
    (tmp_path / "schemathesis.toml").write_text(
        '[parameters]\n"path.name" = "e"\n[[operations]]\ninclude-method = "DELETE"\nparameters = {"path.name" = "x"}\n'
    )
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{http.base_url}/openapi.json", "--checks", checks),
        *("--phases", "examples,fuzzing", "--seed", "0", "--request-timeout", "120", "--suppress-health-check", "all"),
        *("--max-examples", os.environ.get("POLYARM_FUZZ_EXAMPLES", "25")),
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert http.get("/v1/experiments/e").json()["decisions"] > 0
