import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from polyarm.core.errors import InputError
from polyarm.features.contexts import table_rows
from polyarm.tables.export import to_csv
from polyarm.tables.reader import read_table
from tests.tables.test_reader import workbook

COLUMNS = {"tags": [["a", 'b,"é;'], None, [], ["=c"]], "photo": [[1.0, 2.0], [0.1, -3e-9], None, [1.0, 2.0]]}
ROWS = pl.DataFrame(COLUMNS).to_dicts()
ARRAYS = {name: [None if cell is None else np.array(cell) for cell in cells] for name, cells in COLUMNS.items()}


@pytest.mark.parametrize(
    "source",
    [
        COLUMNS,
        ARRAYS,
        ROWS,
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS).cast({"tags": pl.List(pl.Categorical), "photo": pl.Array(pl.Float64, 2)}),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(ARRAYS),
        pa.table(COLUMNS),
    ],
    ids=range(8),
)
def test_lists_in_a_frame_are_features(source):
    assert table_rows(source) == ROWS


def test_lists_in_a_file_are_features(read, tmp_path):
    pl.DataFrame(COLUMNS).write_parquet(tmp_path / "rows.parquet")
    spelled = [[None if cell is None else json.dumps(cell) for cell in row.values()] for row in ROWS]
    for content in (
        (tmp_path / "rows.parquet").read_bytes(),
        "\n".join(map(json.dumps, ROWS)),
        to_csv(pl.DataFrame(COLUMNS)),
        pd.DataFrame(spelled, columns=list(COLUMNS)).to_csv(index=False),
        workbook(dict(enumerate([list(COLUMNS), *spelled]))),
    ):
        assert table_rows(read(content)) == ROWS


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (np.eye(2), [[1, 0], [0, 1]]),
        (list(np.eye(2, dtype=np.float32)), [[1, 0], [0, 1]]),
        ([np.array([1, 2]), np.array([0.5, 2])], [[1, 2], [0.5, 2]]),
        ([[True, False]], [[1, 0]]),
        ([{"b", "a"}, ("c",), "d e", np.nan], [["a", "b"], ["c"], ["d e"], None]),
    ],
)
def test_python_objects_are_taken_as_a_context_takes_them(cells, expected):
    assert [row["x"] for row in table_rows({"x": cells})] == expected


@pytest.mark.parametrize("cells", [["[draft]", "[final]"], ["[1]", "x"], ["[1]", '["a"]'], ["[[1]]"], ["[1-2]"]])
def test_text_that_is_not_all_lists_of_one_kind_stays_categories(read, cells):
    assert [row["x"] for row in table_rows(read(to_csv(pl.DataFrame({"x": cells, "n": 1}))))] == cells


def test_a_word_for_missing_is_missing_among_lists(read):
    assert [row["x"] for row in table_rows(read("x\tn\n[1, 2]\t1\nNA\t1\n"))] == [[1, 2], None]


@pytest.mark.parametrize("cell", ["[1, NaN]", "[1, null]", "[-Infinity, 1]"])
def test_a_gap_in_a_vector_is_refused_by_row(read, cell):
    with pytest.raises(InputError, match=r"row 3: column 'x' has .* Expected a list of finite numbers"):
        table_rows(read(f'x,n\n"[1, 2]",1\n"{cell}",1\n'))


@pytest.mark.parametrize("cell", [[[1]], [{"a": 1}], ["a", None]])
def test_other_lists_are_refused(cell):
    with pytest.raises(InputError, match=r"column 'x' .* a list of"):
        table_rows({"x": [cell]})


def test_a_list_or_a_struct_is_json_as_text(read):
    text = '{"arms": ["a", "b"], "offer": {"a": {"price": 1}}}\n{"arms": null, "offer": null}\n'
    table = read(text, columns=["arms", "Offer"])
    assert table.text("arms", missing=True).to_list() == ['["a","b"]', None]
    assert table.text("Offer", missing=True).to_list() == ['{"a":{"price":1}}', None]
    assert read_table(table.take(np.array([0]))).text("offer").to_list() == ['{"a":{"price":1}}']
