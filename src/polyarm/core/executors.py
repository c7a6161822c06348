"""Runs tasks on a Dask client, on any `concurrent.futures` executor, or here."""

import contextlib
import functools
import itertools
import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from typing import Any, NamedTuple, TypeVar

from polyarm.core.errors import InputError, PolyarmError, shown
from polyarm.core.extras import optional

ResultT = TypeVar("ResultT")
Arguments = tuple[Any, ...]


def ordered_results(
    executor: Any,
    function: Callable[..., ResultT],
    argument_tuples: Iterable[Arguments],
    ahead: int = 512,
) -> Iterator[ResultT]:
    """Each call's result, in order, with at most `ahead` calls under way.

    With no executor, the calls are made here. Dask gives a dead worker's tasks to another. A process pool
    cannot, so what it leaves is done here too.
    """
    if executor is None:
        yield from itertools.starmap(function, argument_tuples)
        return
    submit = _submitter(executor)
    under_way: deque[tuple[Arguments, Future[ResultT]]] = deque()

    def oldest() -> ResultT:
        # Short waits, because on Windows Ctrl-C does not end one.
        while not wait([under_way[0][1]], timeout=0.1).done:
            pass
        return _result(function, *under_way.popleft())

    try:
        for arguments in argument_tuples:
            under_way.append((arguments, submit(function, arguments)))
            # What is done is handed over at once, so that its arguments are not held for nothing.
            while under_way and (len(under_way) >= ahead or under_way[0][1].done()):
                yield oldest()
        while under_way:
            yield oldest()
    finally:
        for _, future in under_way:
            future.cancel()


def _submitter(executor: Any) -> Callable[..., Future[Any]]:
    if hasattr(executor, "get_executor"):
        return functools.partial(_submit_to_dask, executor.get_executor(pure=False))
    if hasattr(executor, "submit"):
        return functools.partial(_submit_to_pool, executor)
    raise InputError(f"executor is {shown(executor)}, but must be a Dask client or a concurrent.futures executor.")


def _submit_to_pool(pool: Any, function: Callable[..., ResultT], arguments: Arguments) -> Future[ResultT]:
    try:
        future: Future[ResultT] = pool.submit(function, *arguments)
    except BrokenExecutor as error:
        future = Future()
        future.set_exception(error)
    return future


def _submit_to_dask(pool: Any, function: Callable[..., ResultT], arguments: Arguments) -> Future[ResultT]:
    """The call goes as bytes. Otherwise the scheduler would need polyarm, to rebuild every table and bandit."""
    import cloudpickle
    import dask.config

    # Dask advises against sending data with a task, but only such a task can be repeated when its worker dies.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
        future: Future[ResultT] = pool.submit(pickle.loads, cloudpickle.dumps(_Call(function, arguments)))
    return future


class _Call(NamedTuple):
    """Is made when it is unpickled."""

    function: Callable[..., Any]
    arguments: Arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


def _result(function: Callable[..., ResultT], arguments: Arguments, future: Future[ResultT]) -> ResultT:
    if future.cancelled():
        raise PolyarmError("The executor cancelled the work: it was shut down, or its scheduler was lost. Run again.")
    error = future.exception()
    if isinstance(error, BrokenExecutor):
        return function(*arguments)
    if isinstance(error, getattr(sys.modules.get("distributed"), "KilledWorker", ())):
        raise PolyarmError(
            "One task's worker died each time that Dask tried it, most likely for want of memory. "
            "See the workers' logs, and give each more memory or fewer threads."
        ) from error
    return future.result()


@contextlib.contextmanager
def scheduler(address: str | None) -> Iterator[Any]:
    """A client of the Dask scheduler at this address, or None if there is no address."""
    if address is None:
        yield None
        return
    distributed = optional("distributed", "dask")
    _check_address(distributed, address)
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {shown(address)}: {error}") from None
    with client:
        if not client.nthreads():
            print(f"polyarm: the scheduler at {address} has no workers yet. Waiting for one.", file=sys.stderr)
        try:
            yield client
        except ModuleNotFoundError as error:
            if str(error.name).partition(".")[0] != "polyarm":
                raise
            raise InputError(
                f"A worker of {address} cannot import {error.name}. Install this version of polyarm on each."
            ) from None


def _check_address(distributed: Any, address: str) -> None:
    """A client that fails on these never finishes closing, and holds up the program's exit."""
    try:
        _, port = distributed.comm.get_address_host_port(address)
    except ValueError:
        port = 0
    if not 0 < port < 2**16:
        raise InputError(f"The scheduler is {shown(address)}. Expected an address such as tcp://10.0.0.1:8786.")
    encrypted = address.startswith(("tls:", "wss:"))
    if encrypted and distributed.Security().get_connection_args("client")["ssl_context"] is None:
        raise InputError(
            f"{shown(address)} needs certificates. Name them under distributed.comm.tls in Dask's settings."
        )
