"""The index behind `Auto()` without a context."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.problem import Problem
from polyarm.models.average import Average
from polyarm.models.model import Model
from polyarm.rules.learner import Learner, Scorer
from polyarm.rules.rule import Rule


class AdaptiveUCB(Rule):
    """The highest mean + sqrt(v ln(1 + t/n) / n), where v is the arm's variance and n counts its choices."""

    model: Model = Average()

    def start(self, problem: Problem) -> Learner:
        return AdaptiveLearner(self, problem)


class AdaptiveLearner(Scorer):
    def __init__(self, rule: AdaptiveUCB, problem: Problem) -> None:
        super().__init__(rule.model, problem, spread=True)
        self.waiting = np.zeros(problem.arms)

    def chosen(self, x: Floats, arm: int) -> None:
        self.waiting[arm] += 1.0

    def learn(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.waiting[arm] = max(self.waiting[arm] - 1.0, 0.0)
        kept = self.steps / (self.steps + 10.0)
        for other in range(self.waiting.size):
            self.waiting[other] *= kept

    def score(self, arm: int) -> float:
        count, waiting, spread = self.model.count(arm), float(self.waiting[arm]), self.model.spread(arm)
        if spread == math.inf:
            return 1e300 / (1.0 + waiting)
        n = max(count, 1.0) + waiting
        return self.model.mean(arm) + spread * math.sqrt(max(count, 1.0) / n * math.log(1.0 + (self.steps + 1.0) / n))
