"""What each use of Numba's insides gains: the same work with that one use undone, in a process with an empty cache."""

import os
import subprocess
import sys
import tempfile

from benchmarks.speed.timing import spelled

_IMPORTS = "import polyarm as pa; from polyarm.core.jit import compiler, native, options, pipeline\n"
_UNDOING = {
    "Nothing": "",
    "Optimising once, within the caller": """
del pipeline._Piece.finalize
ours = pipeline._Piece.add_linking_library
pipeline._Piece.add_linking_library = lambda *a: (ours(*a), pipeline._Piece.__base__.add_linking_library(*a))
""",
    "No passes for functions that are only declared": "del pipeline._Piece._optimize_functions",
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
pa.simulate(pa.Auto(), pa.LinearArms(3, 3), 100, 2)
print(time.perf_counter() - started)
"""
_STEPS = """
import timeit
for policy, world, runs in ("UCB(2)", pa.GaussianArms(10), 1000), ("Thompson(Beta())", pa.BernoulliArms(10), 200):
    times = timeit.repeat(lambda: pa.simulate(policy, world, 1000, runs, seed=0, threads=1), number=1, repeat=20)
    print(min(times) / 1000 / runs)
"""


def _figures(undoing: str) -> list[float]:
    program = "import time; started = time.perf_counter()\n" + _IMPORTS + undoing + _FIRST_USE + _STEPS
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        done = subprocess.run([sys.executable, "-c", program], env=environment, check=True, capture_output=True)
    return [float(line) for line in done.stdout.split()]


def the_rest() -> None:
    print("\n| Undone | First use | UCB, a step | Beta Thompson, a step |\n|---|--:|--:|--:|")
    rounds = [{label: _figures(undoing) for label, undoing in _UNDOING.items()} for _ in range(2)]
    for label in _UNDOING:
        best = map(min, *(figures[label] for figures in rounds))
        print(f"| {label} | {' | '.join(map(spelled, best))} |")
