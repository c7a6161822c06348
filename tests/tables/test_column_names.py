"""Polars takes the names * and ^...$ as patterns. A user's column so named must act like any other."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import polyarm as pa
from polyarm.features.encoder import Encoder
from polyarm.tables.counts import read_counts
from polyarm.tables.export import to_csv
from polyarm.tables.reader import read_table

KINDS = {
    "text": ["x", "y", None, "x"],
    "number": [1.5, None, 2.0, 3.0],
    "whole": [1, 2, 3, 4],
    "truth": [True, None, False, True],
    "time": [datetime(2024, 1, 1), None, datetime(2024, 5, 4, 12), datetime(2024, 1, 2)],
    "wait": [timedelta(1), None, timedelta(2), timedelta(3)],
    "nested": [{"*": 1}, {"*": 2}, {"*": 3}, {"*": None}],
}
PATTERNS = pytest.mark.parametrize("name", ["*", "^a$"])


def sources(frame, folder):
    folder.mkdir()
    yield from (frame, frame.lazy(), frame.to_arrow(), frame.to_pandas(), frame.to_dicts())
    yield frame.to_dict(as_series=False)
    frame.write_parquet(folder / "1.parquet")
    pl.DataFrame(frame.get_columns()[::-1]).write_parquet(folder / "2.parquet")
    frame.write_ndjson(folder / "rows.jsonl")
    yield from (folder / "1.parquet", folder, folder / "rows.jsonl")
    if frame.dtypes[0] not in (pl.Struct, pl.Duration):
        (folder / "rows.csv").write_text(to_csv(frame))
        frame.to_pandas().to_excel(folder / "rows.xlsx", index=False, engine="xlsxwriter")
        yield from (folder / "rows.csv", folder / "rows.xlsx")


@PATTERNS
@pytest.mark.parametrize("kind", KINDS)
def test_every_source_reads_and_encodes_it(name, kind, tmp_path):
    def seen(name, folder):
        for source in sources(pl.DataFrame({name: KINDS[kind], "a": [5, 6, 7, 8]}), tmp_path / folder):
            table = read_table(source).take(np.array([2, 1, 0]))
            yield table.text(table.columns[0], missing=True).to_list(), Encoder().learn_many(table).tolist()

    # Columns are added in order of name, and "0" sorts before "a" as the patterns do.
    assert list(seen(name, "odd")) == list(seen("0", "plain"))


@PATTERNS
@pytest.mark.parametrize(
    ("kind", "policy"),
    [(kind, pa.Greedy(pa.Linear())) for kind in list(KINDS)[:-1]]
    + [(kind, pa.PerContext(pa.Greedy())) for kind in ("text", "whole", "truth")],
    ids=str,
)
def test_a_bandit_learns_and_explains_it(name, kind, policy):
    def importances(name):
        frame = pl.DataFrame({name: KINDS[kind] * 2, "a": [5] * 4 + [6] * 4})
        bandit = pa.Bandit(["p"], policy)
        bandit.update_many(["p"] * 8, [1, 0, 0, 1] * 2, frame)
        return [pa.explain(bandit, each).importances()["importance"].to_list() for each in (frame, frame.to_dicts())]

    assert importances(name) == importances("0")


@PATTERNS
def test_it_may_hold_the_arms_or_the_labels(name):
    table = {name: ["x", "y", "x"], "views": [4, 5, 6], "clicks": [1, 2, 3]}
    assert read_counts(table).trials.tolist() == [10, 5]
    assert pa.LabelledTable(table, name).names == ("x", "y")


@PATTERNS
def test_it_is_exported(name):
    text = to_csv(pl.DataFrame({name: ["=1"], "a": [2]}))
    assert text == f"{name},a\n'=1,2\n"


@PATTERNS
@pytest.mark.parametrize("role", ["arm", "reward", "propensity", "unit", "kind", "size"])
def test_it_may_play_any_part_in_a_log(name, role):
    random = np.random.default_rng(0)
    log = {part: random.choice(["x", "y"], 200) for part in ("arm", "kind")}
    log |= {part: random.uniform(0.4, 0.6, 200) for part in ("reward", "propensity", "size")}
    log["unit"] = random.integers(0, 90, 200)

    def values(names):
        roles = {part: names[part] for part in ("arm", "reward", "propensity", "unit")}
        frame = pl.DataFrame({names[part]: cells for part, cells in log.items()})
        context = [names["kind"], names["size"]]
        return pa.evaluate(frame, [pa.Greedy(pa.Linear())], context=context, seed=0, **roles).summary()["value"]

    plain = {part: part for part in log}
    assert values(plain | {role: name}).to_list() == pytest.approx(values(plain).to_list())
