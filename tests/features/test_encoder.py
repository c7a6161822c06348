import json
import pickle
from collections import namedtuple
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polyarm.core.errors import InputError
from polyarm.features.encoder import Encoder

FIRST = {"age": 30, "device": "phone", "member": True}


def taught(*contexts):
    encoder = Encoder()
    encoder.learn_many(contexts)
    return encoder


def by_name(encoder, context):
    return dict(zip(encoder.names, encoder.encode(context).tolist(), strict=True))


@pytest.mark.parametrize("form", [list, tuple, np.array, np.float32, pl.Series, pd.Series, np.atleast_2d])
def test_a_sequence_of_numbers_is_itself(form):
    encoder = Encoder()
    assert encoder.learn(form([1.5, -2.0])).tolist() == [1.5, -2]
    assert encoder.encode(form([3.0, 4.0])).tolist() == [3, 4]


def test_a_vector_is_contiguous_and_not_the_callers_own():
    source = np.arange(4.0)
    vector = taught([0, 0]).encode(source[::2])
    assert vector.flags.c_contiguous
    assert not np.shares_memory(vector, source)


@pytest.mark.parametrize("shape", [(1, 3), (3, 1), (3, 3)])
def test_no_axis_of_a_batch_is_mixed_up(shape):
    matrix = np.arange(np.prod(shape)).reshape(shape)
    assert Encoder().learn_many(matrix).tolist() == matrix.tolist()


def test_names_and_not_order_identify_features():
    backwards = dict(reversed(FIRST.items()))
    assert taught(FIRST).names == taught(backwards).names == ("age", "device=phone", "member")
    assert taught(FIRST).encode_many(pl.DataFrame([backwards])).tolist() == [[30, 1, 1]]


@pytest.mark.parametrize(
    "row", [pd.Series(FIRST), pl.DataFrame([FIRST]), pd.DataFrame([FIRST]), namedtuple("Row", FIRST)(**FIRST)]
)
def test_a_table_row_is_a_context(row):
    assert taught(FIRST).encode(row).tolist() == [30, 1, 1]


def test_encoding_ignores_what_is_not_learned():
    encoder = taught(FIRST)
    assert encoder.encode({"age": 5, "device": "watch", "member": False, "new": 1}).tolist() == [5, 0, 0]
    assert encoder.width == 3
    assert Encoder().encode([1.0]).shape == (0,)
    assert Encoder().encode_many(np.ones((2, 3))).shape == (2, 0)


def test_a_missing_number_is_a_value_already_seen_and_a_flag():
    encoder = taught({"time": 1.7e9}, {})
    assert by_name(encoder, {"time": None}) == {"time": 1.7e9, "time (missing)": 1}
    assert by_name(encoder, {"time": 1.8e9}) == {"time": 1.8e9, "time (missing)": 0}
    assert encoder.encode_many(pd.DataFrame({"time": [np.nan]})).tolist() == [[1.7e9, 1]]


def test_a_sequence_may_have_missing_values():
    assert taught([5, 6]).learn({}).tolist() == [5, 6, 1, 1]
    assert taught([5, None]).learn(np.array([1.0, 7.0])).tolist() == [1, 0, 1]


def test_a_late_number_is_measured_from_its_first_value():
    encoder = taught({}, {"time": 1.7e9})
    assert by_name(encoder, {"time": 1.7e9 + 60}) == {"time": 60, "time (present)": 1}
    assert encoder.encode({}).tolist() == [0, 0]


def marks(encoder, when):
    return {name[3:-1] for name, value in by_name(encoder, {"t": when}).items() if value}


def test_a_time_is_marked_by_its_hours_weekday_quarter_and_distance_from_the_first():
    saturday = datetime(2024, 4, 6, 10, 59, 59, 999_999, tzinfo=timezone(timedelta(hours=2)))
    encoder = taught({"t": date(2024, 1, 1)}, {"t": saturday}, {"t": date(2023, 11, 30)})
    later = {"1+ months later", "3+ months later"}
    assert marks(encoder, saturday) == {"6-9 h", "Sat", "weekend", "quarter 2", *later}
    assert marks(encoder, np.datetime64("2023-11-30T02:59")) == {"0-3 h", "Thu", "quarter 4", "1+ months earlier"}
    assert marks(encoder, datetime(2999, 3, 31, 3)) == {"weekend", "quarter 1", *later}
    assert marks(encoder, None) == set()


