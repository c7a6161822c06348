"""`serve`, `keys` and `backup`."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import polyarm as pa


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_demo_serves_stops_cleanly_and_keeps_nothing(tmp_path, stop):
    settings = os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": str(Path(pa.__file__).parents[1])}
    command = [sys.executable, "-m", "polyarm", "serve", "--demo", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, env=settings, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if line.startswith("Serving on")).split()[-1]
            with pa.connect(address) as store:
                assert store.experiment("demo").report().simulated
        finally:
            process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert (process.returncode, list(tmp_path.iterdir())) == (0, [])


def test_the_demo_never_feeds_a_real_experiment(polyarm):
    with pa.connect("shop.db") as store:
        store.create("demo", 2)
    result = polyarm("serve", "--demo", "--store", "shop.db", "--port", 0)
    assert (result.code, "already an experiment named 'demo'" in result.err) == (1, True)


def test_a_port_in_use_is_named(polyarm):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = polyarm("serve", "--port", taken.getsockname()[1])
    assert (result.code, "already in use" in result.err) == (1, True)


def test_keys_are_shown_once_listed_and_revoked(polyarm):
    key = polyarm("keys", "add", "website").out.strip()
    assert key.startswith("polyarm_")
    assert "already" in polyarm("keys", "add", "website").err
    polyarm("keys", "add", "ops", "--role", "admin")
    polyarm("keys", "revoke", "website")
    listing = polyarm("keys", "list", "--json")
    assert [(row["name"], row["role"], row["revoked"]) for row in listing.rows] == [
        ("ops", "admin", False),
        ("website", "decide", True),
    ]
    assert key not in listing.out
    assert "no key named" in polyarm("keys", "revoke", "nobody").err


def test_a_backup_is_a_store_and_a_mistyped_source_is_refused(polyarm):
    with pa.connect("shop.db") as store:
        decision = store.create("e", 2).decide()
    assert "no store at" in polyarm("backup", "copy.db", "--store", "shpo.db").err
    assert polyarm("backup", "copy.db", "--store", "shop.db").code == 0
    with pa.connect("copy.db") as copy:
        assert copy.experiment("e").reward(decision.id, 1) == "accepted"


@pytest.mark.parametrize("arguments", [["keys", "list"], ["backup", "copy.db"]])
def test_a_missing_extra_is_named_even_where_pydantic_is_installed(tmp_path, arguments):
    script = "import sys; sys.modules['durationpy'] = None; from polyarm.cli.main import main; main()"
    settings = os.environ | {"PYTHONPATH": str(Path(pa.__file__).parents[1])}
    command = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True, timeout=120)
    assert done.stderr.startswith("Error: This needs durationpy, which comes with the serve extra.")
