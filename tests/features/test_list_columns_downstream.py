"""The tools that read a table's features use its lists."""

import numpy as np
import polars as pl
import pytest

import polyarm as pa
from polyarm.tables.export import to_csv


@pytest.fixture(scope="module")
def log():
    """The arm a pays on a sale, and b otherwise. Both lists tell which it is."""
    random = np.random.default_rng(0)
    sale, is_a = random.random((2, 600)) < 0.5
    return pl.DataFrame(
        {
            "arm": np.where(is_a, "a", "b"),
            "reward": 1.0 * (sale == is_a),
            "propensity": 0.5,
            "tags": [["shoe", "sale"] if each else ["shoe"] for each in sale],
            "photo": np.column_stack([sale, random.random(600)]),
        }
    )


def trained(log, name):
    bandit = pa.Bandit(["a", "b"], pa.Greedy(pa.Linear()), seed=0)
    bandit.update_many(log["arm"], log["reward"], log.select(name))
    return bandit


@pytest.mark.parametrize("name", ["tags", "photo"])
@pytest.mark.parametrize("propensity", ["propensity", "estimate"])
def test_a_log_with_lists_is_evaluated(log, name, propensity):
    report = pa.evaluate(log, {"trained": trained(log, name)}, context=[name], propensity=propensity)
    assert report.summary()["value"][1] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("name", "effect", "condition"),
    [("tags", "higher with sale", "tags has sale"), ("photo", "differs with the vector", None)],
)
def test_explain_takes_a_list_as_one_feature(log, name, effect, condition, tmp_path):
    (tmp_path / "log.csv").write_text(to_csv(log))
    for contexts in log, log.select(name).to_dicts(), tmp_path / "log.csv":
        explanation = pa.explain(trained(log, name), contexts)
        assert explanation.importances().filter(arm="a").rows() == [("a", name, pytest.approx(0.5, abs=0.03), effect)]
        assert explanation.wins().filter(arm="a")["condition"][0] == condition


def test_a_labelled_table_may_have_lists():
    table = {"label": ["x", "y"], "photo": [[1, 2], [3, 4]], "tags": [["a"], ["a", "b"]]}
    assert pa.LabelledTable(table).start().contexts.tolist() == [[1, 2, 1, 0], [3, 4, 1, 1]]
