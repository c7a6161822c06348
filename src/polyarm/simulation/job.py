"""One policy's share of a simulation, cut into blocks of runs that any thread or machine can take."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError
from polyarm.core.memory import Memory
from polyarm.core.problem import MOST_CONTEXTS, Problem
from polyarm.environments.environment import Environment
from polyarm.rules.rule import Policy
from polyarm.simulation.loop import BAD_ARM, FINE, Loop, WeightedLoop

MOST_BINS = 10_000
# How long compiled code runs before it reports progress and looks for Ctrl-C.
_CHUNK_SECONDS = 0.05


class Outcome(NamedTuple):
    """`totals` has a row for each run, and `curve` one for each bin of steps. See `loop` for the columns."""

    totals: Floats
    curve: Floats


@dataclass(frozen=True)
class Plan:
    """What all the policies in a simulation share."""

    environment: Environment
    steps: int
    runs: int
    scored: int
    delay: int
    seed: np.uint64

    @property
    def bin_size(self) -> int:
        return math.ceil(self.steps / MOST_BINS)

    @property
    def bins(self) -> int:
        return math.ceil(self.steps / self.bin_size)


class Worker:
    """Runs blocks of one policy, on one thread."""

    def __init__(self, policy: Policy, plan: Plan) -> None:
        self.policy, self.plan = policy, plan
        world = plan.environment.start()
        contexts = int(min(plan.environment.contexts, plan.steps)) if world.x.size else 1
        if policy.keyed and contexts > MOST_CONTEXTS:
            raise InputError(f"{policy!r} could meet {contexts:,} contexts here; the limit is {MOST_CONTEXTS:,}.")
        names = plan.environment.names or tuple(range(world.means.size))
        learner = policy.start(Problem(names, world.x.size, contexts))
        delay = min(plan.delay, plan.steps) if plan.delay > 1 else 0
        loop = WeightedLoop if learner.weighted else Loop
        self.memory = Memory(
            loop(
                learner,
                world,
                plan.steps,
                plan.bin_size,
                plan.steps - plan.scored,
                delay,
                policy.reward_range,
                plan.seed,
            )
        )
        self.live = self.memory.bytes.view(np.uint64)
        self.fresh = self.live.copy()
        table = np.zeros((1, 1))
        self.advance = self.memory.method("advance", self.live, self.fresh, 0, 0, table, table, 0, long=True)
        self.budget = 2000 if self.reusable else 10

    @property
    def reusable(self) -> bool:
        """Restoring the memory between runs would not restore a Python object."""
        return self.memory.layout.compilable

    def blocks(self) -> list[range]:
        """The cut depends on the job alone, so that sums are taken in one order on any number of threads."""
        plan, world = self.plan, self.memory.state.world
        work = plan.runs * plan.steps * world.means.size * (1 + world.x.size)
        count = min(plan.runs, max(8, min(work // 4_000_000, 256))) if self.reusable else plan.runs
        return [range(plan.runs * i // count, plan.runs * (i + 1) // count) for i in range(count)]

    def run(self, block: range, report: Callable[[int], None] = lambda steps: None) -> Outcome:
        """`report` is told of the steps done as they pass, and may raise to stop."""
        totals, curve = np.zeros((len(block), 3)), np.zeros((self.plan.bins, 6))
        done = 0
        while done < len(block) * self.plan.steps:
            before, started = done, time.perf_counter()
            done = self.advance(self.live, self.fresh, done, self.budget, totals, curve, block.start)
            pace = (done - before) / max(time.perf_counter() - started, 1e-9)
            self.budget = max(1, min(int(pace * _CHUNK_SECONDS), 100 * self.budget))
            self._check()
            report(done - before)
        return Outcome(totals, curve)

    def _check(self) -> None:
        loop = self.memory.state
        if loop.fault == BAD_ARM:
            raise InputError(f"{self.policy!r} chose arm {loop.culprit:.0f}, but there are {loop.arms.size}.")
        if loop.fault != FINE:
            raise InputError(
                f"{self.plan.environment!r} paid {loop.culprit:g}, but {self.policy!r} takes rewards from "
                f"{loop.lowest:g} to {loop.highest:g}. Auto() and the Normal() model take any finite reward."
            )


def run_block(policy: Policy, plan: Plan, block: range) -> Outcome:
    """The task that an executor is given."""
    return Worker(policy, plan).run(block)
