"""Where a backup may go. It gets its name only when it is whole, so that a failure leaves no short file."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from polyarm.core.errors import InputError, shown
from polyarm.core.files import replacing


def new_backup_file(destination: str | os.PathLike[str]) -> AbstractContextManager[Path]:
    path = Path(destination).expanduser()
    if "://" in os.fspath(destination):
        raise InputError("A backup cannot go to that kind of address from here. Give a new file's path.")
    if path.exists() or not path.parent.is_dir():
        raise InputError(f"A backup needs a new file in a folder that exists, which {shown(str(path))} is not.")
    return replacing(path)
