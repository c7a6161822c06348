"""Spreads a simulation's blocks over threads or an executor, and adds up what comes back."""

import contextlib
import itertools
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

import numpy as np

from polyarm.core.executors import ordered_results
from polyarm.rules.rule import Policy
from polyarm.simulation.job import Outcome, Plan, Worker, run_block


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_on_threads(
    policies: Sequence[Policy], plan: Plan, threads: int, show: Callable[[float], None]
) -> list[Outcome]:
    blocks = [plan.blocks(policy) for policy in policies]
    stopping, lock, mine, runs_done = threading.Event(), threading.Lock(), threading.local(), 0.0

    def report(runs: float) -> None:
        nonlocal runs_done
        if stopping.is_set():
            raise CancelledError
        with lock:
            runs_done += runs

    def run(policy: Policy, block: range) -> Outcome:
        worker = getattr(mine, "worker", None)
        if worker is None or worker.policy is not policy or not worker.reusable:
            worker = mine.worker = Worker(policy, plan)
        return worker.run(block, report)

    tasks = ((policy, block) for policy, each in zip(policies, blocks, strict=True) for block in each)
    with ThreadPoolExecutor(threads, "polyarm") as pool, contextlib.ExitStack() as on_exit:
        on_exit.callback(stopping.set)
        total = len(policies) * plan.runs
        outcomes = ordered_results(pool, run, tasks, lambda: show(runs_done / total), ahead=4 * threads)
        return [_added(itertools.islice(outcomes, len(each))) for each in blocks]


def run_on_executor(
    policies: Sequence[Policy], plan: Plan, executor: Any, show: Callable[[float], None]
) -> list[Outcome]:
    blocks = [plan.blocks(policy) for policy in policies]
    tasks = [(policy, plan, block) for policy, each in zip(policies, blocks, strict=True) for block in each]

    def outcomes() -> Iterable[Outcome]:
        for done, outcome in enumerate(ordered_results(executor, run_block, tasks), 1):
            show(done / len(tasks))
            yield outcome

    results = outcomes()
    return [_added(itertools.islice(results, len(each))) for each in blocks]


def _added(outcomes: Iterable[Outcome]) -> Outcome:
    totals, curve = [], np.zeros(())
    for outcome in outcomes:
        totals.append(outcome.totals)
        curve = curve + outcome.curve
    return Outcome(np.concatenate(totals), curve)
