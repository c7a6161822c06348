"""Refuses to use Polars in a forked process in which it would hang.

A fork copies no threads. If Polars had started its own by then, the child hands them work and waits for ever.
Polars cannot restart them, or say whether it has them. So a small query is tried, on a thread that can be left behind.
"""

import functools
import os
import sys
import threading

from polyarm.core.errors import PolyarmError

# The query takes milliseconds. The rest is room for a busy machine, and is waited for only once in a process.
_PATIENCE_SECONDS = 3.0


def check_polars() -> None:
    """Call this before any Polars query. It costs nothing in a process that did not inherit Polars."""
    if _inherited and _trial_query().is_alive():
        raise PolyarmError(
            "This process was forked after Polars had started its threads, so any work on a table would hang. "
            'Spawn processes instead, as in ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")).'
        )


@functools.cache
def _trial_query() -> threading.Thread:
    import polars as pl

    thread = threading.Thread(target=lambda: pl.LazyFrame({"x": [1, 2]}).group_by("x").len().collect(), daemon=True)
    thread.start()
    thread.join(_PATIENCE_SECONDS)
    return thread


def _after_fork() -> None:
    global _inherited
    _inherited = "polars" in sys.modules
    _trial_query.cache_clear()


# A pool's worker may have been forked before it imported polyarm.
_multiprocessing = sys.modules.get("multiprocessing")
_inherited = bool("polars" in sys.modules and _multiprocessing and _multiprocessing.parent_process())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
