"""Parquet, as one file or a folder of them. It is left on disk, and each column is read when it is needed."""

import glob
import re
from collections.abc import Collection
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet

from polyarm.core.errors import InputError
from polyarm.tables.formats.frames import from_frame, in_utc
from polyarm.tables.table import Table


def read_parquet(source: Path | bytes, name: str, whole: Collection[str] = ()) -> Table:
    return from_frame(_scan(source, name), name, first_row=1, whole=whole)


def read_folder(folder: Path, name: str, whole: Collection[str] = ()) -> Table:
    """As in Arrow and Spark, a file or folder whose name starts with a dot or an underscore is no part of the data."""
    found = sorted(map(Path, glob.glob("**", root_dir=folder, recursive=True)))  # noqa: PTH207
    paths = [folder / path for path in found if not any(part.startswith("_") for part in path.parts)]
    paths = list(filter(_is_parquet, paths))
    if not paths:
        raise InputError(f"{name} is a folder with no Parquet files in it. Name one file.")
    parts = [_scan(path, f"{name}/{path.relative_to(folder)}") for path in paths]
    for path, part in zip(paths, parts, strict=True):
        if set(part.collect_schema()) != set(parts[0].collect_schema()):
            raise InputError(f"{name}: {path.name} and {paths[0].name} have different columns.")
    return from_frame(pl.concat(parts, how="diagonal_relaxed"), name, first_row=1, whole=whole)


def _is_parquet(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix == ".parquet" or file.read(4) == b"PAR1"


def _scan(source: Path | bytes, name: str) -> pl.LazyFrame:
    try:
        with pa.OSFile(bytes(source)) if isinstance(source, Path) else pa.BufferReader(source) as opened:
            file = pyarrow.parquet.ParquetFile(opened)
            # Polars panics at a time zone such as +05:30.
            if any(re.search(r"tz=[+-]\d\d:?(?!00)\d\d", str(kind)) for kind in file.schema_arrow.types):
                return pl.LazyFrame(file.read().cast(pa.schema(in_utc(pa.struct(file.schema_arrow)))))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} is damaged or unfinished: {error}") from None
    return pl.scan_parquet(
        source.absolute() if isinstance(source, Path) else source, glob=False, hive_partitioning=False
    )
