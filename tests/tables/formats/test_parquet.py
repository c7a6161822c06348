import polars as pl
import pyarrow.dataset
import pytest

from polyarm.core.errors import InputError
from polyarm.tables.reader import read_table


def test_a_folder_of_parquet_files_is_one_table(tmp_path):
    pl.DataFrame({"x": [2.5], "y": ["b"]}).write_parquet(tmp_path / "2.parquet")
    pl.DataFrame({"y": ["a"], "x": [1]}).write_parquet(tmp_path / "1.parquet")
    assert read_table(tmp_path).features(["x", "y"]).rows() == [(1, "a"), (2.5, "b")]
    pl.DataFrame({"x": [3]}).write_parquet(tmp_path / "3.parquet")
    with pytest.raises(InputError, match=r"3\.parquet and 1\.parquet have different columns"):
        read_table(tmp_path)


def test_a_folder_has_the_rows_that_arrow_finds_in_it(tmp_path):
    folder = tmp_path / "_export [1]"
    data = ["day1.parquet/part-0.parquet", "day2/000000_0", "day3.parquet"]
    others = ["_temporary/0/part-1.parquet", "day1.parquet/.part-0.parquet", "_draft.parquet", ".trash/a.parquet"]
    for number, name in enumerate(data + others):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pl.DataFrame({"x": [number]}).write_parquet(folder / name)
    (folder / "_SUCCESS").touch()
    assert pyarrow.dataset.dataset(folder).to_table()["x"].to_pylist() == [0, 1, 2]
    (folder / "README.txt").write_text("Not data.")
    assert read_table(folder).numbers("x").tolist() == [0, 1, 2]


def test_a_damaged_part_is_named(tmp_path):
    pl.DataFrame({"x": [1]}).write_parquet(tmp_path / "1.parquet")
    (tmp_path / "2.parquet").touch()
    with pytest.raises(InputError, match=r"2\.parquet is damaged or unfinished"):
        read_table(tmp_path)
