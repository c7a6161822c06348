"""What happens across processes: the disk cache, forks, and the compiler switched off."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import polyarm as pa

PROGRAM = """
import polyarm as pa
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    regret = pa.simulate(pa.{policy}, pa.BernoulliArms(3), 60, 3, seed=0).estimate("regret")[0][0]
    bandit = pa.Bandit(3, pa.{policy}, seed=0)
    bandit.update(bandit.choose(), 1)
print(len(compiles.buffer), round(regret, 9), bandit.choose())
"""


def start(program, **variables):
    environment = os.environ | {"PYTHONPATH": str(Path(pa.__file__).parents[1])} | variables
    command = [sys.executable, "-c", program]
    return subprocess.Popen(command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finish(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return out.split(), err


def test_processes_that_start_together_fill_the_cache_and_later_ones_compile_nothing(tmp_path):
    programs = [PROGRAM.format(policy=policy) for policy in ("UCB(1)", "UCB(1)", "EpsilonGreedy(0.5)")]
    firsts = list(map(finish, [start(program, NUMBA_CACHE_DIR=str(tmp_path)) for program in programs]))
    assert int(firsts[2][0][0]) > 0
    assert firsts[2][1].count("compiling") == 1
    for program, (first, _) in zip(programs, firsts, strict=True):
        assert finish(start(program, NUMBA_CACHE_DIR=str(tmp_path))) == (["0", *first[1:]], "")


def test_a_change_to_another_file_is_not_hidden_by_the_cache(tmp_path):
    shutil.copytree(Path(pa.__file__).parent, tmp_path / "polyarm", ignore=shutil.ignore_patterns("__pycache__"))
    program = "import polyarm as pa; b = pa.Bandit(1, pa.Greedy()); b.update(0, 1); print(b.values()[0])"
    assert finish(start(program, PYTHONPATH=str(tmp_path)))[0] == ["1.0"]
    source = tmp_path / "polyarm/models/tabular/average.py"
    source.write_text(source.read_text().replace("= reward + self", "= 7 * reward + self"))
    assert finish(start(program, PYTHONPATH=str(tmp_path)))[0] == ["7.0"]


def test_it_works_where_no_folder_can_be_written(tmp_path):
    shutil.copytree(Path(pa.__file__).parent, tmp_path / "polyarm", ignore=shutil.ignore_patterns("__pycache__"))
    # Files where the folders would go stop even root.
    for blocked in "home", "polyarm/bandit/__pycache__":
        (tmp_path / blocked).touch()
    home = str(tmp_path / "home")
    program = "import polyarm as pa; print(pa.Bandit(2, pa.Always(1)).choose())"
    process = start(program, PYTHONPATH=str(tmp_path), HOME=home, XDG_CACHE_HOME=home, NUMBA_CACHE_DIR="")
    assert finish(process)[0] == ["1"]
    assert not list(tmp_path.rglob("*.nbi"))


ALWAYS = """
import polyarm as pa
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    arm = pa.Bandit(2, pa.Always(1)).choose()
print(arm, "compiled" if compiles.buffer else "loaded")
"""


@pytest.fixture(scope="module")
def filled_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    assert finish(start(ALWAYS, NUMBA_CACHE_DIR=str(folder)))[0] == ["1", "compiled"]
    return folder


@pytest.fixture
def cache(filled_cache, tmp_path):
    return shutil.copytree(filled_cache, tmp_path / "cache")


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.nbi", lambda data: b""),
        ("*.nbc", lambda data: b""),
        ("*.nbc", lambda data: data[:500] + bytes(1000) + data[1500:]),
        ("*.sha256", lambda data: b"\xff"),
    ],
    ids=["empty index", "empty code", "zeros within the code", "checksum"],
)
def test_a_damaged_cache_is_made_anew(cache, pattern, damage):
    (file,) = cache.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    outcomes = [finish(start(ALWAYS, NUMBA_CACHE_DIR=str(cache)))[0] for _ in range(2)]
    assert outcomes == [["1", "compiled"], ["1", "loaded"]]


def test_a_cache_entry_that_can_be_neither_read_nor_replaced_is_passed_over(cache):
    (file,) = cache.rglob("*.nbi")
    file.unlink()
    file.mkdir()
    assert finish(start(ALWAYS, NUMBA_CACHE_DIR=str(cache)))[0] == ["1", "compiled"]


def test_a_full_disk_is_not_fatal(tmp_path):
    limit = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (100, 100))"
    process = start(limit + ALWAYS, NUMBA_CACHE_DIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1")
    assert finish(process)[0] == ["1", "compiled"]
    assert not list(tmp_path.rglob("*.nbc"))


def test_each_kind_of_processor_has_files_of_its_own(cache):
    generic = {"NUMBA_CPU_NAME": "generic"}
    outcomes = [finish(start(ALWAYS, NUMBA_CACHE_DIR=str(cache), **kind))[0][1] for kind in (generic, generic, {})]
    assert outcomes == ["compiled", "loaded", "loaded"]
    assert len(list(cache.rglob("*.nbi"))) == 2


def test_a_child_that_is_forked_while_a_thread_compiles_can_compile(tmp_path):
    program = """
