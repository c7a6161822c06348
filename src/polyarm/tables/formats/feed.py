"""Lends Python objects to Arrow's reader, which uses them on threads of its own."""

import contextlib
import functools
import queue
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

    def __init__(self, read: Callable[[int], memoryview]) -> None:
        self.read = read

    def close(self) -> None:
        """The pieces are their owner's to close."""


@contextlib.contextmanager
def feed(pieces: Iterator[bytes], handler: Callable[[Any], str]) -> Iterator[list[Any]]:
    """The pieces as a file, and the handler, in a list from which they are to be popped.

    Leaving waits until Arrow has let go of both, and of every piece. A thread of its that needs Python while the
    interpreter shuts down would hang or abort the process, which is what follows a refusal in a command.
    """
    stopped = threading.Event()
    returned: queue.SimpleQueue[object] = queue.SimpleQueue()
    watches = []

    def watched(each: Any) -> Any:
        # `put` runs no Python code, so Arrow's thread is done with the interpreter before ours wakes.
        watches.append(weakref.ref(each, returned.put))
        return each

    def read(_: int) -> Any:
        return watched(memoryview(b"" if stopped.is_set() else next(pieces, b"")))

    lent = [watched(_File(read)), watched(functools.partial(handler))]
    try:
        yield lent
    finally:
        stopped.set()
        lent.clear()
        with contextlib.suppress(queue.Empty):
            # A read that is under way can still add to the list.
            for _ in watches:
                returned.get(timeout=5)
