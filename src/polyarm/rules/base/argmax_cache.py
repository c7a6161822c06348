"""Keeps track of the highest estimates as they change one at a time, so that most choices need no search."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.maths import greater, lesser
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import largest
from polyarm.core.state import State
from polyarm.models.model import Beliefs

_STRETCH = 32


class ArgmaxCache(State):
    """The arms that tie for the top, in increasing order: just as a search would list them, so nothing is saved."""

    def __init__(self, arms: int) -> None:
        self._arms = np.zeros(arms, np.int64)
        # The count is 0 while the leaders are not known, and `_sole` is -1 unless it is 1.
        self._count, self._sole = 0, -1
        # No other arm's mean is above `_rest`.
        self._top = self._rest = 0.0

    def sole(self) -> int:
        return self._sole

    def known(self) -> bool:
        return self._count > 0

    def pick(self, rng: Random) -> int:
        return self._sole if self._count == 1 else int(self._arms[rng.below(self._count)])

    def search(self, scores: Floats) -> None:
        top, rest, count = largest(scores, scores.size), -math.inf, 0
        for start in range(0, scores.size, _STRETCH):
            end = min(start + _STRETCH, scores.size)
            most = largest(scores[start:end], end - start)
            if most < top:
                rest = greater(rest, most)
                continue
            for arm in range(start, end):
                self._arms[count] = arm
                count += scores[arm] == top
                rest = greater(rest, scores[arm] if scores[arm] < top else -math.inf)
        self._top, self._rest = top, rest
        self._keep(count)

    def _keep(self, count: int) -> None:
        self._count, self._sole = count, self._arms[0] if count == 1 else -1

    def revise(self, arm: int, beliefs: Beliefs) -> None:
        if self._sole >= 0:
            ceiling = -math.inf if arm == self._sole else math.inf  # A branch here is hard to predict.
            rest = greater(self._rest, lesser(beliefs.mean(arm), ceiling))
            if beliefs.mean(self._sole) > rest:
                self._rest = rest
                return
        self._reorder(arm, beliefs)

    @outlined
    def _reorder(self, arm: int, beliefs: Beliefs) -> None:
        if self._count == 0 or arm == self._sole:
            self._keep(0)
            return
        score, self._top = beliefs.mean(arm), beliefs.mean(self._sole) if self._sole >= 0 else self._top
        arms, count = self._arms, self._count
        at = self._place(arm)
        listed = at < count and arms[at] == arm
        if score > self._top:
            self._top, self._rest, arms[0], count = score, self._top, arm, 1
        elif score < self._top:
            self._rest, count = greater(self._rest, score), count - listed
            for i in range(at, count if listed else 0):
                arms[i] = arms[i + 1]
        elif not listed:
            for i in range(count, at, -1):
                arms[i] = arms[i - 1]
            arms[at], count = arm, count + 1
        self._keep(count)

    def _place(self, arm: int) -> int:
        """How many leaders come before the arm."""
        low, high = 0, self._count
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if self._arms[middle] < arm else (low, middle)
        return low
