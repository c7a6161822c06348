"""Lends Python objects to Arrow's reader, which uses them on threads of its own."""

import contextlib
import functools
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

# Arrow reads up to 32 blocks ahead, so they are kept small; a row must fit in one.
PIECE_BYTES = 2**20
# A piece may end a row late, and grows as it becomes UTF-8.
BLOCK_BYTES = 16 * PIECE_BYTES


class _File:
    closed = False

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self.read = read

    def close(self) -> None:
        """The pieces are their owner's to close."""


@contextlib.contextmanager
def feed(pieces: Iterator[bytes], handler: Callable[[Any], str]) -> Iterator[list[Any]]:
    """The pieces as a file, and the handler, in a list from which they are to be popped.

    Leaving waits until Arrow has let go of both. A thread of its that needs Python while the interpreter
    shuts down would hang or abort the process, which is what follows an error early in a long file.
    """
    stopped = threading.Event()
    lent = [_File(lambda _: b"" if stopped.is_set() else next(pieces, b"")), functools.partial(handler)]
    returned = threading.Semaphore(0)
    watches = [weakref.ref(each, lambda _: returned.release()) for each in lent]
    try:
        yield lent
    finally:
        stopped.set()
        lent.clear()
        for _ in watches:
            returned.acquire(timeout=5)
