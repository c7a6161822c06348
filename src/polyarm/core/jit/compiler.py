"""Compiles a state's method into a function that Python can call, and keeps it on disk."""

import contextlib
import functools
import gc
import hashlib
import sys
import threading
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError

from polyarm.core.errors import PolyarmError
from polyarm.core.jit.calls import admit_callees
from polyarm.core.jit.layout import Layout
from polyarm.core.jit.native import StateType
from polyarm.core.jit.options import built_in, options_for
from polyarm.core.jit.pipeline import ProgramCompiler

ENABLED = not numba.config.DISABLE_JIT
_PACKAGE = Path(__file__).parents[2]
_ALGORITHMS = ("core", "models", "environments", "rules", "policies")
_COMPILED: dict[tuple[Any, ...], Any] = {}


class CompileError(PolyarmError):
    """A rule, model or environment uses something that Numba cannot compile."""


def entry(layout: Layout, name: str, examples: tuple[object, ...], long: bool) -> Callable[..., Any]:
    """The method as a function of the state's address and its arguments. It checks no types."""
    key = layout, name, tuple(map(_form, examples)), long
    if key not in _COMPILED:
        with global_compiler_lock:  # Or two threads would each compile it.
            _COMPILED[key] = _COMPILED.get(key) or _compile(layout, name, tuple(map(numba.typeof, examples)), long)
    return next(iter(_COMPILED[key].overloads.values())).entry_point  # type: ignore[no-any-return]


def _form(example: object) -> object:
    """All that decides its Numba type, which is slow to ask for."""
    if isinstance(example, np.ndarray):
        flags = example.flags
        return example.dtype, example.ndim, flags.c_contiguous, flags.f_contiguous, flags.writeable
    return type(example)


def _compile(layout: Layout, name: str, arguments: tuple[Any, ...], long: bool) -> Any:
    method, signature = getattr(layout.cls, name), (StateType(layout), *arguments)
    # Numba's cache watches one source file, and can mix up signatures that two processes add at once.
    # A name for each signature and version of the sources avoids both.
    folders = sorted({*_ALGORITHMS, *(part.cls.__module__.split(".")[1] for part in _ours(layout))})
    digest = hashlib.sha256(repr((signature, long, *map(_digest, folders))).encode()).hexdigest()[:20]
    function = types.FunctionType(method.__code__, method.__globals__, name, None, method.__closure__)
    function.__qualname__ = f"{method.__qualname__}_{digest}"
    dispatcher = numba.njit(
        function, nogil=long, pipeline_class=ProgramCompiler, **options_for(method) | {"forceinline": False}
    )
    # A user's class may depend on anything, so no digest could tell when its code has gone stale.
    if all(built_in(part.cls) for part in layout.parts()):
        with contextlib.suppress(RuntimeError):  # No folder is writable.
            dispatcher.enable_caching()
    try:
        with event.install_listener("numba:compile", _Announcer()), _without_collections():
            admit_callees(method)
            dispatcher.compile(signature)
    except (NumbaError, NotImplementedError) as error:
        theirs = sorted({part.cls.__name__ for part in layout.parts() if not built_in(part.cls)})
        raise CompileError(f"Could not compile {', '.join(theirs) or name}: {error}") from error
    return dispatcher


@contextlib.contextmanager
def _without_collections() -> Iterator[None]:
    """Nearly all that the compiler makes is kept, so looking for garbage meanwhile only adds a tenth to the wait."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _ours(layout: Layout) -> Iterator[Layout]:
    return (part for part in layout.parts() if built_in(part.cls))


@functools.cache
def _digest(folder: str) -> str:
    sources = sorted((_PACKAGE / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the first wait in a process. Loading from the disk cache raises no event."""

    said = threading.Event()

    def on_start(self, _: object) -> None:
        if not self.said.is_set() and sys.stderr:
            self.said.set()
            print("polyarm: compiling, which the built-in policies need only once on each machine.", file=sys.stderr)

    def on_end(self, _: object) -> None:
        pass
