"""The one way in for a user's table, whether it is a file or a frame."""

import errno
import gzip
import io
import os
import re
import zlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import IO, cast

import polars as pl

from polyarm.core.errors import InputError, shown
from polyarm.core.files import expanded
from polyarm.core.forks import check_polars
from polyarm.tables import limits
from polyarm.tables.formats.frames import read_frame
from polyarm.tables.formats.vowpal import recognition
from polyarm.tables.table import Table, Wanted, choose_columns, plain_name

# Enough for a first decision whose actions have embeddings.
_START_CHARACTERS = 2**20
# JSON has no comments, but a file that has some above its first object is better refused as JSON than as CSV.
_JSON_START = re.compile(r'\s*+(\{|\[[{\r\n]|((#|//)[^\r\n]*+\s*+)++\[?\s*\{\s*")')


def read_table(
    source: object,
    columns: Wanted = None,
    empty: bool = False,
    encoding: str | None = None,
    whole: Collection[str] = (),
) -> Table:
    """Read a path, a pandas or Polars frame, anything that speaks Arrow, or a dict or list of values.

    A file is CSV, TSV, Parquet, JSON Lines or xlsx, gzipped or not; its content says which. A folder stands for the
    Parquet files in it, in order of name. Naming the `columns` that are needed, or giving a test of a name, saves
    time and memory. A table with no rows is refused, unless `empty`. The `encoding` of CSV or JSON Lines is guessed,
    unless it is given. The objects in the columns named `whole` do not become a column for each key.

    A log of Vowpal Wabbit's becomes a table with a row for each decision.

    >>> table = read_table({"Arm": ["007", "7"], "Clicks ": ["1,234.5", "2"]})
    >>> table.text("arm").to_list(), table.numbers("clicks").tolist()
    (['007', '7'], [1234.5, 2.0])
    """
    check_polars()
    whole = set(map(plain_name, whole))
    if isinstance(source, str | os.PathLike):
        table = _read_path(Path(os.fsdecode(source)), columns, encoding, whole)
    else:
        table = source if isinstance(source, Table) else read_frame(source, whole)
    if columns and not callable(columns):
        columns = [name for name in columns if not table.is_struct(name)]
    table = replace(table, columns=choose_columns(columns, table.columns, table.name))
    if not len(table) and not empty:
        raise InputError(f"{table.name} has no rows. Expected rows of data below the column names.")
    return table


def _read_path(path: Path, columns: Wanted, encoding: str | None, whole: Collection[str]) -> Table:
    name = path.name or str(path)
    try:
        return _read_by_content(expanded(path), name, columns, encoding, whole)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{name} is a damaged or unfinished gzip file. Copy or export it again.") from None
    except OSError as error:
        advice = " Set TMPDIR to a disk with room for a temporary copy." * (error.errno == errno.ENOSPC)
        raise InputError(f"Cannot read {shown(str(path))}: {error.strerror or error}.{advice}") from None
    except UnicodeError:
        raise InputError(
            f"{name} is not in {encoding or 'one text encoding'} throughout. "
            "Save it as UTF-8, or name its encoding with --encoding (in Python, encoding=)."
        ) from None
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{name} is damaged or unfinished: {str(error).splitlines()[0]}") from None


def _read_by_content(path: Path, name: str, columns: Wanted, encoding: str | None, whole: Collection[str]) -> Table:
    """Each format's reader is imported when it is needed, since its library takes longer than a small file does."""
    if path.is_dir():
        from polyarm.tables.formats.parquet import read_folder

        return read_folder(path, name, whole)
    with path.open("rb") as opened:
        on_disk = path if opened.seekable() else None
        file: IO[bytes] = opened if on_disk else io.BytesIO(_held(opened, name))
        if zipped := _starts_with(file, b"\x1f\x8b"):
            file = cast(IO[bytes], gzip.GzipFile(fileobj=file))
        if _starts_with(file, b"PAR1\x15"):
            from polyarm.tables.formats.parquet import read_parquet

            return read_parquet(path if file is opened else _held(file, name), name, whole)
        if _starts_with(file, b"PK\x03\x04"):
            from polyarm.tables.formats.workbook import read_workbook

            return read_workbook(_held(file, name), name)
        from polyarm.tables.formats.text import open_text

        text = open_text(file, name, encoding)
        start = text.read(_START_CHARACTERS)
        if recognition.is_dsjson(start) or recognition.is_text(start):
            from polyarm.tables.formats.vowpal.reader import read_vowpal

            return read_vowpal(text, name, start)
        if _JSON_START.match(start):
            from polyarm.tables.formats.json_lines import read_json_lines

            return read_json_lines(text, name, whole)
        from polyarm.tables.formats.delimited import read_delimited

        return read_delimited(text, name, columns, on_disk, zipped)


def _starts_with(file: IO[bytes], signature: bytes) -> bool:
    start = file.read(len(signature))
    file.seek(0)
    return start == signature


def _held(file: IO[bytes], name: str) -> bytes:
    whole = io.BytesIO()
    whole.writelines(limits.pieces(file, name, limits.MOST_HELD_BYTES))
    return whole.getvalue()
