"""Greedy, but for a share of random choices."""

from polyarm.core.arrays import Floats, Ints
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import mix_even, share_largest
from polyarm.core.problem import Problem
from polyarm.core.schedules import Schedule, as_schedule, check_schedule
from polyarm.models.model import Model
from polyarm.models.tabular.average import Average
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule
from polyarm.rules.greedy import GreedyLearner


class EpsilonGreedy(Rule):
    """With probability ε any arm, the greedy one included; otherwise the greedy one (Sutton and Barto, 2.2).

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], EpsilonGreedy(0.5))
    >>> bandit.update("a", 1)
    >>> bandit.probabilities()
    {'a': 0.75, 'b': 0.25}
    """

    epsilon: float | Schedule = 0.1
    model: Model = Average(initial_value=0)

    def check(self) -> None:
        check_schedule(self, "epsilon", zero=True, most=1)

    def start(self, problem: Problem) -> Learner:
        return EpsilonGreedyLearner(self, problem)


class EpsilonGreedyLearner(GreedyLearner):
    def __init__(self, rule: EpsilonGreedy, problem: Problem) -> None:
        super().__init__(rule.model, problem)
        self.epsilon = as_schedule(rule.epsilon)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.scores(x, arms, out)
        share_largest(out, arms.size)
        mix_even(out, arms.size, self.epsilon.at(self.steps + 1.0))

    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        if rng.uniform() < self.epsilon.at(self.steps + 1.0):
            return int(arms[rng.below(arms.size)])
        return self.best(x, arms, rng)

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        self.scores(x, arms, out)
        return self.epsilon.at(self.steps + 1.0)
