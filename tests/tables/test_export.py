import csv
import io
from datetime import UTC, datetime

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from polyarm.tables.export import to_csv
from polyarm.tables.reader import read_table


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text("=+-@' \t\n\r\",;|a7é", min_size=1, max_size=6), min_size=1, max_size=5))
def test_any_text_is_inert_and_reads_back(tmp_path_factory, names):
    text = to_csv(pl.DataFrame({"=arm": names, "reward": -0.5}))
    cells = [row[0] for row in csv.reader(io.StringIO(text, newline=""))]
    assert not any(cell.startswith(tuple("=+-@\t\r\n ")) for cell in cells)
    path = tmp_path_factory.mktemp("export") / "log.csv"
    path.write_bytes(text.encode())
    table = read_table(path)
    assert table.text("=arm").to_list() == names
    assert table.numbers("reward").tolist() == [-0.5] * len(names)


def test_numbers_booleans_and_times_read_back(tmp_path):
    time = datetime(2024, 1, 31, 12, 0, 0, 5, tzinfo=UTC)
    frame = pl.DataFrame({"p": [1 / 3, 1e-300], "settled": [True, None], "time": [time, None]})
    (tmp_path / "log.csv").write_text(to_csv(frame[:1]) + to_csv(frame[1:], header=False))
    read = read_table(tmp_path / "log.csv").features(frame.columns)
    assert read.rows() == [(1 / 3, True, time.replace(tzinfo=None)), (1e-300, None, None)]
