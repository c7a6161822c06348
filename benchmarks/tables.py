"""Time and peak memory to read a long made-up log, beside pandas and Polars. Needs a Unix system."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

_BLOCK = 250_000
# Each ends with all 13 columns in memory, typed.
READERS = {
    "polyarm": "from polyarm.tables.reader import read_table; t = read_table(path); t.features(t.columns)",
    "pandas": "import pandas; pandas.read_csv(path)",
    "Polars": "import polars; polars.read_csv(path)",
}
_MEASURE = """
import resource, sys, time
path, start = sys.argv[1], time.perf_counter()
{reader}
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(time.perf_counter() - start, peak / (1e6 if sys.platform == "darwin" else 1e3))
"""


def write_log(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, _BLOCK):
            columns = {
                "arm": rng.choice(["control", "short headline", "long headline"], _BLOCK),
                "reward": rng.binomial(1, 0.05, _BLOCK),
                "propensity": rng.choice([0.25, 0.5], _BLOCK),
                "spend": rng.lognormal(3, 1, _BLOCK).round(2),
                **{f"count_{i}": rng.poisson(20, _BLOCK) for i in range(5)},
                **{f"kind_{i}": rng.choice([f"category {n}" for n in range(12)], _BLOCK) for i in range(4)},
            }
            pl.DataFrame(columns).write_csv(file, include_header=start == 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one million rows, not ten")
    rows = 10**6 if parser.parse_args().quick else 10**7
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        write_log(path, rows)
        print(f"{rows:,} rows of 13 columns, {path.stat().st_size / 1e6:,.0f} MB")
        figures = {}
        for name, reader in READERS.items():
            command = [sys.executable, "-c", _MEASURE.format(reader=reader), str(path)]
            seconds, peak = figures[name] = [float(x) for x in subprocess.check_output(command).split()]
            ratios = f"{seconds / figures['polyarm'][0]:.2f}x our time, {peak / figures['polyarm'][1]:.2f}x our memory"
            print(f"{name:8} {seconds:6.1f} s {peak:7,.0f} MB   {ratios}")


if __name__ == "__main__":
    main()
