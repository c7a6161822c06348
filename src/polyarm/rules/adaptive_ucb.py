"""An upper confidence bound with nothing to tune."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.intrinsics import greater, lesser
from polyarm.core.jit.options import reordered
from polyarm.core.numerics.maths import log
from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.models.tabular.normal import Normal
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule
from polyarm.rules.base.scorer import Scorer

# Choices still waiting for a reward are forgotten over about this share of the history.
_PATIENCE = 0.1
_LEVEL_FOR_TWO = 3.07  # The L at which z = 2.


class AdaptiveUCB(Rule):
    """The highest mean + z · spread, where z grows as an arm falls behind an even share of the t choices.

    z² = 3 L² / (L + 4), with L = ln(1 + 2t / (n K)) for an arm with n choices among K. So an arm that has had
    its share gets almost no bonus, as in MOSS (Audibert and Bubeck, 2009), and a neglected one gets enough
    to prevent lock-in. Arms that have been ruled out do not count toward K, as in Ada-UCB (Lattimore, 2018).
    Arms with features may far outnumber the choices, so for them z is at least 2.

    Choices that are still waiting for their reward count toward n, so a batch of choices spreads out.

    >>> import polyarm as pa
    >>> sorted(pa.Bandit(["a", "b"], AdaptiveUCB()).choose_many(4))
    ['a', 'a', 'b', 'b']
    """

    model: Model = Normal()

    @property
    def offers(self) -> bool:
        return False

    def start(self, problem: Problem) -> Learner:
        return AdaptiveLearner(self.model, problem)


def patience(steps: int) -> float:
    """The share of the waiting choices that are still waited for after another reward."""
    return steps / (steps + 1.0 / _PATIENCE)


class AdaptiveLearner(Scorer):
    axes = {"waiting": "arms"}
    slate_keys = Scorer.slate_keys  # A choice changes the other arms' scores too little to matter.

    def __init__(self, model: Model, problem: Problem) -> None:
        super().__init__(model, problem, spread=True)
        self.waiting = np.zeros(problem.arms)
        self._t = self._others = 0.0
        self._may_wait = True
        self._least_level = 0.0 if problem.arm_features is None else _LEVEL_FOR_TWO

    def chosen(self, x: Floats, arm: int) -> None:
        self.waiting[arm] += 1.0
        self._may_wait = True

    def unseen(self, x: Floats, arm: int) -> None:
        self.waiting[arm] = max(self.waiting[arm] - 1.0, 0.0)

    def learn(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.unseen(x, arm)
        kept, waiting = patience(self.steps), 0
        for other in range(self.waiting.size if self._may_wait else 0):
            waiting += self.waiting[other] > 1e-6
            self.waiting[other] *= kept * (self.waiting[other] > 1e-6)
        self._may_wait = waiting > 0

    @reordered
    def prepare(self) -> None:
        t, most = 1.0, 0.0
        for arm in range(self.waiting.size):
            n = self.model.count(arm) + self.waiting[arm]
            t, most = t + n, greater(most, n)
        self._t, self._others = t, t - most

    def score(self, arm: int) -> float:
        return self.index(arm, self.spread(arm), 0.0)

    def spread(self, arm: int) -> float:
        """Narrowed to what it will be once the waiting rewards have come."""
        count = self.model.count(arm)
        return self.model.spread(arm) * math.sqrt((count + 1.0) / (count + self.waiting[arm] + 1.0))

    def index(self, arm: int, spread: float, caution: float) -> float:
        waiting = float(self.waiting[arm])
        n = self.model.count(arm) + waiting
        neglect = self._t / lesser(greater(n, 0.5) * self.waiting.size, 2.0 * (n + self._others))
        level = greater(log(1.0 + 2.0 * neglect), self._least_level)
        z = level * math.sqrt(3.0 / (level + 4.0 + caution))
        return lesser(self.model.mean(arm) + z * spread, 1e300 - 1e291 * waiting)  # Untried arms take turns.
