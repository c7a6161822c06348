import gzip
import json

import numpy as np
import polars as pl
import pytest

import polyarm as pa
from polyarm.evaluation.log.reading import Columns, read_log

WORKED = "arm,reward,propensity\nA,1,0.5\nB,0,0.5\nA,0,0.25\nB,1,0.75\n"


def ips(path):
    return pa.evaluate(path, pa.Always("A"), estimator="ips").summary()["value"][1]


@pytest.mark.parametrize(
    "content",
    [
        WORKED.encode(),
        WORKED.encode("utf-8-sig"),
        WORKED.encode("utf-16"),
        gzip.compress(WORKED.encode(), mtime=0),
        WORKED.replace(",", "\t").encode(),
        WORKED.replace(",", ";").replace(".", ",").encode(),
        WORKED.replace("reward", "Reward ").replace("\nB", "\n\nB").encode(),
        ("Café campaign\n\n" + WORKED).encode("cp1252"),
    ],
    ids=["clean", "mark", "utf-16", "gzip", "tabs", "decimal commas", "sloppy", "title"],
)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, content):
    (tmp_path / "log.csv").write_bytes(content)
    assert ips(tmp_path / "log.csv") == 0.5


def test_a_reward_whose_first_decimal_comes_late_is_read_in_full(tmp_path):
    (tmp_path / "log.csv").write_text("arm,reward,propensity\n" + "A,0,1\n" * 4999 + "A,2.5,1\n")
    assert ips(tmp_path / "log.csv") == pytest.approx(2.5 / 5000)


@pytest.mark.parametrize("cell", ["0", "-0.25", "1.5", "", "NaN", "inf", "likely", "1e-300"])
def test_a_bad_propensity_is_refused_by_row(tmp_path, cell):
    (tmp_path / "log.csv").write_text(WORKED.replace("0.25", cell))
    with pytest.raises(pa.InputError, match=r"log\.csv, row 4: column 'propensity'"):
        ips(tmp_path / "log.csv")


@pytest.mark.parametrize(
    ("row", "column"), [("A,,", "reward"), ("A,nan,", "reward"), ("A,1e99,", "reward"), (",0,", "arm")]
)
def test_a_bad_reward_or_arm_is_refused_by_row(tmp_path, row, column):
    (tmp_path / "log.csv").write_text(WORKED.replace("A,0,", row))
    with pytest.raises(pa.InputError, match=rf"log\.csv, row 4: column '{column}'"):
        ips(tmp_path / "log.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no column 'propensity'.*'estimate'"),
        ({"propensity": 0}, "The propensity is 0"),
        ({"propensity": True}, "The propensity is True"),
        ({"propensity": [0.5, 0.5]}, "Expected a column's name"),
        ({"propensity": 0.5, "arm": "varient"}, "no column 'varient'.*'device'"),
        ({"propensity": 0.5, "arm": 3}, "Expected the name"),
        ({"propensity": 0.5, "arm": "reward"}, "both the arm and the reward"),
        ({"propensity": 0.5, "context": ["device", "Reward"]}, "'reward', which is the reward"),
        ({"propensity": 0.5, "context": "arm"}, "which is the arm"),
        ({"propensity": 0.5, "position": "age"}, "may have 100 positions"),
    ],
)
def test_bad_names_are_refused(shop, tmp_path, options, message):
    shop(200).drop("propensity").write_csv(tmp_path / "log.csv")
    with pytest.raises(pa.InputError, match=message):
        pa.evaluate(tmp_path / "log.csv", **options)


def test_a_column_of_identifiers_is_not_taken_for_arms():
    with pytest.raises(pa.InputError, match="10,001 different values"):
        pa.evaluate({"arm": np.arange(10_001), "reward": np.zeros(10_001)}, propensity=0.5)


def test_units_are_numbered_as_they_appear_and_a_row_without_one_stands_alone():
    table = {"arm": ["a"] * 6, "reward": [0] * 6, "user": ["z", None, "k", "z", None, "k"]}
    assert read_log(table, Columns(propensity=1, unit="user")).unit.tolist() == [0, 1, 2, 0, 3, 2]


