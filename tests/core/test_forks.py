"""Whatever is asked of a forked process works, or is refused with the advice to spawn. Nothing hangs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import polyarm as pa

# Programs of their own, because what matters is what the process did before it forked.
PRELUDE = """
import multiprocessing, signal, tempfile
from concurrent.futures import ProcessPoolExecutor
import polars as pl

ROWS = {"x": [1.0, 2.0, 3.0, 4.0] * 25, "slot": [1, 1, 2, 2] * 25, "arm": ["a", "b"] * 50}
ROWS["reward"] = [1, 0, 0, 1] * 25
# The alarm ends a worker that hangs, which would otherwise outlive the test.
pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"), signal.alarm, (200,))

def start_polars():
    pl.LazyFrame(ROWS).group_by("arm").len().collect()

def attempt(call):
    import polyarm as pa
    try:
        call(pa)
        print("works", flush=True)
    except pa.PolyarmError as error:
        print("spawn" if 'get_context("spawn")' in str(error) else error, flush=True)

def evaluate(pa, **options):
    return pa.evaluate(ROWS, pa.Always("a"), propensity=0.5, seed=0, **options).summary()

def sweep(pa, environment="GaussianArms(3)", **options):
    return pa.sweep(pa.UCB, c=[1, 2], environment=environment, steps=10, runs=2, seed=0, **options).summary()

def choose_many(pa):
    pa.Bandit(2, pa.Greedy(pa.Linear())).choose_many(pl.DataFrame(ROWS))

def choose(pa):
    pa.Bandit(2, pa.Greedy(pa.Linear())).choose(pl.DataFrame({"x": ["a"]}))

def export(pa):
    with tempfile.TemporaryDirectory() as folder:
        pa.connect(f"{folder}/store.db").create("e", 2).log()

def explain(pa):
    bandit = pa.Bandit(2, pa.Greedy(pa.Linear()))
    bandit.update(0, 1, {"x": 1})
    pa.explain(bandit, [{"x": 1}, {"x": 2}])
"""


def outcomes(program):
    environment = os.environ | {"PYTHONPATH": str(Path(pa.__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + program], env=environment, capture_output=True, text=True, timeout=180
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_a_forking_executor_refuses_to_evaluate_contexts_and_does_all_other_work():
    program = """
import polyarm as pa
start_polars()
attempt(lambda pa: evaluate(pa, context="x", executor=pool))
attempt(lambda pa: evaluate(pa, position="slot", executor=pool))
print(evaluate(pa, executor=pool).equals(evaluate(pa)))
for world in pa.GaussianArms(3), pa.LabelledTable(pl.DataFrame(ROWS), "arm"):
    print(sweep(pa, world, executor=pool).equals(sweep(pa, world)))
"""
    assert outcomes(program) == ["spawn", "spawn", "True", "True", "True"]


@pytest.mark.parametrize("imports", ["import polyarm", ""], ids=["imported before the fork", "after it"])
def test_a_child_refuses_tables_once_its_parent_has_used_polars(imports):
    program = f"""
{imports}
start_polars()
list(pool.map(attempt, [evaluate, choose_many, choose, explain, export, sweep]))
"""
    assert outcomes(program) == ["spawn"] * 5 + ["works"]


def test_a_child_takes_tables_if_its_parent_only_imported_polars():
    program = """
import polyarm
list(pool.map(attempt, [evaluate, choose_many]))
attempt(lambda pa: evaluate(pa, context="x", executor=pool))
"""
    assert outcomes(program) == ["works"] * 3
