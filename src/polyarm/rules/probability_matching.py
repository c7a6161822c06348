"""Each arm as often as it is likely to be the best."""

from polyarm.core.arrays import Floats, Ints
from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.models.probability_of_best import ProbabilityOfBest
from polyarm.models.tabular.normal import Normal
from polyarm.rules.base.chooser import Chooser
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule


class ProbabilityMatching(Rule):
    """P(a) = the posterior probability that a is the best arm, computed by integration.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], ProbabilityMatching(pa.Beta()))
    >>> bandit.update_many(["a", "b"], [1, 0])
    >>> round(bandit.probabilities()["a"], 5)  # 5/6
    0.83333
    """

    model: Model = Normal()

    needs_posterior = True

    def start(self, problem: Problem) -> Learner:
        return MatchingLearner(self.model, problem)


class MatchingLearner(Chooser):
    def __init__(self, model: Model, problem: Problem) -> None:
        super().__init__(model, problem)
        self._best = ProbabilityOfBest(problem.arms)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.model.consider(x, arms)
        self._best.probabilities(self.model, arms, out)