def test_the_columns_of_times_have_two_values_and_are_few():
    seconds = np.random.default_rng(0).integers(-(10**8), 10**8, 3000) * np.tile([1, 100], 1500)
    matrix = Encoder().learn_many({"t": seconds.astype("M8[s]").astype("M8[ms]")})
    assert np.unique(matrix).tolist() == [0, 1]
    assert matrix.shape[1] == 8 + 7 + 1 + 4 + 2 * 13


def test_many_categories_take_few_columns():
    encoder = Encoder()
    users = pl.DataFrame({"user": [f"u{n}" for n in range(100_000)]})
    counts = sum(encoder.learn_many(part).sum(axis=0) for part in users.iter_slices(20_000))
    assert encoder.width == 48 + 32
    assert len(encoder.to_json()) < 5000
    assert counts[48:] == pytest.approx(100_000 / 32, rel=0.1)


def test_the_width_is_bounded_however_many_features_have_categories():
    rows = [{f"f{feature}": f"c{n}" for feature in range(30)} for n in range(100)]
    by_rows, by_columns = Encoder(), Encoder()
    matrix = by_rows.learn_many(rows)
    assert by_rows.width == 512
    assert (matrix.sum(axis=1) == 30).all()
    assert np.array_equal(by_columns.learn_many(pl.DataFrame(rows)), matrix)
    assert np.array_equal(Encoder.from_json(by_rows.to_json()).encode_many(rows), matrix)


VALUES = {
    "n": st.floats(-1e9, 1e9),
    "b": st.booleans(),
    "c": st.sampled_from(["a", "b", "", "x" * 300]),
    "d": st.dates(),
    "t": st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC)),
    "clock": st.times(),
    "wait": st.just(timedelta(hours=30)),
}
ROWS = st.lists(st.fixed_dictionaries({name: st.none() | value for name, value in VALUES.items()}), max_size=5)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(ROWS, ROWS.filter(len))
def test_a_table_equals_its_rows_one_by_one(earlier, rows):
    single, batch = taught(*earlier), taught(*earlier)
    vectors = [single.learn({name: v for name, v in row.items() if v is not None}) for row in rows]
    padded = [np.pad(vector, (0, single.width - len(vector))) for vector in vectors]
    assert np.allclose(batch.learn_many(pl.DataFrame(rows)), padded)
    assert batch.names == single.names
    assert np.allclose(Encoder.from_json(batch.to_json()).encode_many(rows), padded)


def test_a_file_keeps_digits_as_the_categories_they_were(tmp_path):
    (tmp_path / "rows.csv").write_text("size,n\n7,1\n")
    assert taught({"size": "7", "n": 0}).encode_many(tmp_path / "rows.csv").tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("context", "message"),
    [
        ({"new": "a", "age": -np.inf}, "'age' is -inf"),
        ({"new": np.inf}, "'new' is inf"),
        ({"age": np.float32("inf")}, "'age' is inf"),
        ({"age": 10**400}, "Expected a finite number"),
        ({"age": "30"}, "'age' has been of the kind number, but '30' is of the kind text"),
        ({"device": 3}, "'device' has been of the kind text"),
        ({"age": date(2024, 1, 1)}, "is of the kind time"),
        ({"tags": ["a", 1]}, "'tags' is"),
        ({"device": ["a"]}, "'device' has been of the kind text"),
        ({3: 1}, "name must be text"),
        ({f"n{n}": 1 for n in range(3000)}, "limit of 2,048"),
        ([1, 2, 3], "Expected named features"),
        ("phone", "Expected one context"),
        (None, "Expected one context"),
    ],
)
def test_a_bad_context_is_refused_and_changes_nothing(context, message):
    encoder = taught(FIRST)
    with pytest.raises(InputError, match=message):
        encoder.learn(context)
    with pytest.raises(InputError, match=f"row 1: .*{message}"):
        encoder.learn_many([{"device": "watch"}, context])
    assert encoder.to_json() == taught(FIRST).to_json()


@pytest.mark.parametrize(
    ("first", "contexts", "message"),
    [
        ([0, 0], np.array([[1, 2], [3, np.nan]]), "row 1: Feature 1 is nan"),
        ([0, 0], np.ones((2, 3)), "sequence of 2 values, like the earlier contexts, but got a sequence of 3"),
        ([0, 0], np.ones(2), "rows by features"),
        ([0, 0], pl.DataFrame({"a": [1]}), "got named features"),
        (FIRST, pl.DataFrame({"age": [1.0, np.nan]}), "row 1: column 'age' has nan"),
        (FIRST, pl.DataFrame({"age": [1.0, 1e200]}), "row 1: Feature 'age'"),
        (FIRST, pl.DataFrame({"age": [None, "old"]}), "row 1: Feature 'age' has been of the kind number"),
    ],
)
def test_a_bad_batch_is_refused_by_row(first, contexts, message):
    with pytest.raises(InputError, match=message):
        taught(first).learn_many(contexts)


