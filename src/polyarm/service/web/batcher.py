"""Group commit for the event loop: while one commit is on its way to disk, requests gather for the next."""

import asyncio
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from weakref import WeakValueDictionary

from polyarm.service import clock, limits
from polyarm.service.commits.group_committer import take_batch
from polyarm.service.commits.jobs import Job
from polyarm.service.errors import UnavailableError
from polyarm.service.local import LocalBackend
from polyarm.service.storage.heads import checked_name, names_due
from polyarm.service.web.metrics import Metrics


class Batcher:
    def __init__(self, local: LocalBackend, metrics: Metrics) -> None:
        self.local, self._metrics = local, metrics
        local.settling_delay = clock.SECOND
        self._queue: deque[Job] = deque()
        self._waiting: dict[Job, asyncio.Future[None]] = {}
        self._draining: asyncio.Task[None] | None = None
        self._commit_seconds = 0.0
        self._commit_thread = ThreadPoolExecutor(1, "commit")
        self._preparers = ThreadPoolExecutor(16, "prepare")
        self._preparing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._undrawn: dict[str, dict[Job, None]] = {}

    async def run(self, job: Job) -> list[Any]:
        if job.name not in self.local.states:
            checked_name(job.name)
        if len(self._queue) + len(self._undrawn.get(job.name, ())) >= limits.QUEUED:
            raise UnavailableError("The server has too many requests waiting. Try again shortly.")
        for step in self.local.steps(job, self._draw_ahead, self._commit, self._prepare):
            await step(job)
        return job.answers()

    async def settle_quiet_experiments(self) -> None:
        """Traffic settles its own experiment as it goes. Without this, the first after a lull would find a backlog."""
        overdue = clock.now() - 3 * self.local.settling_delay
        names = await asyncio.to_thread(names_due, self.local.reader, overdue)
        for start in range(0, len(names), 16):
            # An experiment that fails here tells its own callers.
            await asyncio.gather(*(self.run(Job(name)) for name in names[start : start + 16]), return_exceptions=True)

    async def _commit(self, job: Job) -> None:
        self._queue.append(job)
        self._waiting[job] = committed = asyncio.get_running_loop().create_future()
        if self._draining is None:
            self._draining = asyncio.create_task(self._drain())
        await committed

    async def _prepare(self, job: Job) -> None:
        # All who wait for one experiment to compile take up one thread between them.
        async with self._preparing.setdefault(job.name, asyncio.Lock()):
            await asyncio.get_running_loop().run_in_executor(self._preparers, self.local.prepare, job)

    async def _draw_ahead(self, job: Job) -> None:
        """While a slow learner draws for some jobs, the next gather."""
        self._undrawn.setdefault(job.name, {})[job] = None
        async with self._preparing.setdefault(job.name, asyncio.Lock()):
            if job in self._undrawn.get(job.name, ()):
                jobs = self._undrawn.pop(job.name)
                await asyncio.get_running_loop().run_in_executor(self._preparers, self.local.draw_ahead, *jobs)

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._queue:
            await self._gather()
            jobs, started = take_batch(self._queue), time.perf_counter()
            await loop.run_in_executor(self._commit_thread, self.local.commit, jobs)
            self._commit_seconds = time.perf_counter() - started
            self._metrics.commits.observe(self._commit_seconds)
            for job in jobs:
                if not (committed := self._waiting.pop(job)).done():
                    committed.set_result(None)
        self._draining = None

    async def _gather(self) -> None:
        """Let requests that are already arriving join, for no longer than a commit of their own would take.

        A request needs a few turns of the loop to get from its socket to the queue.
        """
        deadline, idle_turns = time.perf_counter() + min(self._commit_seconds, 0.02), 0
        while idle_turns < 4 and time.perf_counter() < deadline:
            queued = len(self._queue)
            await asyncio.sleep(0)
            idle_turns = idle_turns + 1 if len(self._queue) == queued else 0

    async def close(self) -> None:
        if self._draining is not None:
            await self._draining
        self._commit_thread.shutdown()
        self._preparers.shutdown()
