import subprocess
import sys
import time

import pytest

import polyarm as pa


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from polyarm.cli.main import app; app(['--help'], standalone_mode=False);"
        "print(sorted({'numpy', 'polars', 'numba', 'matplotlib', 'scipy'} & sys.modules.keys()))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "simulate" in out
    assert out.endswith("[]\n")


def test_the_version_is_the_installed_one(polyarm, monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", lambda name: "1.2.3")
    assert polyarm("--version").out == "polyarm 1.2.3\n"


@pytest.mark.parametrize(("error", "code"), [(KeyboardInterrupt, 130), (MemoryError, 1), (PermissionError, 1)])
def test_an_interruption_ends_without_a_traceback(polyarm, monkeypatch, error, code):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(pa, "simulate", fail)
    done = polyarm("simulate", "--env", "GaussianArms(2)")
    assert (done.code, done.out) == (code, "")
    assert "Traceback" not in done.err


def test_an_interruption_in_a_finaliser_is_not_lost(polyarm, monkeypatch):
    class Interrupted:
        def __del__(self):
            raise KeyboardInterrupt

    def work(*arguments, **options):
        Interrupted()
        for _ in range(3000):
            time.sleep(0.01)

    monkeypatch.setattr(pa, "simulate", work)
    assert polyarm("simulate", "--env", "GaussianArms(2)").code == 130


def test_an_error_early_in_a_long_file_ends_the_process_cleanly(tmp_path):
    (tmp_path / "long.csv").write_text("arm,views,clicks\n" + "a,2,1\n" * 300 + "a,2\n" + "a,2,1\n" * 10**7)
    command = [sys.executable, "-m", "polyarm", "allocate", tmp_path / "long.csv"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: long.csv, row 302")
