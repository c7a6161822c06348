import errno
import gzip
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from polyarm.core.errors import InputError
from polyarm.tables import limits


def test_a_first_decimal_at_row_5000_is_read(read):
    table = read("x,y\n" + "1,a\n" * 4999 + "2.5,a\n")
    assert table.numbers("x")[-1] == table.features(["x"])["x"][-1] == 2.5


def test_a_file_of_many_blocks_keeps_its_rows_and_their_numbers(read):
    table = read("x,y\n" + f'1,"{"a" * 50}\nb"\n' * 100_000 + "\n \noops,c\n", columns=["X"])
    assert (len(table), table.columns) == (100_001, ("x",))
    with pytest.raises(InputError, match="row 100004: column 'x' has 'oops'"):
        table.numbers("x")


def test_a_nul_in_a_cell_is_kept(read):
    assert read("a,b\nx\0,1\n" + "y,2\n" * 100).text("a")[0] == "x\0"


@pytest.mark.parametrize("separator", ",;\t")
def test_punctuation_in_every_cell_is_not_taken_for_the_separator(read, separator):
    names = ["'Wait,' he said; \"no\" | News", "\"Go,\" she said; 'yes' | News", "It's 5, then; 6 | News"]
    content = pl.DataFrame({"arm": names, "n": 1}).write_csv(separator=separator)
    assert read(content).text("arm").to_list() == names


def test_a_long_file_is_spooled_to_disk_and_reads_the_same(read, monkeypatch):
    monkeypatch.setattr("polyarm.tables.formats.spool.HELD_BYTES", 1000)
    monkeypatch.setattr("polyarm.tables.formats.delimited.BATCH_BYTES", 1)
    rows = np.arange(200_000)
    table = read("id,half,kind\n" + "".join(f"{n},{n / 2 or ''},k{n % 3}\n" for n in rows.tolist()))
    found = table.take(rows[::-1]).features(table.columns).reverse()
    assert found.dtypes == [pl.Int32, pl.Float64, pl.Categorical]
    assert found.rows() == [(n, n / 2 or None, f"k{n % 3}") for n in rows.tolist()]


def test_a_comma_separated_file_is_read_without_slow_imports(tmp_path):
    (tmp_path / "a.csv").write_text("arm,trials,successes\na,2,1\n,,\nb,2,1\n")
    code = "import sys; from polyarm.tables.counts import read_counts; read_counts(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.csv"], text=True).split()
    assert {"pandas", "numba"}.isdisjoint(modules)


