import subprocess
import sys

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
