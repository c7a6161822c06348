import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from polyarm.cli.main import main


@pytest.fixture
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def polyarm(capsys, tmp_path, monkeypatch):
    """Runs the command in a scratch folder. `file=` is written there first, as data.csv."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, file=None):
        if file is not None:
            Path("data.csv").write_text(file, encoding="utf-8")
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        rows = json.loads(out) if "--json" in arguments and not stop.value.code else None
        return SimpleNamespace(code=stop.value.code, out=out, err=err, rows=rows)

    return run
