"""The time and peak memory of `polyarm evaluate` as a made-up log grows: 20 arms, 10 features.

Each run is a new process that starts from the file, and tries every arm and the usual learners. Needs a Unix.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

ARMS, FEATURES, BLOCK = 20, 10, 100_000
CONTEXT = [f"x{index}" for index in range(FEATURES)]


def write_log(path: Path, rows: int) -> None:
    """In blocks: a child process starts with its parent's peak memory."""
    import pyarrow.parquet

    random = np.random.default_rng(0)
    effects, tastes = random.normal(size=(2, FEATURES, ARMS)) / 5
    with path.open("wb") as file:
        writer = None
        for start in range(0, rows, BLOCK):
            size = min(BLOCK, rows - start)
            x = random.normal(size=(size, FEATURES))
            chances = special.softmax(x @ tastes, axis=1)
            arm = (chances.cumsum(axis=1)[:, :-1] < random.random((size, 1))).sum(axis=1)
            rate = special.expit(np.einsum("rf,fr->r", x, effects[:, arm]) - 2)
            block = pl.DataFrame(x, schema=CONTEXT).with_columns(
                arm=arm, reward=1 * (random.random(size) < rate), propensity=chances[np.arange(size), arm]
            )
            if path.suffix == ".csv":
                block.write_csv(file, include_header=start == 0, float_precision=6)
            else:
                writer = writer or pyarrow.parquet.ParquetWriter(file, block.to_arrow().schema)
                writer.write(block.to_arrow())
        if writer:
            writer.close()


def run(path: Path, policies: list[str]) -> tuple[float, float, float]:
    """Seconds on the clock and on the processor, and gigabytes at the peak."""
    command = [sys.executable, "-m", "polyarm", "evaluate", path, "--context", ",".join(CONTEXT), "--seed", "0"]
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command + [f"--policy={each}" for each in policies], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            sys.exit(output.read())
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 3_000_000, 10_000_000])
    parser.add_argument("--formats", nargs="+", default=["parquet", "csv"])
    parser.add_argument("--policy", action="append", default=[], help="in place of the usual candidates")
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    print(f"{'format':8}{'rows':>12}{'seconds':>9}{'processor':>11}{'µs a row':>10}{'peak GB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        write_log(Path(folder, "first.csv"), 2000)
        run(Path(folder, "first.csv"), arguments.policy)  # Whatever has to be compiled is compiled here.
        for kind in arguments.formats:
            for rows in [100_000, 300_000] if arguments.quick else arguments.rows:
                path = Path(folder, f"log.{kind}")
                write_log(path, rows)
                seconds, processor, peak = run(path, arguments.policy)
                print(
                    f"{kind:8}{rows:12,}{seconds:9.1f}{processor:11.1f}{seconds / rows * 1e6:10.1f}{peak:9.2f}",
                    flush=True,
                )
                path.unlink()


if __name__ == "__main__":
    main()
