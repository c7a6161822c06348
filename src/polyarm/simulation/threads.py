"""Spreads a simulation's blocks over threads, and adds up what comes back."""

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait

import numpy as np

from polyarm.rules.rule import Policy
from polyarm.simulation.job import Outcome, Plan, Worker


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(policies: Sequence[Policy], plan: Plan, threads: int, show: Callable[[float], None]) -> list[Outcome]:
    # Starting every policy first brings out a refusal before any time is spent.
    idle = [queue.SimpleQueue[Worker]() for _ in policies]
    blocks = []
    for policy, spare in zip(policies, idle, strict=True):
        worker = Worker(policy, plan)
        blocks.append(worker.blocks())
        spare.put(worker)
    stopping, lock, steps_done = threading.Event(), threading.Lock(), 0

    def report(steps: int) -> None:
        nonlocal steps_done
        if stopping.is_set():
            raise CancelledError
        with lock:
            steps_done += steps

    def run(index: int, block: range) -> Outcome:
        try:
            worker = idle[index].get_nowait()
        except queue.Empty:
            worker = Worker(policies[index], plan)
        outcome = worker.run(block, report)
        if worker.reusable:
            idle[index].put(worker)
        return outcome

    pool = ThreadPoolExecutor(threads, "polyarm")
    try:
        futures = [deque(pool.submit(run, index, block) for block in each) for index, each in enumerate(blocks)]
        total = len(policies) * plan.runs * plan.steps
        return [_gather(each, lambda: show(steps_done / total)) for each in futures]
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)


def _gather(futures: deque[Future[Outcome]], tick: Callable[[], None]) -> Outcome:
    totals, curve = [], np.zeros(())
    while futures:
        if wait([futures[0]], timeout=0.1).done:
            outcome = futures.popleft().result()
            totals.append(outcome.totals)
            curve = curve + outcome.curve
        tick()
    return Outcome(np.concatenate(totals), curve)
