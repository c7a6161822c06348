"""One lazily opened connection, shared between threads, that reopens itself after a failure or a fork."""

import itertools
import os
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

from polyarm.service.errors import UnavailableError
from polyarm.service.storage.dialects import translated

Row = tuple[Any, ...]


class Connection(ABC):
    # The base class of the driver's errors, and whether the connection can be lost while it is idle.
    failure: ClassVar[type[Exception]]
    can_drop: ClassVar[bool]
    dialect: ClassVar[int]

    def __init__(self, address: str) -> None:
        self.address = address
        self.lock = threading.RLock()
        self._driver: Any = None
        self._in_transaction = False
        with _registry_lock:
            _connections[next(_serials)] = self

    @abstractmethod
    def _open(self) -> Any: ...

    @abstractmethod
    def _execute(self, statement: str, values: Sequence[Any]) -> list[Row]: ...

    @abstractmethod
    def _insert(self, table: str, rows: Sequence[Row]) -> None: ...

    @abstractmethod
    def _explain(self, error: Exception) -> Exception:
        """The error to raise for one of the driver's. It must hold no password."""

    @abstractmethod
    def scrub(self) -> None:
        """Leave no copy of deleted rows behind, as far as the database allows."""

    def another(self) -> "Connection":
        return type(self)(self.address)

    def run(self, statement: str, *values: Any) -> list[Row]:
        statement = translated(statement, self.dialect)
        with self.lock:
            if self.can_drop and self._driver is not None and not self._in_transaction:
                # The database may have restarted since this connection was last used.
                with suppress(UnavailableError), self._connected():
                    return self._execute(statement, values)
            with self._connected():
                return self._execute(statement, values)

    def run_many(self, statement: str, rows: Sequence[Row]) -> None:
        if rows:
            with self.lock, self._connected():
                self._driver.cursor().executemany(translated(statement, self.dialect), rows)

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        """Add rows that give every column, in the schema's order."""
        if rows:
            with self.lock, self._connected():
                self._insert(table, rows)

    @contextmanager
    def transaction(self, begin: str = "{begin_writing}") -> Iterator["Connection"]:
        """All of the block is durable when it ends, or none of it is."""
        with self.lock:
            self.run(begin)
            self._in_transaction = True
            try:
                yield self
                self.run("COMMIT")
            except BaseException:
                # Closing rolls back, whatever state the connection is in.
                self.close()
                raise
            finally:
                self._in_transaction = False

    def give_way(self) -> None:
        """Between the transactions of a long job. A lock taken straight back would never reach those waiting."""
        time.sleep(0.005)

    def close(self) -> None:
        with self.lock:
            driver, self._driver = self._driver, None
            if driver is not None:
                with suppress(self.failure):
                    driver.close()

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """Open the driver if need be, and close it after an error of its own."""
        try:
            if self._driver is None:
                if self._in_transaction:
                    raise UnavailableError("The store's connection was lost. Try again, with the same ids.")
                self._driver = self._open()
            yield
        except self.failure as error:
            self.close()
            raise self._explain(error) from None


# In the order of their making, which is the order in which a thread that needs two takes their locks.
_connections: weakref.WeakValueDictionary[int, Connection] = weakref.WeakValueDictionary()
_serials = itertools.count()
_registry_lock = threading.RLock()
_held: list[Connection] = []


def _before_fork() -> None:
    # A child that inherited an open connection would share its socket, or lose its file locks.
    _registry_lock.acquire()
    _held.extend(_connections.values())
    for connection in _held:
        connection.lock.acquire()
        connection.close()


def _after_fork() -> None:
    while _held:
        _held.pop().lock.release()
    _registry_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