def test_a_copy_learns_apart():
    encoder = taught(FIRST)
    encoder.copy().learn({"device": "watch"})
    assert by_name(encoder, {"device": "watch"}) == {"age": 30, "device=phone": 0, "member": 1}


def saved(history, length=None, version=1):
    return json.dumps({"version": version, "length": length, "history": history})


def test_version_1_still_loads():
    long = "x" * 300
    text = saved([[["a", ["number", 2.0]], ["c", ["text", "x"]]], [["a", None], ["c", ["text", long]]]])
    assert by_name(Encoder.from_json(text), {"c": long}) == {
        "a": 2,
        "c=x": 0,
        "a (missing)": 1,
        "c (other 14)": 1,
    }


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        "[" * 100_000,
        saved([], version=3),
        saved([], length=-1),
        saved([[["a", ["number", float("nan")]]]]),
        saved([[["a", ["number", "1"]]]]),
        saved([[["a", ["colour", 1]]]]),
        saved([[[5, ["number", 1]]]], length=2),
        saved([[["a", ["number", 1]]], [["a", ["text", "x"]]]]),
    ],
    ids=range(10),
)
def test_a_damaged_encoder_is_refused(text):
    with pytest.raises(InputError, match="saved encoder cannot be read"):
        Encoder.from_json(text)


@pytest.mark.parametrize("first", [FIRST, {"a": 1}, {"c": "x"}, {"a": 1, "b": "x", "c": "y"}, [1, 2.5], [3]])
def test_a_usual_context_is_written_in_place(first):
    encoder = taught(first)
    out = np.full(encoder.width, 7.0)
    assert encoder.write(first, out)
    assert out.tolist() == Encoder().learn(first).tolist()


@pytest.mark.parametrize("age", [None, np.nan, -np.inf, 1e101, 10**400, "30", date(2024, 1, 1), [1]])
def test_a_context_that_is_invalid_or_has_something_to_learn_is_not_written(age):
    assert not taught(FIRST).write(FIRST | {"age": age}, np.zeros(3))
    assert not taught([1, 2]).write([1, age], np.zeros(2))


@pytest.mark.parametrize("context", [None, {}, {"new": 1}, [1.0], np.ones(1)])
def test_a_new_encoder_has_something_to_learn_from_any_context(context):
    assert not Encoder().write(context, np.zeros(0))


def test_any_context_with_nothing_to_learn_is_written_in_place():
    unusual = {"device": "x" * 300, "member": None, "late": 5, "t": date(2024, 1, 1)}
    encoder = taught(FIRST, unusual)
    out = np.full(encoder.width, 7.0)
    assert encoder.write(unusual | {"late": 8}, out)
    assert {name: value for name, value in zip(encoder.names, out, strict=True) if value != 1} == {
        "age": 30,
        "device=phone": 0,
        "late": 3,
    }


def test_an_array_is_written_whatever_its_strides_and_never_with_an_immoderate_number():
    encoder, out = taught([0, 0]), np.zeros(2)
    assert encoder.write(np.array([1e100, 2.0, -3.0])[::-2], out)
    assert out.tolist() == [-3, 1e100]
    for wrong in [0, np.nan], [np.inf, 0], [0, -1.1e100], [0.0], [0.0, 0, 0], [[0.0], [0]]:
        assert not encoder.write(np.array(wrong), out)


def test_an_encoder_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(taught(FIRST))).encode(FIRST).tolist() == [30, 1, 1]


@pytest.mark.filterwarnings("error")
def test_a_lazy_frame_is_a_batch():
    assert Encoder().learn_many(pl.LazyFrame([FIRST])).tolist() == [[30, 1, 1]]


@pytest.mark.parametrize("shops", [[10, 2, 10], [1.5, 2.0, 1.5]])
def test_the_rows_of_a_categorical_of_numbers_are_read_as_its_frame(shops):
    frame, encoder = pd.DataFrame({"shop": pd.Categorical(shops)}), Encoder()
    assert encoder.learn_many(frame).tolist() == [[1, 0], [0, 1], [1, 0]]
    for rows in frame.to_dict("records"), pd.DataFrame({"shop": shops}):
        assert encoder.encode_many(rows).tolist() == [[1, 0], [0, 1], [1, 0]]
    assert encoder.learn({"shop": 7}).tolist() == [0, 0, 1]
