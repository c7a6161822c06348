import subprocess
import sys

import pytest

PROGRAM = """
import os, sys
from polyarm.core.errors import PolyarmError
from polyarm.core import forks
from polyarm.tables.reader import read_table

def read():
    try:
        return read_table(sys.argv[1]).numbers("x").sum()
    except PolyarmError as error:
        return error

if sys.argv[2] == "used":
    read()
    forks._PATIENCE_SECONDS = 0.2
if not os.fork():
    print(read(), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.parametrize(("parent", "outcome"), [("unused", "3.0"), ("used", "Spawn processes instead")])
def test_a_forked_child_reads_a_file_or_says_to_spawn(tmp_path, parent, outcome):
    (tmp_path / "a.csv").write_text("x,y\n1,a\n2,b\n")
    command = [sys.executable, "-c", PROGRAM, tmp_path / "a.csv", parent]
    assert outcome in subprocess.check_output(command, text=True, timeout=60)
