"""Compiles a state's method into a function that Python can call."""

import contextlib
import gc
import os
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError

from polyarm.core.guards import built_in
from polyarm.core.jit import cache
from polyarm.core.jit.calls import admit_callees
from polyarm.core.jit.diagnosis import in_one_line, located
from polyarm.core.jit.layout import Layout
from polyarm.core.jit.native import StateType
from polyarm.core.jit.options import options_for

ENABLED = not numba.config.DISABLE_JIT
_COMPILED: dict[tuple[Any, ...], Any] = {}
_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):  # A child that was forked in mid-compile would wait for Numba's lock for ever.
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


def entry(layout: Layout, name: str, examples: tuple[object, ...], long: bool) -> Callable[..., Any]:
    """The method as a function of the state's address and its arguments. It checks no types."""
    key = layout, name, tuple(map(_form, examples)), long
    if key not in _COMPILED:
        with _LOCK:
            if key not in _COMPILED:
                signature = StateType(layout), *map(numba.typeof, examples)
                _COMPILED[key] = next(iter(_compile(layout, name, signature, long).overloads.values()))
    return _COMPILED[key].entry_point  # type: ignore[no-any-return]


def _form(example: object) -> object:
    """All that decides its Numba type, which is slow to ask for."""
    if isinstance(example, np.ndarray):
        flags = example.flags
        return example.dtype, example.ndim, flags.c_contiguous, flags.f_contiguous, flags.writeable
    return type(example)


def _compile(layout: Layout, name: str, signature: tuple[Any, ...], long: bool) -> Any:
    method, classes = getattr(layout.cls, name), {part.cls for part in layout.parts()}
    key = cache.key_for((signature, long), filter(built_in, classes))
    function = types.FunctionType(method.__code__, method.__globals__, name, None, method.__closure__)
    function.__qualname__ = f"{method.__qualname__}_{key}"
    options = options_for(method, not built_in(method)) | {"forceinline": False, "nogil": long}
    try:
        with _fewer_collections():
            admit_callees(method)
            # A user's class may depend on anything, so no key could tell when its code has gone stale.
            cached = cache.compile_cached(function, signature, key, options) if layout.built_in else None
            if not cached:
                cache.announce_miss()
            return cached or numba.njit(signature, **options)(function)
    except (NumbaError, NotImplementedError) as error:
        theirs = ", ".join(sorted(cls.__name__ for cls in classes if not built_in(cls)))
        # Numba's own account runs to hundreds of lines. It helps only where the fault is ours.
        raise in_one_line(located(error, method), theirs or name) from (None if theirs else error)


@contextlib.contextmanager
def _fewer_collections() -> Iterator[None]:
    """The compiler makes millions of objects. At Python's usual pace, looking for garbage adds a tenth to the wait."""
    usual = gc.get_threshold()
    gc.set_threshold(10_000, 1000, 1000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
