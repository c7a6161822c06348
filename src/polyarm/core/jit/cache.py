"""Keeps compiled code on disk, in Numba's cache. A cache that is damaged or cannot be written only costs time."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding

_PACKAGE = Path(__file__).parents[2]
_ALGORITHMS = ("core", "features", "models", "environments", "rules", "policies")


def key_for(signature: object, classes: Iterable[type]) -> str:
    """Names all that decides the machine code.

    Numba watches only one source file, and can mix up two entries that processes add to one index at once, such as
    those of two kinds of processor. With the key in the function's name, an index never has more than one.
    """
    folders = sorted({*_ALGORITHMS, *(cls.__module__.split(".")[1] for cls in classes)})
    return hashlib.sha256(repr((signature, _target(), *map(_sources, folders))).encode()).hexdigest()[:20]


@functools.cache
def _target() -> tuple[object, ...]:
    host = binding.get_process_triple(), binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    settings = numba.config.CPU_NAME, numba.config.CPU_FEATURES, numba.config.BOUNDSCHECK
    return *host, *settings, numba.__version__, sys.version_info[:2]


@functools.cache
def _sources(folder: str) -> str:
    return _checksum((_PACKAGE / folder).rglob("*.py"))


def _checksum(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()


@functools.cache
def announce_miss() -> None:
    """Explains the first wait in a process."""
    if sys.stderr:
        print("polyarm: compiling, which the built-in policies need only once on each machine.", file=sys.stderr)


def compile_cached(function: Any, signature: tuple[Any, ...], key: str, options: dict[str, Any]) -> Any:
    """The function's dispatcher, compiled or loaded. None if the cache cannot be used.

    Numba runs whatever it finds, so its files are trusted only while they match a checksum kept beside them.
    """
    try:
        dispatcher = numba.njit(function, cache=True, **options)
    except RuntimeError:  # No folder is writable.
        return None
    folder = Path(dispatcher.stats.cache_path)
    seal, pattern = folder / f"{key}.sha256", f"*{key}*.nb[ic]"
    with contextlib.suppress(OSError):
        files = list(folder.glob(pattern))
        if not (seal.exists() and seal.read_bytes() == _checksum(files).encode()):
            announce_miss()
            for file in files:
                file.unlink(missing_ok=True)
        dispatcher.compile(signature)
        if dispatcher.stats.cache_misses:
            seal.write_text(_checksum(folder.glob(pattern)))
    return dispatcher if dispatcher.signatures else None
