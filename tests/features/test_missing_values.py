"""The rows of a pandas frame mean what the frame does, however pandas marks their missing values."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import polyarm as pa
from polyarm.features.encoder import Encoder

FRAME = pd.DataFrame(
    {
        "age": [30, None, 50, 20],
        "device": ["phone", "watch", np.nan, "phone"],
        "visits": pd.array([None, 2, 3, 1], "Int64"),
        "seen": [datetime(2024, 1, 1), datetime(2024, 6, 1), None, datetime(2024, 1, 2)],
    }
)
RECORDS = FRAME.to_dict("records")
ARMS, REWARDS = ["a", "b", "a", "b"], [1, 0, 0.5, 1]


def taught(policy, contexts):
    bandit = pa.Bandit(["a", "b"], policy, seed=0)
    bandit.update_many(ARMS, REWARDS, contexts)
    return bandit


@pytest.mark.parametrize("rows", [RECORDS, list(FRAME.itertuples(index=False)), [row for _, row in FRAME.iterrows()]])
def test_the_rows_are_encoded_as_the_frame(rows):
    by_rows, whole = Encoder(), Encoder()
    assert by_rows.learn_many(rows).tolist() == whole.learn_many(FRAME).tolist()
    assert by_rows.names == whole.names


@pytest.mark.parametrize("missing", [np.nan, np.float32("nan"), pd.NA, pd.NaT], ids=repr)
@pytest.mark.parametrize("name", [*FRAME.columns, "new"])
def test_each_marker_is_none_for_any_kind_of_feature(name, missing):
    encoder = Encoder()
    encoder.learn_many(FRAME)
    assert encoder.learn(RECORDS[3] | {name: missing}).tolist() == encoder.learn(RECORDS[3] | {name: None}).tolist()


@pytest.mark.parametrize("form", [list, tuple, np.array])
def test_nan_in_a_sequence_is_refused(form):
    with pytest.raises(pa.InputError, match="Feature 1 is nan"):
        Encoder().learn(form([1, np.nan]))


@pytest.mark.parametrize(
    ("policy", "frame"), [(pa.Greedy(pa.Linear()), FRAME), (pa.PerContext(pa.Greedy()), FRAME.drop(columns="seen"))]
)
def test_a_bandit_learns_chooses_and_is_explained_as_with_the_frame(policy, frame):
    records, whole = frame.to_dict("records"), taught(policy, frame)
    expected = whole.values_many(frame)
    np.testing.assert_array_equal(taught(policy, records).values_many(records), expected)
    assert [whole.choose(record) for record in records] == taught(policy, frame).choose_many(frame)
    assert pa.explain(whole, records).importances().equals(pa.explain(whole, frame).importances())

    singly = pa.Bandit(["a", "b"], policy, seed=0)
    for update in zip(ARMS, REWARDS, records, strict=True):
        singly.update(*update)
    np.testing.assert_allclose(singly.values_many(frame), expected)


def test_an_experiment_logs_them_as_missing(tmp_path):
    with pa.connect(tmp_path / "store.db") as store:
        experiment = store.create("shop", arms=["a", "b"])
        for record in RECORDS:
            experiment.decide(context=record)
        log = experiment.log()
    assert log["context.age"].to_list() == [30, None, 50, 20]
    assert log["context.device"].to_list() == ["phone", "watch", None, "phone"]
    assert log["context.seen"].null_count() == 1
