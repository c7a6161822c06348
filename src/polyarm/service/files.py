"""Exports and backups get their names only when they are whole, so that a failure leaves no short file."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from polyarm.core.errors import InputError, shown


@contextmanager
def scratch_file_for(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        yield Path(folder, "scratch")
        Path(folder, "scratch").replace(path)


def new_backup_file(destination: str | os.PathLike[str]) -> AbstractContextManager[Path]:
    path = Path(destination).expanduser()
    if "://" in os.fspath(destination):
        raise InputError("A backup cannot go to that kind of address from here. Give a new file's path.")
    if path.exists() or not path.parent.is_dir():
        raise InputError(f"A backup needs a new file in a folder that exists, which {shown(str(path))} is not.")
    return scratch_file_for(path)
