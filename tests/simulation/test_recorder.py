import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import polars as pl
import pytest

import polyarm as pa


def test_each_step_is_a_row():
    table = pa.LabelledTable({"label": ["a", "b"]}, shuffle=False)
    records = pa.simulate({"A": pa.Always("a"), "B": pa.Always("b")}, table, runs=5, record=[4, 1]).records()
    assert records.columns == ["policy", "run", "step", "arm", "reward", "regret"]
    assert records.rows() == [
        *[("A", 1, 1, "a", 1, 0), ("A", 1, 2, "a", 0, 1), ("A", 4, 1, "a", 1, 0), ("A", 4, 2, "a", 0, 1)],
        *[("B", 1, 1, "b", 0, 1), ("B", 1, 2, "b", 1, 0), ("B", 4, 1, "b", 0, 1), ("B", 4, 2, "b", 1, 0)],
    ]


def test_a_context_is_the_one_that_the_choice_was_made_for():
    table = pa.LabelledTable({"x": [5, 7, 9], "label": ["a", "b", "b"]})
    records = pa.simulate(pa.Always("a"), table, 30, 3, seed=0, record=True).records()
    assert set(records["context_0", "reward"].rows()) == {(5, 1), (7, 0), (9, 0)}


def test_recording_changes_nothing_on_any_threads_or_executor():
    job = [pa.Thompson(pa.Beta()), pa.Exp3()], pa.Swinging(pa.BernoulliArms(4), [1, 0.5], 7), 100, 600, 0
    plain, whole = pa.simulate(*job, delay=3), pa.simulate(*job, delay=3, record=True, threads=1)
    totals = whole.records().group_by("policy", "run", maintain_order=True).sum()
    assert totals["regret"].to_numpy() == pytest.approx(plain.each_run().ravel())
    assert totals["reward"].to_numpy() == pytest.approx(100 * plain.each_run("reward").ravel())
    some = [0, 74, 75, 333, 599]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for where in {"threads": 1}, {"threads": 3}, {"executor": pool}:
            result = pa.simulate(*job, delay=3, record=some, **where)
            assert result.summary().equals(plain.summary())
            assert result.curves().equals(plain.curves())
            assert result.records().equals(whole.records().filter(pl.col("run").is_in(some)))


def test_an_uncompiled_run_is_recorded_with_no_regret_where_that_is_unknown():
    records = pa.simulate(pa.Always(1), pa.GymnasiumArms("CartPole-v1"), 2, 3, record=range(2, 3)).records()
    assert records["run", "step", "arm", "reward", "regret"].rows() == [(2, 1, 1, 1, None), (2, 2, 1, 1, None)]


def test_there_are_no_records_unless_asked_for():
    with pytest.raises(pa.InputError, match="record=True"):
        pa.simulate(pa.Uniform(), pa.BernoulliArms(2), 1, 1).records()


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (True, "1,000,000,000 rows of 6 columns"),
        (3, "a list of runs"),
        ("all", "a list of runs"),
        ([1, 1], "twice"),
        ([-1], "from 0 to 9"),
        ([0.5], "from 0 to 9"),
        (range(10**15), "is 10"),
    ],
)
def test_too_much_or_no_such_run_is_refused_before_any_work(record, cause):
    with pytest.raises(pa.InputError, match=cause):
        pa.simulate(pa.Uniform(), pa.BernoulliArms(2), 10**8, 10, record=record)
