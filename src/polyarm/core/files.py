"""A user's paths, and writing a file so that a failure or a crash leaves the old one or the new one, whole."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """With ~ as the home folder. `Path.expanduser` would raise for a file named ~draft.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Gives a path to write to, which then takes the place of this one."""
    target = expanded(path).resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".polyarm-", dir=target.parent) as folder:
            yield (scratch := Path(folder, "scratch"))
            with scratch.open("r+b") as file:
                os.fsync(file.fileno())
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            scratch.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
