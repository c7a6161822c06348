"""Time, import time and peak memory to read made-up tables, beside pandas and Polars. Needs a Unix system.

Each reader ends with every column in memory, typed. polyarm's text is then categorical, and the peers' is plain.
"""

import argparse
import functools
import gzip
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.speed.timing import compare, heading, repeated, spelled
from polyarm.tables.reader import read_table

_BLOCK = 250_000
# What each imports, and how it then reads a CSV file.
_PROGRAMS = {
    "polyarm": (
        "import polyarm.tables.formats.delimited; from polyarm.tables.reader import read_table",
        "table = read_table(path); table.features(table.columns)",
    ),
    "pandas": ("import pandas", "pandas.read_csv(path)"),
    "Polars": ("import polars", "polars.read_csv(path)"),
}
_MEASURE = """
import resource, sys, time
path, start = sys.argv[1], time.perf_counter()
{}
imported = time.perf_counter()
{}
seconds, peak = time.perf_counter() - imported, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(imported - start, seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))
"""
Shape = Callable[[np.random.Generator, int], pl.DataFrame]


def log(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    columns = {
        "arm": rng.choice(["control", "short headline", "long headline"], rows),
        "reward": rng.binomial(1, 0.05, rows),
        "propensity": rng.choice([0.25, 0.5], rows),
        "spend": rng.lognormal(3, 1, rows).round(2),
        **{f"count_{i}": rng.poisson(20, rows) for i in range(5)},
        **{f"kind_{i}": rng.choice([f"category {n}" for n in range(12)], rows) for i in range(4)},
    }
    return pl.DataFrame(columns)


def measurements(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    return pl.DataFrame(rng.normal(size=(rows, 500)).round(4))


def write_csv(path: Path, shape: Shape, rows: int) -> None:
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, _BLOCK):
            shape(rng, min(_BLOCK, rows - start)).write_csv(file, include_header=start == 0)


def read_all(path: Path) -> pl.DataFrame:
    table = read_table(path)
    return table.features(table.columns)


def compare_formats(path: Path, label: str) -> None:
    zipped, parquet = path.with_suffix(".csv.gz"), path.with_suffix(".parquet")
    with path.open("rb") as plain, gzip.open(zipped, "wb", compresslevel=1) as out:
        shutil.copyfileobj(plain, out)
    pl.scan_csv(path).sink_parquet(parquet)
    for kind, file, readers in [
        ("CSV", path, (pd.read_csv, pl.read_csv)),
        ("gzip", zipped, (pd.read_csv, pl.read_csv)),
        ("Parquet", parquet, (pd.read_parquet, pl.read_parquet)),
    ]:
        ours, pandas, polars = (repeated(functools.partial(read, file)) for read in (read_all, *readers))
        compare(f"{kind}, {label}", ours, {"pandas": pandas, "Polars": polars})


def compare_processes(path: Path, label: str) -> None:
    print(f"\n| A new process; CSV, {label} | Importing | Reading | Peak memory |\n|---|--:|--:|--:|")
    for name, program in _PROGRAMS.items():
        # A child starts with its parent's peak, so a small shell stands between them.
        command = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-c", _MEASURE.format(*program), str(path)]
        importing, reading, peak = map(float, subprocess.check_output(command).split())
        print(f"| {name} | {spelled(importing)} | {spelled(reading)} | {peak:,.0f} MB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows in the large files")
    scale = 1 if parser.parse_args().quick else 10
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        heading("Reading a table, imports aside")
        for shape, width, large in (log, 13, 100_000 * scale), (measurements, 500, 2000 * scale):
            for rows in 100, large:
                write_csv(path, shape, rows)
                compare_formats(path, f"{rows:,} rows × {width}")
        for rows in 100, 10**6 * scale:
            write_csv(path, log, rows)
            compare_processes(path, f"{rows:,} rows × 13")


if __name__ == "__main__":
    main()
