"""The one way in for a user's table, whether it is a file or a frame."""

import errno
import gzip
import io
import os
import sys
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

from polyarm.core.errors import InputError, shown
from polyarm.tables import limits
from polyarm.tables.cells.numbers import Notation
from polyarm.tables.formats.frames import Frame
from polyarm.tables.table import Table, Wanted, choose_columns

__all__ = ["Table", "read_table"]
_PARQUET = b"PAR1\x15"


def read_table(source: object, columns: Wanted = None, empty: bool = False) -> Table:
    """Read a path, a pandas or Polars frame, anything that speaks Arrow, or a dict or list of values.

    A file is CSV, TSV, Parquet, JSON Lines or xlsx, gzipped or not; its content says which.
    A folder stands for the Parquet files in it, in order of name. Naming the
    `columns` that are needed, or giving a test of a name, saves time and memory.
    A table with no rows is refused, unless `empty`.

    >>> table = read_table({"Arm": ["007", "7"], "Clicks ": ["1,234.5", "2"]})
    >>> table.text("arm").to_list(), table.numbers("clicks").tolist()
    (['007', '7'], [1234.5, 2.0])
    """
    if isinstance(source, Table):
        table = source
    elif isinstance(source, str | os.PathLike):
        table = _read_path(Path(os.fsdecode(source)), columns)
    else:
        table = _from_frame(_to_polars(source), "the table")
    table = replace(table, columns=choose_columns(columns, table.columns, table.name))
    if not len(table) and not empty:
        raise InputError(f"{table.name} has no rows. Expected rows of data below the column names.")
    return table


def _read_path(path: Path, columns: Wanted) -> Table:
    name = path.name or str(path)
    try:
        if path.expanduser().is_dir():
            return _read_parts(sorted(path.expanduser().rglob("*.parquet")), name)
        with path.expanduser().open("rb") as opened:
            if opened.seekable() and _start(opened).startswith(_PARQUET):
                return _read_parts([path.expanduser()], name)
            file: IO[bytes] = opened if opened.seekable() else io.BytesIO(_held(opened, name))
            if _start(file).startswith(b"\x1f\x8b"):
                file = cast(IO[bytes], gzip.GzipFile(fileobj=file))
            return _read_file(file, name, columns)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{name} is a damaged or unfinished gzip file. Copy or export it again.") from None
    except OSError as error:
        advice = " Set TMPDIR to a disk with room for a temporary copy." * (error.errno == errno.ENOSPC)
        raise InputError(f"Cannot read {shown(str(path))}: {error.strerror or error}.{advice}") from None
    except UnicodeError:
        raise InputError(f"{name} is not in one text encoding throughout. Save it as UTF-8.") from None
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{name} is damaged or unfinished: {str(error).splitlines()[0]}") from None


def _read_parts(paths: list[Path], name: str) -> Table:
    """Parquet is left on disk, and each column is read when it is needed."""
    if not paths:
        raise InputError(f"{name} is a folder with no .parquet files in it. Name one file.")
    parts = [pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False) for path in paths]
    for path, part in zip(paths, parts, strict=True):
        if set(part.collect_schema()) != set(parts[0].collect_schema()):
            raise InputError(f"{name}: {path.name} and {paths[0].name} have different columns.")
    return _from_frame(pl.concat(parts, how="diagonal_relaxed"), name, first_row=1)


def _read_file(file: IO[bytes], name: str, columns: Wanted) -> Table:
    start = _start(file)
    if start.startswith(_PARQUET):
        return _from_frame(pl.scan_parquet(_held(file, name)), name, first_row=1)
    if start.startswith(b"PK\x03\x04"):
        from polyarm.tables.formats.workbook import read_workbook

        return read_workbook(_held(file, name), name)
    if start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"{", b"[{", b"[\n", b"[\r")):
        from polyarm.tables.formats.json_lines import read_json_lines

        frame = read_json_lines(_held(file, name), name)
        return replace(_from_frame(frame, name, first_row=1), notation=Notation())
    from polyarm.tables.formats.delimited import read_delimited

    return read_delimited(file, name, columns)


def _start(file: IO[bytes]) -> bytes:
    start = file.read(64)
    file.seek(0)
    return start


def _held(file: IO[bytes], name: str) -> bytes:
    held = io.BytesIO()
    while block := file.read(2**22):
        held.write(block)
        limits.check_size(name, held.tell(), limits.MOST_HELD_BYTES, "bytes")
    return held.getvalue()


def _to_polars(source: Any) -> pl.DataFrame | pl.LazyFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source
    pandas = sys.modules.get("pandas")
    try:
        if pandas and isinstance(source, pandas.DataFrame):
            # A named index is data, as after groupby("arm").sum().
            named = [name for name in source.index.names if name is not None and name not in source.columns]
            return pl.from_pandas(source.reset_index(named) if named else source)
        if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
            return pl.DataFrame(source)
        if isinstance(source, Mapping):
            return pl.DataFrame({str(name): cells for name, cells in source.items()}, strict=False)
        if isinstance(source, list | tuple) and all(isinstance(row, dict) for row in source):
            return pl.DataFrame(source, infer_schema_length=None, strict=False)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"The table cannot be read ({error}). Expected columns of one length, each of one kind."
        ) from None
    raise InputError(f"Expected a table (a path, or a pandas, Polars or Arrow frame), but got {shown(source)}.")


def _from_frame(frame: pl.DataFrame | pl.LazyFrame, name: str, first_row: int = 0) -> Table:
    # The fields of a nested object become columns, named like context.device.
    while pl.Struct in frame.collect_schema().dtypes():
        frame = frame.unnest(pl.selectors.struct(), separator=".")
    cells = Frame(frame, name)
    columns = tuple(cells.collect_schema())
    rows = len(frame) if isinstance(frame, pl.DataFrame) else frame.select(pl.len()).collect().item()
    limits.check_size(name, len(columns), limits.MOST_COLUMNS, "columns")
    limits.check_size(name, rows, limits.MOST_ROWS, "rows")
    return Table(name, cells, columns, rows, first_row)
