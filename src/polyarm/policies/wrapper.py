"""What policies that wrap another one share."""

import dataclasses

from polyarm.core.arrays import Floats, Ints
from polyarm.core.problem import Problem
from polyarm.models.model import Beliefs, Model
from polyarm.rules.learner import Learner
from polyarm.rules.rule import Policy


class Wrapper(Policy, abstract=True):
    policy: Policy

    def __post_init__(self) -> None:
        self.check_kind("policy", Policy, "a policy, such as Auto() or UCB(c=2)")
        super().__post_init__()

    def resolve(self, problem: Problem) -> Policy:
        return dataclasses.replace(self, policy=self.policy.resolve(problem))

    @property
    def estimator(self) -> Model:
        return self.policy.estimator

    @property
    def contextual(self) -> bool:
        return self.policy.contextual

    @property
    def keyed(self) -> bool:
        return self.policy.keyed

    @property
    def reward_range(self) -> tuple[float, float]:
        return self.policy.reward_range


class WrappingLearner(Learner):
    """Hands everything on to `self.inner`."""

    def __init__(self, problem: Problem, inner: Learner) -> None:
        super().__init__(problem)
        self.weighted = inner.weighted
        self.inner = inner

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.inner.probabilities(x, arms, out)

    def chosen(self, x: Floats, arm: int) -> None:
        self.inner.chosen(x, arm)

    def update(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.inner.update(x, arm, reward, propensity)

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        self.inner.correct(arm, shift, efficiency)

    def values(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.inner.values(x, arms, out)

    def exploit(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.inner.exploit(x, arms, out)

    def beliefs(self, x: Floats, arms: Ints) -> Beliefs:
        return self.inner.beliefs(x, arms)
