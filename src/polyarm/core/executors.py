"""Runs tasks on a Dask client, or on any `concurrent.futures` executor."""

import contextlib
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from typing import Any, TypeVar

from polyarm.core.errors import InputError, shown
from polyarm.core.extras import optional

ResultT = TypeVar("ResultT")


def ordered_results(
    executor: Any,
    function: Callable[..., ResultT],
    argument_tuples: Iterable[tuple[Any, ...]],
    tick: Callable[[], object] | None = None,
    ahead: int = 512,
) -> Iterator[ResultT]:
    """Each call's result, in order, with at most `ahead` calls under way. `tick` is called while waiting.

    Dask gives a dead worker's tasks to another. A process pool cannot, so what it leaves is done here.
    """
    pool = executor.get_executor(pure=False) if hasattr(executor, "get_executor") else executor
    if not hasattr(pool, "submit"):
        raise InputError(f"executor is {shown(executor)}, but must be a Dask client or a concurrent.futures executor.")
    waiting = iter(argument_tuples)
    under_way: deque[tuple[tuple[Any, ...], Future[ResultT]]] = deque()
    try:
        while True:
            for arguments in itertools.islice(waiting, ahead - len(under_way)):
                under_way.append((arguments, _submit(pool, function, arguments)))
            if not under_way:
                return
            if wait([under_way[0][1]], timeout=0.1).done:
                arguments, future = under_way.popleft()
                yield function(*arguments) if isinstance(future.exception(), BrokenExecutor) else future.result()
            if tick:
                tick()
    finally:
        for _, future in under_way:
            future.cancel()


def _submit(pool: Any, function: Callable[..., ResultT], arguments: tuple[Any, ...]) -> Future[ResultT]:
    try:
        future: Future[ResultT] = pool.submit(function, *arguments)
    except BrokenExecutor as error:
        future = Future()
        future.set_exception(error)
    return future


@contextlib.contextmanager
def scheduler(address: str | None) -> Iterator[Any]:
    """A client of the Dask scheduler at this address, or None if there is no address."""
    if address is None:
        yield None
        return
    distributed = optional("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {shown(address)}: {error}") from None
    with client:
        yield client
