"""Keeps a wild value in a context from swamping what is learned."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined
from polyarm.core.problem import Problem
from polyarm.models.statistics.scaler import Scaler
from polyarm.policies.wrapper import Wrapper, WrappingLearner
from polyarm.rules.base.learner import Learner

_DEVIATIONS = 12.0


class Fenced(Wrapper):
    """The policy, taught with each number in a context held within 12 standard deviations of its mean so far.

    One 999999 among ordinary values would otherwise set the feature's scale for good. A value that is held
    still widens the fence, so a feature that has really moved is soon followed.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a"], Fenced(pa.Greedy(pa.Linear())))
    >>> bandit.update_many(["a"] * 3001, [-1, 0, 1] * 1000 + [0], contexts=[[-1], [0], [1]] * 1000 + [[999999]])
    >>> round(bandit.values([1])["a"], 2)
    0.95
    """

    def start(self, problem: Problem) -> Learner:
        return FencedLearner(problem, self.policy.start(problem))

    def check(self) -> None:
        if self.policy.keyed:
            raise self.refuse("policy", "one that reads its contexts, not PerContext")


class FencedLearner(WrappingLearner):
    axes = {"reach": "features"}
    wraps = "inner"

    def __init__(self, problem: Problem, inner: Learner) -> None:
        super().__init__(problem, inner)
        self.spread = Scaler(problem.features)
        # The fence never closes in, and there is none until a feature has taken three values.
        self.reach = np.zeros(problem.features)
        self._held = np.zeros(problem.features)

    def update(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.teach(x, arm, reward, propensity)

    @outlined
    def teach(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        held, spread = self._held, self.spread
        for j in range(x.size):
            centre, reach = spread.origin[j] + spread.means[j], self.reach[j]
            held[j] = min(max(x[j], centre - reach), centre + reach) if reach > 0.0 else x[j]
        self.inner.update(held, arm, reward, propensity)
        spread.update(held)
        for j in range(x.size):
            if spread.other[j] == math.inf:
                self.reach[j] = max(self.reach[j], _DEVIATIONS * math.sqrt(spread.variance(j)))
