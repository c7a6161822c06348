import errno
import gzip
import io
import subprocess
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from polyarm.core.errors import InputError
from polyarm.tables import limits
from polyarm.tables.cells.column import Column
from polyarm.tables.cells.kinds import as_shown
from polyarm.tables.cells.numbers import Notation
from polyarm.tables.reader import read_table

CLEAN = "arm,views,rate\nCafé crème,1234,0.5\n007,20,1.25\nNA,3,2\n"
COLUMNS = {"arm": ["Café crème", "007", "NA"], "views": [1234, 20, 3], "rate": [0.5, 1.25, 2.0]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


def contents(table):
    numbers = {name: table.numbers(name).tolist() for name in ("views", "rate")}
    return {"arm": table.text("arm").to_list(), **numbers}


def workbook(rows):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        for number, row in rows.items():
            sheet.write_row(number, 1, row)
    return data.getvalue()


def parquet():
    data = io.BytesIO()
    pl.DataFrame(COLUMNS).write_parquet(data)
    return data.getvalue()


SPELLINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "thousands commas": CLEAN.replace("1234", '"1,234"'),
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\xa0234"),
    "percent": CLEAN.replace("0.5", "50%"),
    "currency": CLEAN.replace("0.5", "$0.50"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "untidy names": CLEAN.replace("arm,views", " ARM,Views "),
    "empty rows": CLEAN.replace("007", "\n  \n,,\n007") + ",,\n\n",
    "empty first line": "\n" + CLEAN,
    "title": "Weekly report\n\n" + CLEAN,
    "title with semicolons": "Report, week 3;;\n;;\n" + EUROPEAN,
    "export details": "Exported:,2024-01-31\nAccount,Shop\n\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "totals": CLEAN + "Total,1257,\n",
    "spaces before quotes": CLEAN.replace(",", ", ").replace("1234", '"1,234"'),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "row numbers": pd.DataFrame(COLUMNS).to_csv(),
    "gzip": gzip.compress(CLEAN.encode()),
    "parquet": parquet(),
    "json lines": pl.DataFrame(COLUMNS).write_ndjson(),
    "json list": pl.DataFrame(COLUMNS).write_json(),
    "xlsx": workbook({1: ["Title"], 3: COLUMNS, 4: ["Café crème", 1234, 0.5], 6: ["007", 20, 1.25], 7: ["NA", 3, 2]}),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_file_gives_the_clean_result(read, spelling):
    table = read(SPELLINGS[spelling])
    assert (len(table), len(table.columns)) == (3, 3)
    assert contents(table) == COLUMNS


@pytest.mark.parametrize(
    "frame",
    [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, dict, lambda c: pd.DataFrame(c).set_index("arm")],
)
def test_every_kind_of_frame_is_read(frame):
    assert contents(read_table(frame(COLUMNS))) == COLUMNS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("name", ["It’s ‘new’ – €5", "Größe", "mañana", "Café"])
def test_one_accent_is_enough_to_tell_the_encoding(read, name, encoding):
    assert read(f"arm,views\n{name},1\nb,2\n".encode(encoding)).text("arm")[0] == name


def test_arm_names_stay_as_typed(read):
    names = ["007", "7", "NA", "=1+1", "$5 or $10", "[bold]", "<b>", "null", '5" screen', "'tis"]
    assert read("arm,n\n" + "".join(f"{name},1\n" for name in names)).text("arm").to_list() == names


def test_a_first_decimal_at_row_5000_is_read(read):
    table = read("x,y\n" + "1,a\n" * 4999 + "2.5,a\n")
    assert table.numbers("x")[-1] == table.features(["x"])["x"][-1] == 2.5


def test_a_file_of_many_blocks_keeps_its_rows_and_their_numbers(read):
    table = read("x,y\n" + f'1,"{"a" * 50}\nb"\n' * 100_000 + "\n \noops,c\n", columns=["X"])
    assert (len(table), table.columns) == (100_001, ("x",))
    with pytest.raises(InputError, match="row 100004: column 'x' has 'oops'"):
        table.numbers("x")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\nx,y\n1,2\n\n \n,\nabout 3,4\n", "row 8: column 'x' has 'about 3'"),
        (workbook({1: ["Title"], 3: "xy", 4: [1, 2], 6: ["?", 2]}), r"row 7: column 'x' has '\?'"),
        ("x,y\n1,2\n,3\n", "row 3: column 'x' is empty"),
        ("x,y\n1,2\nNaN,3\n", "row 3: column 'x' has 'NaN'"),
        ("x,y\n1,2\ninf,3\n", "row 3: column 'x' has 'inf'"),
        ("x;y\n1,234;a\n5;b\n", "row 2: '1,234' in column 'x' could be 1.234 or 1234"),
        ("x;y\n1.234;a\n5;b\n", "could be 1.234 or 1234"),
        ("x;y\n1,5;a\n2.5;b\n", "column 'x' has"),
        ("x,y\n$1,a\n€2,b\n", "column 'x' has"),
        ("x,y\n1,2\n1,2\n1,2,3\n1,2\n1,2\n", "row 4: '1,2,3' has 3 cells"),
        ('x,y\n1,"a\n2,b\n3,c\n', "row 2: a cell starts with a quotation mark"),
        ("x,x\n1,2\n", "2 columns named 'x'"),
        ("a,b\n1,2\n", "no column 'x'. Name one of 'a', 'b'"),
        ("x,y\n", "has no rows"),
        ("x,y", "has no rows"),
        ("", "is empty"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged or unfinished"),
        (parquet()[:-20], "damaged or unfinished"),
        (workbook({0: "xy"})[:-30], "cannot be read as a workbook"),
        (workbook({0: ["x"] * 5000, 1_000_000: [1]}), "cells in a sheet"),
        (bytes(range(256)), "is not a table"),
        ('{"x": 1}\n{"x": \n', "row 2: expected one JSON object"),
        ('{"x": [1]}\n', "holds List"),
        ('{"x": ' + "[" * 100_000, "levels of nesting"),
        ("x" * 3_000_000, "bytes in one row"),
        ("x," * 20_000 + "\n" + "1," * 20_000, "columns, which is the limit"),
        (b"x,y\n" + b"1,abcdefgh\n" * 300_000 + b"1,\xe9\n", "Save it as UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content).numbers("x")


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        read(CLEAN)


@pytest.mark.parametrize("source", ["no such file.csv", 3, {"a": [1], "b": [1, 2, 3], "c": [1, 2]}])
def test_what_is_no_table_is_refused(source):
    with pytest.raises(InputError):
        read_table(source)


def test_features_take_the_kind_that_their_cells_show(read):
    table = read("n,flag,zip,land,rooms,*\n1.5,TRUE,01234,NA,1,1\nNA,false,99999,DE,4+,2\n3,,,,2,3\n")
    assert table.features(table.columns).to_dict(as_series=False) == {
        "n": [1.5, None, 3],
        "flag": [True, False, None],
        "zip": ["01234", "99999", None],
        "land": ["NA", "DE", None],
        "rooms": ["1", "4+", "2"],
        "*": [1, 2, 3],
    }


@pytest.mark.parametrize("slip", ["about 3", "#DIV/0!", "NaN"])
def test_a_slip_does_not_turn_numbers_into_categories(read, slip):
    with pytest.raises(InputError, match="row 22"):
        read("x,y\n" + "".join(f"{n},a\n" for n in range(20)) + f"{slip},a\n").features(["x"])


@pytest.mark.parametrize(
    ("spelling", "hour"),
    [(day, 0) for day in ("2024-01-31", "2024/01/31", "31/01/2024", "1/31/2024", "1/31/24", "31.01.2024")]
    + [(day, 0) for day in ("31 Jan 2024", "January 31, 2024", "31-Jan-2024")]
    + [(time, 14) for time in ("2024-01-31T14:00:00Z", "2024-01-31 15:00:00.000+01:00", "1/31/2024 2:00 PM")],
)
def test_dates_are_read_in_their_usual_spellings(read, spelling, hour):
    assert read(f'day,n\n"{spelling}",1\n').features(["day"])["day"][0] == datetime(2024, 1, 31, hour)


def test_dates_that_could_be_either_way_round_are_refused(read):
    with pytest.raises(InputError, match=r"row 2: '01/02/2024' .* day or the month first"):
        read("day,n\n01/02/2024,1\n03/02/2024,1\n").features(["day"])


def test_nested_json_becomes_dotted_columns(read):
    assert read('{"context": {"age": 3}, "arm": 1}\n').columns == ("context.age", "arm")


def test_true_and_yes_count_as_one(read):
    assert read("click,n\nTrue,1\nno,1\nYES,1\n").numbers("click").tolist() == [1, 0, 1]


def test_whole_floats_name_integer_arms():
    assert read_table({"arm": [1.0, 2.0]}).text("arm").to_list() == ["1", "2"]


def test_an_empty_cell_is_kept_only_when_asked(read):
    table = read("a,b\n,1\n2,1\n")
    assert table.text("a", missing=True).to_list() == [None, "2"]
    assert str(table.numbers("a", missing=True).tolist()) == "[nan, 2.0]"
    with pytest.raises(InputError, match="row 2: column 'a' is empty"):
        table.text("a")


def test_taken_rows_ignore_the_others_and_keep_their_place(read):
    table = read("x,y\n1,a\nwaiting,b\n2,c\noops,d\n")
    assert table.take(np.array([2, 0])).numbers("x").tolist() == [2, 1]
    with pytest.raises(InputError, match="row 5: column 'x' has 'oops'"):
        table.take(np.array([0, 2, 3])).take(np.array([0, 2])).numbers("x")


def test_a_list_is_text_as_json():
    cells = read_table({"arms": [["a", 'b"'], None]}).text("arms", missing=True)
    assert cells.to_list() == ['["a","b\\""]', None]


def test_columns_can_be_chosen_by_a_test_of_their_names(read):
    assert read(CLEAN, columns=lambda name: "a" in name).columns == ("arm", "rate")
    assert read(CLEAN, columns=lambda name: False).columns == ()
    assert read(CLEAN).features([]).shape == (3, 0)


def test_a_cover_sheet_is_passed_over(read):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        book.add_worksheet().write_column(0, 0, ["Weekly report", "Week 3"])
        pl.DataFrame(COLUMNS).write_excel(book)
    assert contents(read(data.getvalue())) == COLUMNS


def test_two_ways_to_store_an_accent_or_a_space_are_one_value(read):
    assert read("a,b\nx y,1\nx\xa0y,1\n").text("a").n_unique() == 1
    assert read("a,b\ncaf\u00e9,1\ncafe\u0301,1\n").text("a").n_unique() == 1


def test_a_nul_in_a_cell_is_kept(read):
    assert read("a,b\nx\0,1\n" + "y,2\n" * 100).text("a")[0] == "x\0"


@pytest.mark.parametrize("separator", ",;\t")
def test_punctuation_in_every_cell_is_not_taken_for_the_separator(read, separator):
    names = ["'Wait,' he said; \"no\" | News", "\"Go,\" she said; 'yes' | News", "It's 5, then; 6 | News"]
    content = pl.DataFrame({"arm": names, "n": 1}).write_csv(separator=separator)
    assert read(content).text("arm").to_list() == names


def test_a_folder_of_parquet_files_is_one_table(tmp_path):
    pl.DataFrame({"x": [2.5], "y": ["b"]}).write_parquet(tmp_path / "2.parquet")
    pl.DataFrame({"y": ["a"], "x": [1]}).write_parquet(tmp_path / "1.parquet")
    assert read_table(tmp_path).features(["x", "y"]).rows() == [(1, "a"), (2.5, "b")]
    pl.DataFrame({"x": [3]}).write_parquet(tmp_path / "3.parquet")
    with pytest.raises(InputError, match=r"3\.parquet and 1\.parquet have different columns"):
        read_table(tmp_path)


def test_a_table_may_be_empty_when_asked(read):
    table = read("x,y\n", empty=True)
    assert (table.numbers("x").size, len(table.text("y")), table.features(["x"]).height) == (0, 0, 0)


def test_a_long_file_is_spooled_to_disk_and_reads_the_same(read, monkeypatch):
    monkeypatch.setattr("polyarm.tables.formats.spool.HELD_BYTES", 1000)
    monkeypatch.setattr("polyarm.tables.formats.blocks.BATCH_BYTES", 1)
    rows = np.arange(200_000)
    table = read("id,half,kind\n" + "".join(f"{n},{n / 2 or ''},k{n % 3}\n" for n in rows.tolist()))
    found = table.take(rows[::-1]).features(table.columns).reverse()
    assert found.dtypes == [pl.Int32, pl.Float64, pl.Categorical]
    assert found.rows() == [(n, n / 2 or None, f"k{n % 3}") for n in rows.tolist()]


def test_a_comma_separated_file_is_read_without_slow_imports(tmp_path):
    (tmp_path / "a.csv").write_text("arm,trials,successes\na,2,1\n,,\nb,2,1\n")
    code = "import sys; from polyarm.tables.counts import read_counts; read_counts(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.csv"], text=True).split()
    assert {"pandas", "clevercsv", "numba"}.isdisjoint(modules)


def test_a_full_disk_is_named_as_the_cause(read, monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("polyarm.tables.formats.spool.HELD_BYTES", 10)
    monkeypatch.setattr("tempfile.TemporaryFile", full)
    with pytest.raises(InputError, match=r"No space left on device\. Set TMPDIR"):
        read(CLEAN)


def test_a_file_with_a_title_is_not_held_whole(read, monkeypatch):
    monkeypatch.setattr(limits, "MOST_HELD_BYTES", 10)
    table = read('"A title\non two lines"\r\n\r\n' + CLEAN)
    assert table.text("arm").to_list() == COLUMNS["arm"]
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
def test_characters_and_line_ends_survive_the_joints_between_pieces(read, monkeypatch, encoding):
    monkeypatch.setattr("polyarm.tables.formats.delimited.PIECE_BYTES", 101)
    table = read(("Título\r\n\r\nx,y\r\n" + "1,é€😀\r\n" * 300).encode(encoding))
    assert table.text("y").to_list() == ["é€😀"] * 300
    assert table.where(299).endswith("row 303")


@pytest.mark.parametrize("cells", [["1", "", "2.5"], ["007", "7", ""], [" a", "a", "NA"], ["TRUE", "", "false"]])
def test_a_column_reads_the_same_however_often_it_repeats(read, cells):
    content = "".join(f"{cell},1\n" for cell in cells)
    once, often = read("x,y\n" + content), read("x,y\n" + content * 20_000)
    assert often.features(["x", "y"]).rows() == once.features(["x", "y"]).rows() * 20_000
    assert often.text("x", missing=True).to_list() == once.text("x", missing=True).to_list() * 20_000


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["0", "7", "007", "-01", "+1", "1.", ".5", "1.234", "1e3", "nan", "inf", None])))
def test_numbers_with_a_space_to_trim_are_read_as_bare_ones_are(cells):
    def outcome(padding, notation):
        column = Column("x", str, pl.Series([cell and cell + padding for cell in cells], dtype=pl.String))
        try:
            return str(as_shown(column, notation).to_list())
        except InputError as error:
            return str(error)

    for notation in Notation(), Notation("."), Notation(","), Notation(None, True):
        assert outcome("", notation) == outcome(" ", notation)
