"""What each use of Numba's insides gains: a process with that one use undone, beside a process with none undone."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from benchmarks.speed.processes import EVALUATE

_IMPORTS = "import polyarm as pa; from polyarm.core.jit import compiler, native, options, pipeline\n"
_UNDOING = {
    "Optimising once, within the caller": """
del pipeline._Piece.finalize
ours = pipeline._Piece.add_linking_library
pipeline._Piece.add_linking_library = lambda *a: (ours(*a), pipeline._Piece.__base__.add_linking_library(*a))
""",
    "Four passes skipped in our own code": "pipeline._UNNEEDED_PASSES = ()",
    "No reference counts in our own code": """
pipeline.options_for = compiler.options_for = lambda *a, **k: options.options_for(*a, **k) | {"_nrt": True}
""",
    "`noinline` and `cold` on outlined methods": """
ours = pipeline._add_hints
pipeline._add_hints = lambda f: (ours(f), f.attributes.difference_update({"noinline", "cold"}))
""",
    "Masked vector loops": "pipeline._LOOP_HINTS = ()",
    "Shapes marked as unchanging": """
native.word_at = lambda b, p, i: b.load(b.bitcast(native.place_at(b, p, i * native.WORD), native._WORD.as_pointer()))
""",
}
_FIRST_USE = """
import contextlib, io, runpy
with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
    runpy.run_module("polyarm", run_name="__main__")
print(time.perf_counter() - started)
"""
_STEPS = """
import timeit
normal, clicks = pa.GaussianArms(10), pa.BernoulliArms(10)
for policy, world, runs in ("EpsilonGreedy", normal, 1000), ("UCB(2)", normal, 1000), ("Thompson(Beta())", clicks, 200):
    print(min(timeit.repeat(lambda: pa.simulate(policy, world, 1000, runs, seed=0, threads=1), number=1, repeat=30)))
"""


def _seconds(undoing: str) -> list[float]:
    program = "import time; started = time.perf_counter()\n" + _IMPORTS + undoing + _FIRST_USE + _STEPS
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        command = [sys.executable, "-c", program, *EVALUATE]
        printed = subprocess.run(command, env=environment, check=True, capture_output=True).stdout
    return [float(line) for line in printed.split()]


def the_rest() -> None:
    print(
        "\n| Time without it, over time with it | First use | ε-greedy | UCB | Beta Thompson |\n|---|--:|--:|--:|--:|"
    )
    with ThreadPoolExecutor(2) as threads:  # At once, so that both meet the same noise.
        for label, undoing in _UNDOING.items():
            pairs = zip(*threads.map(_seconds, [undoing, ""]), strict=True)
            print(f"| {label} | {' | '.join(f'{undone / kept:.2f}' for undone, kept in pairs)} |", flush=True)