def offered(*cells):
    table = {"arm": ["a", "7", "a"], "reward": [0, 1, 0], "offer": list(cells)}
    return read_log(table, Columns(propensity=0.5, eligible="offer"))


@pytest.mark.parametrize(
    "cells", [('["a", 7]', None, '["a", "new"]'), ("a|7", None, "a, new"), (["a", "7"], None, ["a", "new"])]
)
def test_eligible_arms_are_a_list_or_nothing_for_all(cells):
    log = offered(*cells)
    assert (log.arms, log.shown) == (("7", "a", "new"), 2)
    assert log.eligible(np.arange(3)).tolist() == [[True, True, False], [True, True, True], [False, True, True]]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("a|b", "'7' is not among"),
        ("[]", "is not among"),
        ("[7", "Expected a list"),
        ("[" * 100_000, "Expected a list"),
    ],
    ids=["absent", "empty", "unclosed", "deep"],
)
def test_bad_eligible_arms_are_refused_by_row(cell, message):
    with pytest.raises(pa.InputError, match=f"row 1: .*{message}"):
        offered(None, cell, None)


@pytest.fixture
def experiment(shop):
    """As a running experiment exports it. Of the unsettled decisions, only the successes have a reward yet."""
    row = pl.int_range(pl.len())
    return shop(8000).select(
        id=row.cast(pl.String),
        time=pl.datetime(2030, 1, 1) + pl.duration(seconds=row),
        unit=pl.lit(None, pl.String),
        eligible=pl.when(row % 2 == 0).then(pl.lit(["a", "b", "c"])),
        arm="arm",
        propensity="propensity",
        reward=pl.when((row > 0) & ((row < 6000) | (pl.col("reward") == 1))).then("reward"),
        settled=row < 6000,
        **{"context.device": "device", "context.age": pl.when(row % 7 > 0).then("age")},
    )


def test_an_experiments_log_needs_no_names_and_counts_only_settled_rewards(experiment, tmp_path):
    as_text = pl.Series([cell and json.dumps(cell) for cell in experiment["eligible"].to_list()])
    experiment.with_columns(eligible=as_text).write_csv(tmp_path / "log.csv")
    experiment.write_parquet(tmp_path / "log.parquet")
    for source in (experiment, tmp_path / "log.csv", tmp_path / "log.parquet"):
        report = pa.evaluate(source, pa.Greedy(pa.Linear()), seed=0)
        assert report.summary()["value"][0] == pytest.approx(experiment["reward"][:6000].mean())
        assert report.notes[0].startswith("2,001 decisions")
        assert "adaptive" in report.notes[1]
        assert report.best.choose({"device": "laptop", "age": 30}) == "b"


def test_a_table_of_probabilities_may_cover_an_experiments_unsettled_rows(experiment):
    phone = experiment["context.device"] == "phone"
    report = pa.evaluate(experiment, pl.DataFrame({"a": phone, "b": ~phone, "c": 0}), context=["device"], seed=0)
    assert report.summary()["value"][1] == pytest.approx(0.6, abs=0.03)


def test_a_live_experiments_log_goes_straight_in(tmp_path):
    random = np.random.default_rng(0)
    with pa.connect(str(tmp_path / "shop.db")) as store:
        live = store.create("page", arms=["a", "b"], policy=pa.Uniform())
        for step in range(400):
            decision = live.decide(arms=["a", "b"] if step % 2 else None, unit=f"u{step}" if step % 3 else None)
            if step < 390:
                live.reward(decision.id, float(random.random() < (0.9 if decision.arm == "a" else 0.1)))
        report = pa.evaluate(live.log(), seed=0)
    assert report.summary()["effective_rows"][0] == 390
    assert report.best.greedy().choose() == "a"


def test_an_experiment_with_nothing_settled_says_so(experiment):
    with pytest.raises(pa.InputError, match="no settled decision"):
        pa.evaluate(experiment[6000:])
