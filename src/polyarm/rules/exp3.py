"""Exponential weights, for rewards that an adversary may set."""

import math

from polyarm.core.arrays import Floats
from polyarm.core.numerics.vectors import mix_even, softmax
from polyarm.core.problem import Problem
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.preferences import PreferenceLearner
from polyarm.rules.base.rule import Rule


class Exp3(Rule):
    """P(a) = (1 - γ) softmax(γ G(a) / K) + γ / K, where G sums each reward over its propensity.

    Rewards lie from 0 to 1. With no `gamma`, γ = min(1, sqrt(K ln K / ((e - 1) t))): the value that Auer,
    Cesa-Bianchi, Freund and Schapire (2002) give for a run that ends now.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], Exp3(gamma=0.5))
    >>> bandit.update("a", 1)  # 0.5 · softmax(0.5, 0) + 0.25
    >>> round(bandit.probabilities()["a"], 4)
    0.5612
    """

    gamma: float | None = None

    def check(self) -> None:
        self.check_number("gamma", above=0, most=1, optional=True)

    @property
    def reward_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    def start(self, problem: Problem) -> Learner:
        return Exp3Learner(self, problem)


class Exp3Learner(PreferenceLearner):
    def __init__(self, rule: Exp3, problem: Problem) -> None:
        super().__init__(rule.estimator, problem)
        self.gamma = float(rule.gamma or 0.0)

    def to_probabilities(self, preferences: Floats, size: int) -> None:
        arms = max(self.preferences.size, 2)
        gamma = self.gamma or min(1.0, math.sqrt(arms * math.log(arms) / ((math.e - 1.0) * (self.steps + 1.0))))
        softmax(preferences, size, arms / gamma)
        mix_even(preferences, size, gamma)

    def learn(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.level()
        if propensity == 0.0:
            self.refresh()
            propensity = self._policy[arm]
        self.preferences[arm] += reward / propensity
        self._current = False
