"""Keeps a wild reward, or a placeholder in a context, from swamping what is learned."""

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import fill
from polyarm.core.problem import Problem
from polyarm.models.model import Beliefs
from polyarm.models.statistics.reward_fence import RewardFence
from polyarm.policies.change.restarting import Restarting, RestartingLearner
from polyarm.policies.wild.fenced import Fenced, FencedLearner
from polyarm.policies.wild.placeholders import FEWEST_CONTEXTS, Placeholders
from polyarm.rules.base.learner import Learner

_KEPT_ROWS = 128


class Screened(Fenced):
    """As `Fenced`, and a lone wild reward counts as the most extreme before it, and a placeholder as an outer value.

    A reward is wild at about 200 times the usual size above the mean, or 20 below. A second like it counts in
    full, so a real tail is learned. A wild value that comes first shows only later: the policy then starts afresh
    from its first 128 rows, and so must be `Restarting` or `Rechecking`.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a"], Screened(pa.Restarting(pa.Greedy())))
    >>> bandit.update_many(["a"] * 100, [30_000] + [0, 30] * 49 + [0])
    >>> round(bandit.values()["a"], 9)
    15.0
    """

    def check(self) -> None:
        if not isinstance(self.policy, Restarting):
            raise self.refuse("policy", "Restarting(...) or Rechecking(...)")

    def start(self, problem: Problem) -> Learner:
        return ScreenedLearner(problem, self.policy.start(problem))


class ScreenedLearner(FencedLearner):
    axes = {"columns": "features fixed", "arms": "fixed", "rewards": "fixed", "propensities": "fixed"}
    inner: RestartingLearner

    def __init__(self, problem: Problem, inner: Learner) -> None:
        super().__init__(problem, inner)
        self.fence, self.placeholders = RewardFence(), Placeholders(problem.features)
        self.kept, self.columns = 0, np.zeros((problem.features, _KEPT_ROWS))
        self.arms, self.rewards = np.zeros(_KEPT_ROWS, np.int64), np.zeros(_KEPT_ROWS)
        self.propensities = np.zeros(_KEPT_ROWS)
        self._x = np.zeros(problem.features)

    def update(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        reward = self.fence.hold(reward)
        self.placeholders.notice(x, self.spread)
        self.placeholders.read(x, self._x)
        self.teach(self._x, arm, reward, propensity)
        if self.kept < _KEPT_ROWS or self.fence.due():
            self._look_back(arm, reward, propensity)

    @outlined
    def _look_back(self, arm: int, reward: float, propensity: float) -> None:
        row, found = self.kept, False
        if row < _KEPT_ROWS:
            self.arms[row], self.rewards[row], self.propensities[row], self.kept = arm, reward, propensity, row + 1
            for j in range(self._x.size):
                self.columns[j, row] = self._x[j]
            if self.kept in (FEWEST_CONTEXTS, 4 * FEWEST_CONTEXTS, _KEPT_ROWS):
                found = self.placeholders.look_back(self.columns, self.kept)
        wild, held = self.fence.look_back() if self.fence.due() else (0.0, 0.0)
        if found or wild != held:
            self.inner.renew()
            self.spread.clear()
            fill(self.reach, self.reach.size, 0.0)
            for row in range(self.kept):
                self.rewards[row] = held if self.rewards[row] == wild else self.rewards[row]
                self.placeholders.read(self.columns[:, row], self._x)
                if self.arms[row] >= 0:
                    self.teach(self._x, self.arms[row], self.rewards[row], self.propensities[row])

    def arm_removed(self, arm: int, first: int, places: int) -> None:
        for row in range(self.kept):
            kept = self.arms[row]
            self.arms[row] = -1 if kept == arm else kept - places if kept >= first else kept

    def sound(self, arms: int) -> bool:
        return bool(0 <= self.kept <= _KEPT_ROWS and self.arms.max() < arms and self.fence.steps >= 0)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.placeholders.read(x, self._x)
        self.inner.probabilities(self._x, arms, out)

    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        self.placeholders.read(x, self._x)
        return self.inner.choose(self._x, arms, rng)

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        self.placeholders.read(x, self._x)
        return self.inner.slate_keys(self._x, arms, out, rng)

    def values(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.placeholders.read(x, self._x)
        self.inner.values(self._x, arms, out)

    def exploit(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.placeholders.read(x, self._x)
        self.inner.exploit(self._x, arms, out)

    def beliefs(self, x: Floats, arms: Ints) -> Beliefs:
        self.placeholders.read(x, self._x)
        return self.inner.beliefs(self._x, arms)
