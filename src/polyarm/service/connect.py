"""The way in to live experiments."""

import os
from typing import TYPE_CHECKING

from polyarm.core.errors import InputError, shown
from polyarm.core.extras import optional

if TYPE_CHECKING:
    from polyarm.service.client.store import Store


def connect(store: str | os.PathLike[str] = "polyarm.db", key: str | None = None) -> "Store":
    """Open a store of experiments: a SQLite file, made if need be; `postgresql://…`; or `http://…`.

    `key` is a server's API key, and is read from POLYARM_KEY if left out.
    """
    if not isinstance(store, str | os.PathLike):
        raise InputError(f"Got {shown(store)} for the store. Give a file's path, or an address.")
    optional("polyarm.service.client.store", "serve")
    from polyarm.service.client.store import Store

    if os.fspath(store).startswith(("http://", "https://")):
        return Store(optional("polyarm.service.remote", "serve").RemoteBackend(os.fspath(store), key))
    from polyarm.service.local import LocalBackend

    return Store(LocalBackend(store))
