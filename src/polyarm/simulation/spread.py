"""Spreads a simulation's blocks over threads or an executor, and adds up what comes back."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

import numpy as np

from polyarm.core.executors import ordered_results
from polyarm.rules.base.rule import Policy
from polyarm.simulation.job import Job, Outcome
from polyarm.simulation.plan import Plan


class _Sum:
    """One policy's outcome. Its blocks are added in their own order, whatever order they end in."""

    def __init__(self) -> None:
        self._totals: list[Any] = []
        self._curve: Any = 0.0
        self._records: list[Any] = []
        self._early: dict[int, Outcome] = {}

    def add(self, number: int, outcome: Outcome) -> None:
        self._early[number] = outcome
        while due := self._early.pop(len(self._totals), None):
            self._totals.append(due.totals)
            self._curve += due.curve
            self._records += due.records

    def outcome(self) -> Outcome:
        return Outcome(np.concatenate(self._totals), self._curve, self._records)


def spread(
    policies: Sequence[Policy], plan: Plan, threads: int, executor: Any, show: Callable[[float], None]
) -> list[Outcome]:
    """Each policy's outcome. `show` is told the share that is done."""
    sums = [_Sum() for _ in policies]
    # Every job is made first, so that a refusal comes at once. On threads, its memory goes with its last task.
    jobs = zip((Job(policy, plan) for policy in policies), sums, strict=True)
    tasks = deque((job, number, total) for job, total in jobs for number in range(len(job.blocks)))
    if executor is None:
        _run_on_threads(tasks, threads, len(policies) * plan.runs, show)
    else:
        outcomes = ordered_results(executor, Job.run, ((job, job.blocks[number]) for job, number, _ in tasks))
        for done, ((_, number, total), outcome) in enumerate(zip(tasks, outcomes, strict=True), 1):
            total.add(number, outcome)
            show(done / len(tasks))
    return [total.outcome() for total in sums]


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _run_on_threads(
    tasks: deque[tuple[Job, int, _Sum]], threads: int, all_runs: int, show: Callable[[float], None]
) -> None:
    """The calling thread is one of them, so a small simulation starts no other."""
    lock, stopping, runs_done = threading.Lock(), False, 0.0

    def report(runs: float) -> None:
        nonlocal runs_done
        if stopping:
            raise CancelledError
        with lock:
            runs_done += runs
            show(runs_done / all_runs)

    def take() -> tuple[Job, int, _Sum] | None:
        with lock:
            return tasks.popleft() if tasks else None

    def work() -> None:
        nonlocal stopping
        try:
            for job, number, total in iter(take, None):
                outcome = job.run(job.blocks[number], report)
                with lock:
                    total.add(number, outcome)
        except CancelledError:
            pass  # Another thread has the reason.
        except BaseException:
            stopping = True
            raise

    with ThreadPoolExecutor(threads, "polyarm") as pool:
        try:
            others = [pool.submit(work) for _ in range(min(threads, len(tasks)) - 1)]
            work()
            for other in others:
                other.result()
        finally:
            stopping = True
