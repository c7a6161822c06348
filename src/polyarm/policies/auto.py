"""The default policy."""

from polyarm.core.problem import Problem
from polyarm.models.linear import Linear
from polyarm.rules.adaptive_ucb import AdaptiveUCB
from polyarm.rules.learner import Learner
from polyarm.rules.rule import Policy
from polyarm.rules.ucb import UCB


class Auto(Policy):
    """Our best answer with nothing to tune, with or without a context."""

    @property
    def contextual(self) -> bool:
        return True

    def resolve(self, problem: Problem) -> Policy:
        if problem.features or problem.arm_features is not None:
            return UCB(model=Linear())
        return AdaptiveUCB()

    def start(self, problem: Problem) -> Learner:
        return self.resolve(problem).start(problem)
