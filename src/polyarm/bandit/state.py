"""The compiled state of a `Bandit`. It trusts its arguments."""

from math import inf, isnan

import numpy as np
from numpy.typing import NDArray

from polyarm.bandit.arms.statistics import ArmStatistics
from polyarm.bandit.slates.position_bias import PositionBias
from polyarm.bandit.slates.ranking import Slate
from polyarm.bandit.slates.sampler import SlateSampler
from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.memory import Examples
from polyarm.core.jit.resizing import resize
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import mix_even, pick, prefetch_all
from polyarm.core.problem import Problem
from polyarm.core.state import State
from polyarm.models.model import FORESEEN
from polyarm.models.probability_of_best import ProbabilityOfBest
from polyarm.rules.base.learner import NO_KEYS, Learner

Mask = NDArray[np.bool_]
# In place of an edition: the caller holds the lock; no call without the lock is let in.
LOCKED, CLOSED = -1, -2
# In place of a count of eligible arms.
EVERY_ARM = 0

_TABLE, _NUMBERS, _ARMS = np.zeros((1, 1)), np.zeros(1), np.zeros(1, np.int64)
# The methods that `Bandit` calls, with examples of their arguments. Other threads run during the long ones.
SHORT_CALLS: Examples = {
    "choose": (0, 0),
    "draw": (0, 0.0),
    "rank": (0, _ARMS),
    "update": (0, 0, 0.0, 0.0),
    "draw_slate": (0, 0.0, False, _ARMS[None], _TABLE),
    "update_at": (0, 0.0, 0.0, 0),
    "crowded": (),
    "posteriors": (_NUMBERS, _ARMS, _TABLE),
    "records": (_NUMBERS, _ARMS, _TABLE),
    "resize": (0, 0),
}
LONG_CALLS: Examples = {
    "choose_many": (_TABLE, _ARMS),
    "decide_many": (_TABLE, _ARMS, _NUMBERS),
    "update_many": (_TABLE, _ARMS, _NUMBERS, _NUMBERS),
    "probabilities": (_TABLE, _TABLE.astype(bool), _TABLE),
    "values": (_TABLE, _TABLE),
}


