"""Pure exploitation."""

from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.models.tabular.average import Average
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule
from polyarm.rules.base.scorer import Scorer


class Greedy(Rule):
    """A = argmax Q(a) (Sutton and Barto, equation 2.2).

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], Greedy())
    >>> bandit.update("b", 1)
    >>> bandit.choose()
    'b'
    """

    model: Model = Average(initial_value=0)

    def start(self, problem: Problem) -> Learner:
        return GreedyLearner(self.model, problem)


class GreedyLearner(Scorer):
    separate = True

    def score(self, arm: int) -> float:
        return self.model.mean(arm)