import os, signal, threading, polyarm as pa
from numba.core import event
recorder = event.RecordingListener()
event.register("numba:compile", recorder)
threading.Thread(target=pa.Bandit(2).choose).start()
while not recorder.buffer:
    pass
if not os.fork():
    signal.alarm(120)
    print(pa.Bandit(2, pa.Always(1)).choose(), flush=True)
    os._exit(0)
os.wait()
"""
    assert finish(start(program, NUMBA_CACHE_DIR=str(tmp_path)))[0] == ["1"]


CONTEXTUAL = """
import numpy as np, polyarm as pa
rng = np.random.default_rng(0)
contexts, arms = rng.normal(size=(80, 3)), rng.integers(3, size=80)
bandit = pa.Bandit({arms}, "{policy}", seed=0)
bandit.update_many(arms, 1.0 * (contexts[np.arange(80), arms] > 0), contexts)
print(*bandit.values_many(contexts[:12]).ravel(), *bandit.probabilities_many(contexts[:12]).ravel())
print(*bandit.choose_many(contexts[:12]))
"""


@pytest.mark.parametrize(
    ("policy", "arms"),
    [
        ("Auto()", 3),
        ("Auto()", {0: [1.0], 1: [2.0], 2: [4.0]}),
        ("UCB(1, Linear(ridge=1, discount=0.99))", 3),
        ("SquareCB(model=Linear(window=30))", 3),
        ("Thompson(Logistic())", 3),
        ("Thompson(Kernel(budget=16, window=25))", 3),
        ("UCB(1, Neural(hidden=4, budget=16))", 3),
    ],
    ids=str,
)
def test_a_contextual_model_learns_the_same_with_the_compiler_off(policy, arms):
    """Plain Python also checks every index, which our own compiled code does not."""
    program = CONTEXTUAL.format(policy=policy, arms=arms)
    plain, compiled = (list(map(float, finish(start(program, NUMBA_DISABLE_JIT=off))[0])) for off in "10")
    assert len(plain) == 84
    assert compiled == pytest.approx(plain, abs=1e-4)


@pytest.mark.parametrize("policy", ["EpsilonGreedy(0.3)", "Thompson(pa.Beta())", "Auto()", "Gradient()"])
def test_the_same_code_gives_the_same_result_with_the_compiler_off(policy):
    program = PROGRAM.format(policy=policy)
    assert finish(start(program, NUMBA_DISABLE_JIT="1"))[0][1:] == finish(start(program))[0][1:]


def test_a_fork_renews_fresh_entropy_but_keeps_a_seed():
    program = """
import os, polyarm as pa
fresh, seeded = pa.Bandit(10**5, pa.Uniform()), pa.Bandit(10**5, pa.Uniform(), seed=0)
pa.simulate(pa.Uniform(), pa.BernoulliArms(2), 5, 5), fresh.choose()
child = os.fork()
if child:
    os.waitpid(child, 0)
pa.simulate(pa.Uniform(), pa.BernoulliArms(2), 5, 5)
print(f"{fresh.choose()},{fresh.choose()}", seeded.choose(), flush=True)
"""
    child_fresh, child_seeded, fresh, seeded = finish(start(program))[0]
    assert child_fresh != fresh
    assert child_seeded == seeded


def test_importing_the_package_loads_nothing_heavy():
    program = "import sys, polyarm.cli.main; print(*{'numba', 'polars', 'matplotlib', 'scipy'} & set(sys.modules))"
    assert finish(start(program))[0] == []
