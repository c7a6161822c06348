"""Keeps each step of the runs that were asked for."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from polyarm.core.errors import InputError, shown
from polyarm.core.numerics.vectors import copy
from polyarm.core.spec import count
from polyarm.core.state import State
from polyarm.simulation.plan import Plan
from polyarm.simulation.run import Run

# A table of this many takes about half a gigabyte.
MOST_CELLS = 50_000_000
# The columns of a step. The context takes all from the last on.
ARM, REWARD, REGRET, CONTEXT = range(4)


def recorded_runs(record: bool | Iterable[int], runs: int) -> Sequence[int]:
    """The numbers of the runs that `simulate`'s argument names, in order."""
    if isinstance(record, bool | np.bool_):
        return range(runs if record else 0)
    if isinstance(record, str) or not isinstance(record, Iterable):
        raise InputError(f"record is {shown(record)}, but must be True, False or a list of runs, such as [0, 1].")
    if isinstance(record, range) and record and record.step > 0 and record[0] >= 0 and record[-1] < runs:
        return record
    numbers = sorted(count("A run in record", each, 0, runs - 1) for each in itertools.islice(record, runs + 1))
    if len(set(numbers)) < len(numbers):
        raise InputError("record names a run twice. Name each once.")
    return numbers


def check_size(plan: Plan, policies: int) -> None:
    rows = policies * len(plan.recorded) * plan.steps
    columns = len(("policy", "run", "step")) + CONTEXT + plan.world.x.size
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"record would keep {rows:,} rows of {columns:,} columns, but the limit is {MOST_CELLS:,} cells. "
            "Name fewer runs, as with record=[0], or use fewer steps or policies."
        )


class Recorder(State):
    """Lies beside the runs, so that their size, and with it the order in which they are summed, stays the same."""

    def __init__(self, plan: Plan, blocks: list[range]) -> None:
        most = max(len(plan.recorded_in(block)) for block in blocks)
        self.steps = np.zeros((most, plan.steps, CONTEXT + plan.world.x.size))
        # For each run of the block, its place in `steps`, or -1.
        self.places = np.full(max(map(len, blocks)), -1)
        self.first = 0

    def begin(self, row: int) -> None:
        """The first lane takes this run of the block."""
        self.first = row

    def enter(self, lane: int, step: int, run: Run, reward: float, regret: float) -> None:
        place = self.places[self.first + lane]
        if place >= 0:
            cells = self.steps[place, step - 1]
            cells[ARM], cells[REWARD], cells[REGRET] = run.world.arm_at(run.arm), reward, regret
            copy(run.world.x, cells[CONTEXT:])


class NoRecorder(State):
    """Compiles to nothing."""

    def begin(self, row: int) -> None:
        pass

    def enter(self, lane: int, step: int, run: Run, reward: float, regret: float) -> None:
        pass
