import gzip
import io
import os
import threading
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from polyarm.core.errors import InputError
from polyarm.tables import limits
from polyarm.tables.reader import read_table

CLEAN = "arm,views,rate\nCafé crème,1234,0.5\n007,20,1.25\nNA,3,2\n"
COLUMNS = {"arm": ["Café crème", "007", "NA"], "views": [1234, 20, 3], "rate": [0.5, 1.25, 2.0]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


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
    "json lines in utf-16": pl.DataFrame(COLUMNS).write_ndjson().encode("utf-16"),
    "gzipped utf-16": gzip.compress(CLEAN.encode("utf-16")),
    "gzipped parquet": gzip.compress(parquet()),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "bars": CLEAN.replace(",", "|"),
    "json list": pl.DataFrame(COLUMNS).write_json(),
    "xlsx": workbook({1: ["Title"], 3: COLUMNS, 4: ["Café crème", 1234, 0.5], 6: ["007", 20, 1.25], 7: ["NA", 3, 2]}),
}


@pytest.mark.filterwarnings("ignore:.*read as cp1252")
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


def test_arm_names_stay_as_typed(read):
    names = ["007", "7", "NA", "=1+1", "$5 or $10", "[bold]", "<b>", "null", '5" screen', "'tis"]
    assert read("arm,n\n" + "".join(f"{name},1\n" for name in names)).text("arm").to_list() == names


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
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged or unfinished"),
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


@pytest.mark.parametrize("comment", ["# exported, today\n", "// exported\r\n\r\n", "# a licence\n" * 100])
@pytest.mark.parametrize("rows", ['{"x": 1, "y": "a"}\n{"x": 2, "y": "b"}\n', '{"x":1}\n', '[{"x": 1}]'])
def test_a_comment_above_json_lines_is_named_as_the_cause(read, comment, rows):
    with pytest.raises(InputError, match=f"row 1: expected one JSON object.*but got '{comment.splitlines()[0]}'"):
        read(comment + rows)


@pytest.mark.parametrize("content", ["# exported\nid,x\n{a},1\n{b},2\n", "#,x\n{a},1\n{b},2\n"])
def test_csv_may_start_like_a_comment(read, content):
    assert read(content).numbers("x").tolist() == [1, 2]


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        read(CLEAN)


@pytest.mark.parametrize("source", ["no such file.csv", 3, {"a": [1], "b": [1, 2, 3], "c": [1, 2]}])
def test_what_is_no_table_is_refused(source):
    with pytest.raises(InputError):
        read_table(source)


def test_nested_json_becomes_dotted_columns(read):
    assert read('{"context": {"age": 3}, "arm": 1}\n').columns == ("context.age", "arm")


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


def test_a_table_may_be_empty_when_asked(read):
    table = read("x,y\n", empty=True)
    assert (table.numbers("x").size, len(table.text("y")), table.features(["x"]).height) == (0, 0, 0)


@pytest.mark.parametrize("name", ["*.csv", "a?[12].csv", "s3://bucket/a.csv", "~a.csv", "a.csv.gz", "日本.csv"])
@pytest.mark.parametrize("spelling", ["clean", "parquet"])
@pytest.mark.skipif(os.name == "nt", reason="Windows forbids these names")
def test_a_name_like_a_pattern_or_an_address_is_just_that_file(tmp_path, monkeypatch, name, spelling):
    monkeypatch.chdir(tmp_path)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path("ab1.csv").write_text("arm,views,rate\nother,1,1\n")
    Path(name).write_bytes(CLEAN.encode() if spelling == "clean" else parquet())
    assert contents(read_table(name)) == COLUMNS


@pytest.mark.parametrize("spelling", ["gzip", "parquet", "utf-16", "byte-order mark"])
@pytest.mark.skipif(os.name == "nt", reason="Windows has no such pipes")
def test_a_pipe_is_read(tmp_path, spelling):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[SPELLINGS[spelling]], daemon=True).start()
    assert contents(read_table(pipe)) == COLUMNS
