"""The first sheet that holds a table, from an xlsx workbook."""

import io
import logging
import re
import zipfile

import fastexcel
import numpy as np
import polars as pl

from polyarm.core.errors import InputError
from polyarm.tables import limits
from polyarm.tables.cells.numbers import Notation
from polyarm.tables.formats.frames import Frame
from polyarm.tables.formats.layout import HEAD_ROWS, find_header, without_totals
from polyarm.tables.table import Table

# With no handler at all, Python would print a warning for each empty column.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def read_workbook(data: bytes, name: str) -> Table:
    try:
        _check_size(data, name)
        book = fastexcel.read_excel(data)
        sheets = (
            book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string")
            for sheet in book.sheet_names
        )
        filled = (sheet for sheet in sheets if sheet.height and sheet.visible == "visible")
        # A cover sheet holds a few lines in one column.
        top = max(filled, key=lambda sheet: min(sheet.height, sheet.width, 2), default=None)
        if top is None:
            raise InputError(f"{name} is empty. Expected a sheet with column names and rows of data.")
        header, names = find_header(top.to_polars().fill_null("").rows(), name)
        sheet = book.load_sheet(top.name, header_row=header, schema_sample_rows=None).to_polars()
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{name} cannot be read as a workbook ({reason}). Save it as xlsx or CSV.") from None
    frame = pl.DataFrame({column: sheet.to_series(position) for position, column in names.items()})
    blank = pl.all().cast(pl.String).str.strip_chars().fill_null("") == ""
    empty = frame.select(pl.all_horizontal(blank)).to_series()
    frame = frame.filter(~empty)
    gaps = (np.flatnonzero(empty.to_numpy()),)
    table = Table(name, Frame(frame, name), tuple(frame.columns), len(frame), header + 2, gaps, Notation())
    return without_totals(table, frame.row(-1) if len(frame) else ())


def _check_size(data: bytes, name: str) -> None:
    """A sheet is unpacked as one full rectangle, which a stray cell in a far corner makes enormous."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        limits.check_size(name, sum(part.file_size for part in parts), limits.MOST_HELD_BYTES, "bytes")
        for part in parts:
            with archive.open(part) as content:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', content.read(4096))
            if corner:
                width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                limits.check_size(name, width * int(corner[2]), limits.MOST_SHEET_CELLS, "cells in a sheet")
