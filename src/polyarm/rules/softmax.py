"""Boltzmann exploration."""

import math

from polyarm.core.arrays import Floats, Ints
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import add_gumbel, softmax
from polyarm.core.problem import Problem
from polyarm.core.schedules import Schedule, as_schedule, check_schedule
from polyarm.models.model import Model
from polyarm.models.tabular.average import Average
from polyarm.rules.base.chooser import Chooser
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule


class Softmax(Rule):
    """P(a) ∝ exp(Q(a) / T). A temperature near 0 is greedy, and a huge one uniform.

    With no `temperature`, T is the mean standard error of the estimates, so it falls as they firm up.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], Softmax(1))
    >>> bandit.update_many(["a", "b"], [1, 0])
    >>> round(bandit.probabilities()["a"], 4)
    0.7311
    """

    temperature: float | Schedule | None = None
    model: Model = Average()

    def check(self) -> None:
        if self.temperature is not None:
            check_schedule(self, "temperature")

    def start(self, problem: Problem) -> Learner:
        return (MeasuredSoftmaxLearner if self.temperature is None else SoftmaxLearner)(self, problem)


class SoftmaxLearner(Chooser):
    def __init__(self, rule: Softmax, problem: Problem) -> None:
        super().__init__(rule.model, problem, spread=rule.temperature is None)
        self.schedule = as_schedule(rule.temperature or 1.0)

    def temperature(self, arms: Ints) -> float:
        return self.schedule.at(self.steps + 1.0)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.values(x, arms, out)
        softmax(out, arms.size, max(self.temperature(arms), 1e-300))

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        self.values(x, arms, out)
        add_gumbel(out, arms.size, self.temperature(arms), rng)
        return 0.0


class MeasuredSoftmaxLearner(SoftmaxLearner):
    def temperature(self, arms: Ints) -> float:
        total = known = 0.0
        for arm in arms:
            spread = self.model.spread(arm)
            if spread < math.inf:
                total, known = total + spread, known + 1.0
        return total / known if known > 0.0 else 1.0