class BanditState(State):
    """A single call finds its context in `_x`, and its `size` eligible arms in `_some`.

    Taking a lock costs more than a choice. A short compiled call holds the GIL, so it needs none as long as no
    longer job is under way, and the caller's arm numbers are current. So a call without the lock brings the
    edition of the arms that it read, and is turned away unless that is the one that the state is `_open_to`.
    """

    axes = {"_all": "arms"}

    def __init__(self, learner: Learner, problem: Problem, reward_range: tuple[float, float] = (-inf, inf)) -> None:
        self.learner = learner
        self.rng = Random()
        self.statistics = ArmStatistics(problem.arms)
        self.in_order = False
        self._open_to = CLOSED
        self._choices = self._rewards = 0
        # From this count of choices on, a reward sends `Bandit` to check for missing failures.
        self._next_check = 1
        self._x = np.zeros(problem.features)
        self._all = np.arange(problem.arms)
        self._some = np.zeros(problem.arms, np.int64)
        self._requests = problem.room is not None
        self._out = np.zeros(problem.arms)
        self._slate = Slate(problem.arms)
        self._best = ProbabilityOfBest(problem.arms)
        self.positions, self._sampler = PositionBias(), SlateSampler(problem.arms)
        # For questions, which must not change the draws to come.
        self._asking = Random()
        self._lowest, self._highest = map(float, reward_range)

    def resize(self, arms: int, removed: int) -> None:
        self._open_to = CLOSED
        resize(self, arms, removed, self._some.size - 1)
        for arm in removed, arms - 1:  # The numbers themselves stay in order.
            if 0 <= arm < arms:
                self._all[arm] = arm

    def _eligible(self, size: int) -> tuple[Ints]:
        """A request's arms are the first places. Compiled code may return an array only within a tuple."""
        return (self._all[:size] if size == self._all.size or self._requests else self._some[:size],)

    def _play(self, x: Floats, arms: Ints) -> int:
        arm = self.learner.choose(x, arms, self.rng)
        if not 0 <= arm < self._all.size:
            raise IndexError("The policy chose an arm that does not exist.")
        self._count(x, arm)
        return arm

    def _count(self, x: Floats, arm: int) -> None:
        if not self.in_order:
            self.learner.review(x)
        self.learner.chosen(x, arm)
        self._choices += 1

    def choose(self, edition: int, size: int) -> int:
        """The arm, or -1 if the call is turned away."""
        if edition != LOCKED and edition != self._open_to:
            return -1
        return self._play(self._x, self._all if size == EVERY_ARM else self._eligible(size)[0])

    def choose_many(self, contexts: Floats, out: Ints) -> None:
        for row in range(out.size):
            self._look_ahead(contexts, row)
            out[row] = self._play(contexts[row], self._all)

    def decide_many(self, contexts: Floats, out: Ints, propensities: Floats) -> None:
        """Apart from `choose_many`, so that neither has to compile the other's way of drawing."""
        for row in range(out.size):
            self._look_ahead(contexts, row)
            out[row], propensities[row] = self._draw(contexts[row], self._all, 0.0)

    def _look_ahead(self, contexts: Floats, row: int) -> None:
        """The last few rows are not worth it. So nothing foreseen outlasts the batch."""
        left = contexts.shape[0] - row
        prefetch_all(contexts[row + min(FORESEEN, left - 1)])
        if row % FORESEEN == 0 or left == 1:
            self.learner.foresee(contexts[row : row + (min(left, FORESEEN) if left >= 8 else 0)])

    def rank(self, size: int, out: Ints) -> None:
        """Each place is a choice among the arms that are left: by the learner's keys, if it has them."""
        left, eligible = self._some, self._eligible(size)[0]
        explore = self.learner.slate_keys(self._x, eligible, self._out[:size], self.rng)
        if explore != NO_KEYS:
            self._slate.fill(eligible, self._out, explore, out, self.rng)
            for arm in out:
                self._count(self._x, arm)
            return
        for i in range(size):
            left[i] = eligible[i]
        for place in range(out.size):
            out[place] = self._play(self._x, left[: size - place])
            for i in range(size - place - 1):
                left[i] = left[i + 1] if left[i] >= out[place] else left[i]

    def draw(self, size: int, explore: float) -> tuple[int, float, float]:
        arm, propensity = self._draw(self._x, self._eligible(size)[0], explore)
        least = 1.0
        for i in range(size):
            least = min(least, self._out[i])
        return arm, propensity, least

    def draw_slate(self, size: int, explore: float, played: bool, slates: NDArray[np.int64], found: Floats) -> None:
        """See `SlateSampler.draw`. The first column of `slates` is left with the arms."""
        arms = self._eligible(size)[0]
        rng = self.rng if played else self._asking
        self._sampler.draw(self.learner, self._x, arms, explore, slates, found, self._out, rng)
        for position in range(slates.shape[0] if played else 0):
            slates[position, 0] = arms[slates[position, 0]]
            self._count(self._x, slates[position, 0])

    def _draw(self, x: Floats, arms: Ints, explore: float) -> tuple[int, float]:
        """An arm and its propensity. The distribution that it was drawn from is left in `_out`."""
        chances = self._out
        self.learner.probabilities(x, arms, chances[: arms.size])
        mix_even(chances, arms.size, explore)
        position = pick(chances, arms.size, self.rng)
        self._count(x, arms[position])
        return arms[position], min(chances[position], 1.0)

    def _learn(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.learner.update(x, arm, reward, propensity)
        self.statistics.update(arm, reward, propensity)
        if self.statistics.weight_squares[arm] > 0.0:
            shift, efficiency = self.statistics.correction(arm)
            self.learner.correct(arm, shift, efficiency)
        if self.in_order:
            self.learner.review(x)
        self._rewards += 1

    def update(self, edition: int, arm: int, reward: float, propensity: float) -> bool:
        """False if a check is due, or the call is turned away. One without the lock has then learned nothing."""
        due = self._choices >= self._next_check
        if edition != LOCKED and (edition != self._open_to or due):
            return False
        self._learn(self._x, arm, reward, propensity)
        return not due

    def update_at(self, arm: int, reward: float, propensity: float, position: int) -> bool:
        """As `update`, for a reward at this position of a slate, counted from 0."""
        beliefs = self.learner.beliefs(self._x, self._all[arm : arm + 1])
        reward = self.positions.as_seen(beliefs.identity(arm), position, beliefs.mean(arm), reward)
        if isnan(reward):
            self.learner.unseen(self._x, arm)
            self._rewards += 1
        else:
            self._learn(self._x, arm, min(max(reward, self._lowest), self._highest), propensity)
        return self._choices < self._next_check

    def crowded(self) -> bool:
        return self.learner.crowded()

    def update_many(self, contexts: Floats, arms: Ints, rewards: Floats, propensities: Floats) -> None:
        for row in range(arms.size):
            prefetch_all(contexts[min(row + 8, arms.size - 1)])
            self._learn(contexts[row], arms[row], rewards[row], propensities[row])

    def probabilities(self, contexts: Floats, eligible: Mask, out: Floats) -> None:
        """`eligible` has a row for each context, or no rows if every arm is."""
        for row in range(out.shape[0]):
            if eligible.shape[0] == 0:
                self._look_ahead(contexts, row)
            size = self._gather(eligible[row]) if eligible.shape[0] else self._all.size
            arms = self._all if size == self._all.size else self._some[:size]
            self.learner.probabilities(contexts[row], arms, self._out[: arms.size])
            for i in range(arms.size):
                out[row, arms[i]] = self._out[i]

    def _gather(self, eligible: Mask) -> int:
        size = 0
        for arm in range(eligible.size):
            if eligible[arm]:
                self._some[size] = arm
                size += 1
        return size

    def values(self, contexts: Floats, out: Floats) -> None:
        for row in range(out.shape[0]):
            self._look_ahead(contexts, row)
            self.learner.values(contexts[row], self._all, out[row])

    def posteriors(self, x: Floats, arms: Ints, out: Floats) -> None:
        """Each arm's mean, spread, count and probability of being best, as the rows of `out`."""
        beliefs = self.learner.beliefs(x, arms)
        for i, arm in enumerate(arms):
            out[0, i], out[1, i], out[2, i] = beliefs.mean(arm), beliefs.spread(arm), beliefs.count(arm)
        self._best.probabilities(beliefs, arms, out[3])

    def records(self, x: Floats, arms: Ints, out: Floats) -> None:
        """In place of `statistics`, where arms come in requests."""
        beliefs = self.learner.beliefs(x, arms)
        for i, arm in enumerate(arms):
            out[0, i], out[1, i], out[2, i] = beliefs.record(arm)
