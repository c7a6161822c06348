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
