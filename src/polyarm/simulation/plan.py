"""What all the policies in a simulation share."""

import bisect
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from polyarm.core.jit.memory import within_memory
from polyarm.environments.environment import Environment, World

MOST_BINS = 10_000
# Work is steps times arms times features. Less than this is not worth a second thread.
_SMALL_WORK = 50_000
# Small blocks share out evenly, but each returns a whole curve, and only the runs within one are interleaved.
_LEAST_BLOCK_WORK, _MOST_BLOCK_WORK, _BLOCK_RUNS, _MOST_BLOCKS = 1_000_000, 50_000_000, 128, 256


@dataclass(frozen=True)
class Plan:
    environment: Environment
    steps: int
    runs: int
    scored: int
    delay: int
    seed: np.uint64
    recorded: Sequence[int]

    @functools.cached_property
    def bin_sizes(self) -> tuple[int, int]:
        """For the curves, and for a coarser copy of them that a noisy plot can use."""
        return math.ceil(self.steps / MOST_BINS), max(math.ceil(self.steps / 50), 40)

    def bins(self, coarse: bool) -> int:
        return math.ceil(self.steps / self.bin_sizes[coarse])

    @functools.cached_property
    def world(self) -> World:
        with within_memory():
            return self.environment.started()

    @functools.cached_property
    def blocks(self) -> list[range]:
        """The cut depends on the plan alone, so that sums are taken in one order on any number of threads."""
        work = self.runs * self.steps * self.world.means.size * (1 + self.world.x.size)
        wanted = max(min(work // _LEAST_BLOCK_WORK, self.runs // _BLOCK_RUNS), work // _MOST_BLOCK_WORK, 8)
        count = 1 if work < _SMALL_WORK else min(wanted + wanted % 2, _MOST_BLOCKS, self.runs)
        return [range(self.runs * i // count, self.runs * (i + 1) // count) for i in range(count)]

    def recorded_in(self, block: range) -> Sequence[int]:
        start, stop = (bisect.bisect_left(self.recorded, run) for run in (block.start, block.stop))
        return self.recorded[start:stop]

    def __getstate__(self) -> dict[str, Any]:
        """A world is started anew where it is needed: a copy's read-only arrays would be writable."""
        return {name: value for name, value in vars(self).items() if name != "world"}
