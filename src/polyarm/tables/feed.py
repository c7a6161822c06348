"""Lends Python objects to Arrow's reader, which uses them on threads of its own."""

import contextlib
import functools
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import IO, Any

# Arrow reads up to 32 blocks ahead, so they are kept small; a row must fit in one.
BLOCK_CHARACTERS = 2**20
BLOCK_BYTES = 4 * BLOCK_CHARACTERS


class _File:
    closed = False

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self.read = read

    def close(self) -> None:
        """The text is its owner's to close."""


@contextlib.contextmanager
def feed(text: IO[str], handler: Callable[[Any], str]) -> Iterator[list[Any]]:
    """The text as a UTF-8 file, and the handler, in a list from which they are to be popped.

    Leaving waits until Arrow has let go of both. A thread of its that needs Python while the interpreter
    shuts down would hang or abort the process, which is what follows an error early in a long file.
    """
    stopped = threading.Event()
    lent = [_File(lambda size: b"" if stopped.is_set() else text.read(size // 4).encode()), functools.partial(handler)]
    returned = threading.Semaphore(0)
    watches = [weakref.ref(each, lambda _: returned.release()) for each in lent]
    try:
        yield lent
    finally:
        stopped.set()
        lent.clear()
        for _ in watches:
            returned.acquire(timeout=5)
