"""One policy's share of a simulation, cut into blocks of runs that any thread or machine can take."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError
from polyarm.core.jit.layout import layout_of
from polyarm.core.jit.memory import Memory, size_of
from polyarm.environments.environment import check_means
from polyarm.rules.base.rule import Policy
from polyarm.simulation.loop import Loop
from polyarm.simulation.new_run import new_run
from polyarm.simulation.plan import Plan
from polyarm.simulation.run_totals import MOST_LANES

# How long compiled code runs before it reports progress and looks for Ctrl-C.
_CHUNK_SECONDS = 0.05
# Runs are interleaved while they fit in the processor's second-level cache together.
_LANES_BYTES = 520_000
_TABLE = np.zeros((1, 1))


class Outcome(NamedTuple):
    """`totals` has a row for each run, and `curve` one for each bin of steps. See `run_totals` for the columns.

    `records` has a table for each recorded run, with a row for each step. See `recorder` for its columns.
    """

    totals: Floats
    curve: Floats
    records: list[Floats]


class Job:
    """Refuses a policy that cannot face the plan's world. Any number of threads may then `run` its blocks."""

    def __init__(self, policy: Policy, plan: Plan) -> None:
        self.policy, self.plan = policy, plan
        run = new_run(policy, plan)
        layout = layout_of(run)
        # Starting a run afresh would not reset a Python object, so a state that holds one serves once.
        self._first_run = run if layout.compilable else None
        self.blocks = plan.blocks if layout.compilable else [range(i, i + 1) for i in range(plan.runs)]
        size = size_of(run, layout)
        runs = max(map(len, self.blocks))
        self._lanes = math.ceil(runs / math.ceil(runs / min(max(_LANES_BYTES // size, 1), MOST_LANES)))
        self._budget = 1 + 4_000_000 // (size * self._lanes) if layout.compilable else 1
        self._idle: list[Memory[Loop]] = []

    def _memory(self) -> Memory[Loop]:
        """One that no other thread is using."""
        try:
            return self._idle.pop()
        except IndexError:
            run = self._first_run or new_run(self.policy, self.plan)
            if run is not self._first_run:
                run.world = self.plan.environment.started()
            return Memory(Loop(run, self._lanes, self.plan, self.policy.reward_range, self.blocks))

    def run(self, block: range, report: Callable[[float], None] = lambda runs: None) -> Outcome:
        """`report` is told how many runs' worth of work has just been done, and may raise to stop."""
        memory = self._memory()
        advance = memory.method("advance", 0, 0, _TABLE, _TABLE, 0, long=True)
        totals, curve = np.zeros((len(block), 4)), np.zeros((self.plan.bins(False) + self.plan.bins(True), 6))
        kept = _choose_runs(memory.state, self.plan.recorded_in(block), block) if self.plan.recorded else None
        done, turns = 0, math.ceil(len(block) / self._lanes) * self.plan.steps
        while done < turns:
            before, budget, started = done, self._budget, time.perf_counter()
            done = advance(done, budget, totals, curve, block.start)
            if done < 0:
                raise self._refusal(memory.state)
            pace = (done - before) / max(time.perf_counter() - started, 1e-9)
            self._budget = max(1, min(int(pace * _CHUNK_SECONDS), 100 * budget))
            report((done - before) / turns * len(block))
        if not memory.layout.built_in:
            check_means(memory.state.runs[0].world)
        records = [] if kept is None else list(kept.copy())
        if self._first_run:
            self._idle.append(memory)
        return Outcome(totals, curve, records)

    def _refusal(self, loop: Loop) -> InputError:
        return InputError(
            f"{self.plan.environment!r} paid {loop.bad_reward:g}, but {self.policy!r} takes rewards from "
            f"{loop.lowest:g} to {loop.highest:g}. Auto() and the Normal() model take any finite reward."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """An executor's worker starts its own states."""
        return Job, (self.policy, self.plan)


def _choose_runs(loop: Any, runs: Sequence[int], block: range) -> Floats:
    """Have the loop record these runs of the block. Returns the memory that it will write their steps to."""
    loop.recorder.places[:] = -1
    loop.recorder.places[np.array(runs, int) - block.start] = np.arange(len(runs))
    return np.asarray(loop.recorder.steps[: len(runs)])