def test_a_full_disk_is_named_as_the_cause(read, monkeypatch):
    def full(**options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("polyarm.tables.formats.spool.HELD_BYTES", 10)
    monkeypatch.setattr("tempfile.TemporaryFile", full)
    with pytest.raises(InputError, match=r"No space left on device\. Set TMPDIR"):
        read("x,y\n1,2\n")


def test_a_file_with_a_title_is_not_held_whole(read, monkeypatch):
    monkeypatch.setattr(limits, "MOST_HELD_BYTES", 10)
    table = read('"A title\non two lines"\r\n\r\n' + "arm,views\nCafé,1\n007,2\nNA,3\n")
    assert table.text("arm").to_list() == ["Café", "007", "NA"]
    assert table.where(0).endswith("row 4")


LONG = "x,y\n" + "1,abcdefgh\n" * 250_000


@pytest.mark.parametrize(
    "end",
    ['2,"a\n3,b\n4,c\n', '2,"a\n3,b', '2,"a\n3,"b\n4,c\n', '2,"a\n' + "3,b\n" * 900_000],
    ids=["to the end", "with no last line end", "closed by another", "far from the end"],
)
def test_an_unclosed_quote_late_in_a_file_swallows_no_rows(read, end):
    with pytest.raises(InputError, match="row 250002: a cell starts with a quotation mark"):
        read(LONG + end)


def test_an_overlong_row_late_in_a_file_is_named_as_the_cause(read):
    with pytest.raises(InputError, match="bytes in one row"):
        read(LONG + "2," + "a" * 4_000_000 + "\n")


def test_a_space_before_a_quote_is_skipped_below_the_first_rows(read):
    assert read("x, y\n" + "1, a\n" * 1000 + '2, "b, c"\n').text("y")[-1] == "b, c"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_characters_and_line_ends_survive_the_joints_between_blocks(read, monkeypatch, encoding):
    monkeypatch.setattr(limits, "MOST_ROW_BYTES", 101)
    monkeypatch.setattr("polyarm.tables.formats.delimited.BATCH_BYTES", 1)
    table = read(("Título\r\n\r\nx,y\r\n" + "1,é€😀\r\n" * 300).encode(encoding))
    assert table.text("y").to_list() == ["é€😀"] * 300
    assert table.where(299).endswith("row 303")


@pytest.mark.parametrize("cells", [["1", "", "2.5"], ["007", "7", ""], [" a", "a", "NA"], ["TRUE", "", "false"]])
def test_a_column_reads_the_same_however_often_it_repeats(read, cells):
    content = "".join(f"{cell},1\n" for cell in cells)
    once, often = read("x,y\n" + content), read("x,y\n" + content * 20_000)
    assert often.features(["x", "y"]).rows() == once.features(["x", "y"]).rows() * 20_000
    assert often.text("x", missing=True).to_list() == once.text("x", missing=True).to_list() * 20_000


@pytest.mark.parametrize(("row", "cells"), [("2", 1), ("2,a,", 3), ("2,a,b", 3)])
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_ragged_row_late_in_a_file_is_named(read, row, cells, pack):
    with pytest.raises(InputError, match=f"row 250005: '{row}' has {cells} cells, and the header has 2"):
        read(pack(f"Title\n\n{LONG} \n{row}\n3,b\n".encode()), columns=["x"])


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_late_ragged_row_that_cannot_be_decoded_is_refused_with_no_traceback(read, monkeypatch, pack):
    printed = []
    monkeypatch.setattr(sys, "unraisablehook", printed.append)
    with pytest.raises(InputError, match="not in one text encoding throughout"):
        read(pack(LONG.encode() + b"2,\xe9,b\n3,b\n"))
    assert (printed, sys.unraisablehook) == ([], printed.append)


def test_a_gzip_file_that_stops_late_is_refused(read):
    with pytest.raises(InputError, match="damaged or unfinished gzip"):
        read(gzip.compress((LONG * 3).encode())[:-100])


def test_a_row_is_empty_only_if_the_unwanted_columns_are_too(read):
    assert read("x,y\n1,a\n,\n,b\n", columns=["x"]).text("x", missing=True).to_list() == ["1", None]


@pytest.mark.parametrize("empty", ["\n", " \n", ",\n"])
def test_too_many_empty_rows_are_refused(read, monkeypatch, empty):
    monkeypatch.setattr(limits, "MOST_EMPTY_ROWS", 2)
    assert len(read("x,y\n1,2\n" + empty * 2)) == 1
    with pytest.raises(InputError, match="more than 2 empty rows"):
        read("x,y\n1,2\n" + empty * 3)


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("name;cost, net\na;1,5\nb;2,5\n", ("name", "cost, net")),
        ("name,tags\na,x|y|z\nb,x|y|w\n", ("name", "tags")),
        ("name,note\na,x;y;z\nb,x;y;w\n", ("name", "note")),
        ("Sales, week 3\nShop, Oslo\n\nname;cost\na;1,5\nb;2,5\n", ("name", "cost")),
        ("name\na b\nc\n", ("name",)),
    ],
)
def test_the_separator_is_the_one_that_splits_the_header_and_rows_alike(read, content, columns):
    table = read(content)
    assert (table.columns, len(table)) == (columns, 2)


def test_a_process_exits_cleanly_straight_after_a_refusal(tmp_path):
    """Arrow is still reading ahead by then. The race is lost only now and then, hence the repeats."""
    (tmp_path / "a.csv").write_text("x,y\n1,2\n \n3\n" + "1,abcdefgh\n" * 2_000_000)
    code = "import sys; from polyarm.tables.reader import read_table\ntry: read_table(sys.argv[1])\n"
    code += "except ValueError: sys.exit(3)"
    assert [subprocess.call([sys.executable, "-c", code, tmp_path / "a.csv"], timeout=60) for _ in range(8)] == [3] * 8
