"""Thompson sampling that sets out to name the best arm, not to earn."""

import math

from polyarm.core.arrays import Floats, Ints
from polyarm.core.numerics.vectors import softmax
from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.models.tabular.normal import Normal
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule
from polyarm.rules.probability_matching import MatchingLearner


class TopTwoThompson(Rule):
    """With probability β a Thompson draw; otherwise the first later draw that differs (Russo, 2016).

    With α(a) the probability that a is best, P(a) = α(a) (β + (1 - β) Σ α(b) / (1 - α(b))) over b ≠ a.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], TopTwoThompson(beta=0.75, model=pa.Beta()))
    >>> bandit.update_many(["a", "b"], [1, 0])
    >>> round(bandit.probabilities()["a"], 4)  # 0.75 · 5/6 + 0.25 · 1/6
    0.6667
    """

    beta: float = 0.5
    model: Model = Normal()

    needs_posterior = True

    def check(self) -> None:
        self.check_number("beta", above=0, most=1)

    def start(self, problem: Problem) -> Learner:
        return TopTwoLearner(self, problem)


class TopTwoLearner(MatchingLearner):
    def __init__(self, rule: TopTwoThompson, problem: Problem) -> None:
        super().__init__(rule.model, problem)
        self.beta = float(rule.beta)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.model.consider(x, arms)
        self._best.probabilities(self.model, arms, out)
        odds, leader = 0.0, 0
        for i in range(arms.size):
            leader = i if out[i] > out[leader] else leader
        if arms.size == 1:
            return
        if out[leader] > 1.0 - 1e-5:
            self._challenge(arms, leader, out)
            return
        for i in range(arms.size):
            odds += out[i] / (1.0 - out[i])
        for i in range(arms.size):
            out[i] *= self.beta + (1.0 - self.beta) * (odds - out[i] / (1.0 - out[i]))

    def _challenge(self, arms: Ints, leader: int, out: Floats) -> None:
        """The rivals' chances are too small to integrate, so weigh each by a normal tail, exp(-z²/2) / z."""
        mean, spread = self.model.mean(arms[leader]), self.model.spread(arms[leader])
        for i in range(arms.size):
            z = (mean - self.model.mean(arms[i])) / max(math.hypot(spread, self.model.spread(arms[i])), 1e-100)
            out[i] = -math.inf if i == leader else -0.5 * z * z - math.log(max(z, 1.0))
        softmax(out, arms.size, 1.0)
        for i in range(arms.size):
            out[i] = self.beta if i == leader else (1.0 - self.beta) * out[i]
