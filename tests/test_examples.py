import re
import runpy
from pathlib import Path

import polars as pl
import pytest

import polyarm as pa

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def output(name):
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return output


def test_simulate_shows_a_gain_and_draws_it(run):
    assert re.search(r"default: \+[1-9]\d* clicks", run("simulate.py"))
    assert Path("simulate.png").read_bytes().startswith(b"\x89PNG")


def test_decide_learns_that_video_suits_phones(run):
    out = run("decide.py")
    assert "device = phone" in out
    assert out.endswith("For a phone: video\n")


def test_route_sends_each_topic_to_the_model_that_is_worth_its_cost(run):
    assert run("route.py") == "chat: small\ncode: coder\nproofs: large\n"


def test_evaluate_saves_a_better_policy(run):
    assert "by device and age beats the logged policy" in run("evaluate.py")
    assert set(pa.Bandit.load("best.polyarm").features) == {"device", "age"}


def test_serve_finds_the_winner_and_remembers_it(run):
    assert run("serve.py").endswith("Winner: bold\n")
    log = pl.read_csv("headline.csv")
    assert run("serve.py").endswith("Winner: bold\n")
    assert pl.read_csv("headline.csv").equals(log)
