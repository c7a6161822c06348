"""A forked child has none of its parent's threads. If the parent has used Polars, the child waits on them for ever."""

import functools
import multiprocessing
import os
import threading

import polars as pl

from polyarm.core.errors import PolyarmError

_IMPORTED_BY = os.getpid()
# The query takes a millisecond; the rest is for a machine under heavy load.
PATIENCE_SECONDS = 5.0


def check_polars_runs() -> None:
    maybe_forked = os.getpid() != _IMPORTED_BY or multiprocessing.parent_process()
    if maybe_forked and not _answered(os.getpid()).wait(PATIENCE_SECONDS):
        raise PolyarmError(
            "Polars cannot read a table in a process that was forked after it was used. "
            'Spawn the process instead, with multiprocessing.get_context("spawn").'
        )


@functools.cache
def _answered(process: int) -> threading.Event:
    """Set once a small query has run in this process."""
    answered = threading.Event()

    def ask() -> None:
        pl.LazyFrame({"x": [2, 1]}).sort("x").collect()
        answered.set()

    threading.Thread(target=ask, daemon=True).start()
    return answered
