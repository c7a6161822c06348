from datetime import UTC, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

import polyarm
from polyarm.core.errors import InputError
from polyarm.tables.reader import read_table

FORMS = pytest.mark.parametrize("form", [pd.DataFrame, dict, pa.table], ids=["pandas", "dict", "arrow"])
INDIAN = pd.DataFrame({"time": pd.to_datetime(["2024-01-31T12:00:00+05:30"])})
IN_UTC = datetime(2024, 1, 31, 6, 30, tzinfo=UTC)


@FORMS
def test_a_zone_that_is_no_whole_hour_from_utc_is_read(form):
    assert read_table(form(INDIAN)).features(["time"]).item() == IN_UTC


def test_such_a_zone_is_read_from_parquet_and_within_an_object(tmp_path):
    times = pa.array(INDIAN["time"])
    table = pa.table({"time": times, "context": pa.StructArray.from_arrays([times], ["time"])})
    pyarrow.parquet.write_table(table, tmp_path / "1.parquet")
    for source in table, tmp_path / "1.parquet", tmp_path:
        assert read_table(source).features(["time", "context.time"]).rows() == [(IN_UTC, IN_UTC)]


@FORMS
def test_categories_that_are_numbers_stay_categories(form):
    table = read_table(form(pd.DataFrame({"shop": pd.Categorical([10, 2, None]), "size": [10, 2, 3]})))
    features = table.features(table.columns)
    assert features.dtypes == [pl.Categorical, pl.Int64]
    assert features["shop"].to_list() == ["10", "2", None]
    assert str(table.numbers("shop", missing=True).tolist()) == "[10.0, 2.0, nan]"


def test_a_bandit_learns_no_trend_over_such_categories():
    bandit = polyarm.Bandit(["a"], polyarm.Greedy(polyarm.Linear()), seed=0)
    shops = pd.DataFrame({"shop": pd.Categorical([1, 2, 3] * 100)})
    bandit.update_many(["a"] * 300, [0, 1, 0] * 100, shops)
    assert bandit.values_many(shops[:3])[:, 0].tolist() == pytest.approx([0, 1, 0], abs=0.05)


def test_the_intervals_of_cut_are_categories():
    bands = pd.DataFrame({"age": pd.cut([5, 50, 500], [0, 18, 99])})
    assert read_table(bands).features(["age"])["age"].to_list() == ["(0, 18]", "(18, 99]", None]


@pytest.mark.parametrize("form", ["dict", "pandas", "parquet", "csv", "jsonl"])
@pytest.mark.parametrize("first", [1234567890123456789, 9999999999999990001])
def test_long_identifiers_stay_distinct(tmp_path, form, first):
    ids = list(range(first, first + 1000))
    columns, path = {"id": list(map(Decimal, ids))}, tmp_path / "ids"
    frame = pl.DataFrame(columns)
    writers = {"parquet": frame.write_parquet, "csv": frame.write_csv, "jsonl": frame.write_ndjson}
    if form in writers:
        writers[form](path)
    table = read_table({"dict": columns, "pandas": pd.DataFrame(columns)}.get(form, path))
    assert table.text("id").to_list() == list(map(str, ids))
    assert table.features(["id"])["id"].to_list() == ids


def test_decimals_are_numbers_and_their_text_has_no_trailing_zeros():
    table = read_table({"price": [Decimal("1.50"), Decimal("100.00"), None]})
    assert table.features(["price"])["price"].to_list() == [1.5, 100, None]
    assert table.text("price", missing=True).to_list() == ["1.5", "100", None]


def test_two_columns_of_one_name_are_refused():
    with pytest.raises(InputError, match="more than one column named '1'"):
        read_table(pd.DataFrame([[1, 2]], columns=[1, "1"]))
