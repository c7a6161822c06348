"""What takes a process of its own to measure: start-up, the command, and memory, which needs Linux."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.speed.timing import Work, compare, heading, repeated

_COMMAND = ["-m", "polyarm"]
_COUNTS = str(Path(__file__).parents[2] / "examples/headlines.csv")
_LOG = str(Path(__file__).parents[2] / "examples/log.csv")
EVALUATE = ["evaluate", _LOG, "--arm=variant", "--reward=click", "--propensity=p", "--context=device,age"]
_FIRST_USES = {
    "`simulate`, three textbook rules": "pa.simulate(['EpsilonGreedy', 'UCB(2)', 'Gradient'], pa.GaussianArms(10))",
    "`simulate`, `Auto()`": "pa.simulate(pa.Auto(), pa.GaussianArms(10))",
    "`choose` and `update`, `Auto()`": "b = pa.Bandit(3); b.update(b.choose(), 1)",
    "`simulate`, `Auto()` with a context": "pa.simulate(pa.Auto(), pa.LinearArms(3, 3), 100, 2)",
    "`choose`, `Auto()` with a context": "pa.Bandit(3).choose([1.0])",
    "`choose` and `update`, the same": "b = pa.Bandit(3); b.update(b.choose([1.0]), 1, [1.0])",
}
_MEMORY = """
import pathlib, re, polyarm as pa
def peak():
    pa.simulate(pa.EpsilonGreedy(), pa.GaussianArms(10), steps, runs).curves()
    # getrusage would start from the peak of the process that started this one.
    return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) / 1024
steps, runs = 10, 10
start = peak()
for steps, runs in (100_000, 2000), (1_000_000, 2000):
    print(f"| {runs:,} runs of {steps:,} steps | {peak() - start:.0f} MB |")
"""


def _seconds(arguments: list[str], cache: str) -> float:
    started = time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def _first_and_later(label: str, arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as cache:
        first, *later = (_seconds(arguments, cache) for _ in range(3))
    print(f"| {label} | {first:.2f} s | {min(later):.2f} s |", flush=True)


def headline() -> None:
    print("\n| A whole process | First ever | Later |\n|---|--:|--:|")
    for label, program in _FIRST_USES.items():
        _first_and_later(label, ["-c", f"import polyarm as pa; {program}"])
    _first_and_later("`polyarm --help`", [*_COMMAND, "--help"])
    _first_and_later("`polyarm allocate`", [*_COMMAND, "allocate", _COUNTS])
    _first_and_later("`polyarm simulate --counts`", [*_COMMAND, "simulate", "--counts", _COUNTS])
    _first_and_later("`polyarm evaluate`", [*_COMMAND, *EVALUATE])
    with tempfile.TemporaryDirectory() as out:
        _first_and_later("`polyarm book`", [*_COMMAND, "book", "--out", out])
    _process("-c", "import polyarm as pa; pa.simulate(pa.EpsilonGreedy(), pa.GaussianArms(10))")(1)  # Compiles.
    print("\n| Simulation | Memory above start-up |\n|---|--:|", flush=True)
    subprocess.run([sys.executable, "-c", _MEMORY], check=True)


def _process(*arguments: str) -> Work:
    return repeated(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True))


def the_rest() -> None:
    heading("`polyarm simulate`, a whole process")
    for steps in 1000, 100_000:
        options = f"simulate --env GaussianArms(10) --policy UCB(c=2) --steps {steps} --runs 2000".split()
        script = f"from benchmarks.speed.numpy_peer import simulate; simulate('ucb', 10, {steps}, 2000, False)"
        compare(f"UCB, 10 arms, 2,000 × {steps:,}", _process(*_COMMAND, *options), {"NumPy": _process("-c", script)})
