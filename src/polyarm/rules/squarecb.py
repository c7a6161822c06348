"""Inverse gap weighting."""

import math

from polyarm.core.arrays import Floats, Ints
from polyarm.core.numerics.vectors import largest, share_largest
from polyarm.core.problem import Problem
from polyarm.models.linear.linear import Linear
from polyarm.models.model import Model
from polyarm.models.statistics.reward_scale import RewardScale
from polyarm.rules.base.chooser import Chooser
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule


class SquareCB(Rule):
    """P(a) = 1 / (K + γ (Q(best) - Q(a))), and the best arm takes the rest (Foster and Rakhlin, 2020).

    It needs only estimates. With no `gamma`, γ = 2 sqrt(K t) over the standard deviation of the rewards.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], SquareCB(gamma=8, model=pa.Average()))
    >>> bandit.update_many(["a", "b"], [1, 0])
    >>> bandit.probabilities()
    {'a': 0.9, 'b': 0.1}
    """

    gamma: float | None = None
    model: Model = Linear()

    def check(self) -> None:
        self.check_number("gamma", above=0, optional=True)

    def start(self, problem: Problem) -> Learner:
        return SquareCBLearner(self, problem)


class SquareCBLearner(Chooser):
    def __init__(self, rule: SquareCB, problem: Problem) -> None:
        super().__init__(rule.model, problem)
        self.gamma = float(rule.gamma or 0.0)
        self.scale = RewardScale(problem.arms)

    def learn(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.scale.update(arm, reward)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        size = arms.size
        self.values(x, arms, out)
        best = largest(out, size)
        if best == math.inf:
            share_largest(out, size)
            return
        gamma = self.gamma or 2.0 * math.sqrt(size * self.steps / self.scale.variance)
        rest, leaders = 1.0, 0
        for i in range(size):
            leaders += out[i] == best
            out[i] = 0.0 if out[i] == best else 1.0 / (size + gamma * (best - out[i]))
            rest -= out[i]
        for i in range(size):
            out[i] = rest / leaders if out[i] == 0.0 else out[i]
