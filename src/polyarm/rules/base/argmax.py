"""Two ways to find a `Scorer`'s best arm: by looking at every score, or by remembering the highest."""

import math
from typing import Any

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.intrinsics import greater, lesser
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import guess, largest, pick_among_ties, pick_largest, race, winner
from polyarm.core.state import State

# Scores are searched this many at a time, and a stretch with none of the highest is passed over.
_STRETCH = 32
# Among fewer, a scan is as quick as guessing at an untried arm.
_MANY_ARMS = 64


class ArgmaxScan(State):
    def __init__(self, arms: int) -> None:
        """It keeps nothing."""

    def best(self, scorer: Any, x: Floats, arms: Ints, rng: Random) -> int:
        scorer._get_ready(x, arms)
        if arms.size == scorer._work.size:
            if arms.size >= _MANY_ARMS and scorer.steps < arms.size:
                untried = _guess_untried(scorer, arms.size, rng)
                if untried >= 0:
                    return untried
            first = last = -math.inf
            for arm in range(arms.size):
                first, last = race(first, last, scorer.score(arm), arm)
            if winner(first, last) >= 0:
                return winner(first, last)
        return _pick(scorer, arms, rng)

    def revise(self, scorer: Any, arm: int) -> None:
        """There is nothing to keep up to date."""


@outlined
def _guess_untried(scorer: Any, arms: int, rng: Random) -> int:
    return guess(_score, scorer, arms, math.inf, rng)


def _score(scorer: Any, arm: int) -> float:
    return float(scorer.score(arm))


@outlined
def _pick(scorer: Any, arms: Ints, rng: Random) -> int:
    scorer._score_each(arms, scorer._work)
    return int(arms[pick_among_ties(scorer._work, arms.size, rng)])


class ArgmaxCache(State):
    """Follows the highest scores as they change one at a time, so that most choices need no search.

    It lists the arms that tie for the top in increasing order, just as a search would, so nothing has to be saved.
    """

    def __init__(self, arms: int) -> None:
        self._arms = np.zeros(arms, np.int64)
        # The count is 0 while the leaders are not known, and `_sole` is -1 unless it is 1.
        self._count, self._sole = 0, -1
        # No other arm's score is above `_rest`.
        self._top = self._rest = 0.0

    def best(self, scorer: Any, x: Floats, arms: Ints, rng: Random) -> int:
        if self._sole >= 0 and arms.size == scorer._work.size:
            return self._sole
        return self._best_of_several(scorer, x, arms, rng)

    @outlined
    def _best_of_several(self, scorer: Any, x: Floats, arms: Ints, rng: Random) -> int:
        if arms.size < scorer._work.size or self._count == 0:
            scorer.scores(x, arms, scorer._work)
            if arms.size < scorer._work.size:
                return int(arms[pick_largest(scorer._work, arms.size, rng)])
            self._search(scorer._work)
        return self._sole if self._count == 1 else int(self._arms[rng.below(self._count)])

    def _search(self, scores: Floats) -> None:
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

    def arms_changed(self) -> None:
        self._keep(0)

    def _keep(self, count: int) -> None:
        self._count, self._sole = count, self._arms[0] if count == 1 else -1

    def revise(self, scorer: Any, arm: int) -> None:
        if self._sole >= 0:
            ceiling = -math.inf if arm == self._sole else math.inf  # A branch here is hard to predict.
            rest = greater(self._rest, lesser(scorer.score(arm), ceiling))
            if scorer.score(self._sole) > rest:
                self._rest = rest
                return
        self._reorder(scorer, arm)

    @outlined
    def _reorder(self, scorer: Any, arm: int) -> None:
        if self._count == 0 or arm == self._sole:
            self._keep(0)
            return
        score, self._top = scorer.score(arm), scorer.score(self._sole) if self._sole >= 0 else self._top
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
