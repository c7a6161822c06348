"""One policy's share of a simulation, cut into blocks of runs that any thread or machine can take."""

import functools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError
from polyarm.core.layout import layout_of
from polyarm.core.memory import Memory, size_of, within_memory
from polyarm.core.problem import MOST_CONTEXTS, Problem
from polyarm.environments.environment import Environment, World
from polyarm.rules.rule import Policy
from polyarm.simulation.loop import BAD_ARM, FINE, Loop, Run, WeightedRun

MOST_BINS = 10_000
# How long compiled code runs before it reports progress and looks for Ctrl-C.
_CHUNK_SECONDS = 0.05
# Runs are interleaved while they fit in the processor's nearest cache together.
_MOST_LANES, _CACHE_BYTES = 8, 32_000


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
    def bin_sizes(self) -> tuple[int, int]:
        """For the curves, and for a coarser copy of them that a noisy plot can use."""
        return math.ceil(self.steps / MOST_BINS), max(math.ceil(self.steps / 50), 40)

    def bins(self, coarse: bool) -> int:
        return math.ceil(self.steps / self.bin_sizes[coarse])

    @functools.cached_property
    def world(self) -> World:
        with within_memory():
            return self.environment.started()

    def first_run(self, policy: Policy) -> Run:
        world = self.world
        contexts = int(min(self.environment.contexts, self.steps)) if world.x.size else 1
        if policy.keyed and contexts > MOST_CONTEXTS:
            raise InputError(f"{policy!r} could meet {contexts:,} contexts here; the limit is {MOST_CONTEXTS:,}.")
        names = self.environment.names or tuple(range(world.means.size))
        delay = min(self.delay, self.steps) if self.delay > 1 else 0
        with within_memory():
            learner = policy.start(Problem(names, world.x.size, contexts))
            return (WeightedRun if learner.weighted else Run)(learner, world, delay, policy.reward_range)

    def blocks(self, policy: Policy) -> list[range]:
        """The cut depends on the job alone, so that sums are taken in one order on any number of threads."""
        work = self.runs * self.steps * self.world.means.size * (1 + self.world.x.size)
        count = min(self.runs, max(4, min(work // 4_000_000, 256)))
        count += count % 2 if count < self.runs else 0
        if not layout_of(self.first_run(policy)).compilable:
            count = self.runs
        return [range(self.runs * i // count, self.runs * (i + 1) // count) for i in range(count)]

    def __getstate__(self) -> dict[str, Any]:
        """A world is started anew where it is needed: a copy's read-only arrays would be writable."""
        return {name: value for name, value in vars(self).items() if name != "world"}


class Worker:
    """Runs blocks of one policy, on one thread."""

    def __init__(self, policy: Policy, plan: Plan) -> None:
        self.policy, self.plan = policy, plan
        run = plan.first_run(policy)
        # Starting a run afresh would not reset a Python object, so a state that holds one serves once.
        self.reusable = layout_of(run).compilable
        if not self.reusable:
            run.world = plan.environment.started()
        self.lanes = max(1, min(_CACHE_BYTES // size_of(run), _MOST_LANES)) if self.reusable else 1
        self.memory = Memory(Loop(run, self.lanes, plan.steps, plan.bin_sizes, plan.steps - plan.scored, plan.seed))
        table = np.zeros((1, 1))
        self.advance = self.memory.method("advance", 0, 0, table, table, 0, long=True)
        self.budget = 1 + 1_000_000 // size_of(run) if self.reusable else 1

    def run(self, block: range, report: Callable[[float], None] = lambda runs: None) -> Outcome:
        """`report` is told how many runs' worth of work has just been done, and may raise to stop."""
        totals, curve = np.zeros((len(block), 3)), np.zeros((self.plan.bins(False) + self.plan.bins(True), 6))
        done, turns = 0, math.ceil(len(block) / self.lanes) * self.plan.steps
        while done < turns:
            before, started = done, time.perf_counter()
            done = self.advance(done, self.budget, totals, curve, block.start)
            pace = (done - before) / max(time.perf_counter() - started, 1e-9)
            self.budget = max(1, min(int(pace * _CHUNK_SECONDS), 100 * self.budget))
            if self.memory.state.fault != FINE:
                raise self._fault()
            report((done - before) / turns * len(block))
        return Outcome(totals, curve)

    def _fault(self) -> InputError:
        loop = self.memory.state
        run = loop.runs[loop.faulty]
        if loop.fault == BAD_ARM:
            return InputError(f"{self.policy!r} chose arm {run.arm}, but there are {loop.arms.size}.")
        return InputError(
            f"{self.plan.environment!r} paid {run.latest:g}, but {self.policy!r} takes rewards from "
            f"{run.lowest:g} to {run.highest:g}. Auto() and the Normal() model take any finite reward."
        )


def run_block(policy: Policy, plan: Plan, block: range) -> Outcome:
    """The task that an executor is given."""
    return Worker(policy, plan).run(block)
