"""What policies that wrap another one share."""

import dataclasses

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError
from polyarm.core.jit.layout import layout_of
from polyarm.core.numerics.random import Random
from polyarm.core.problem import Problem
from polyarm.models.model import Beliefs, Model
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Policy


class Wrapper(Policy, abstract=True):
    policy: Policy

    def __post_init__(self) -> None:
        self.check_kind("policy", Policy, "a policy, such as Auto() or UCB(c=2)")
        super().__post_init__()

    def resolve(self, problem: Problem) -> Policy:
        return dataclasses.replace(self, policy=self.policy.resolve(problem))

    def given_context(self, concrete: Policy, problem: Problem) -> Policy:
        inner = concrete.policy if isinstance(concrete, Wrapper) else concrete
        return dataclasses.replace(self, policy=self.policy.given_context(inner, problem))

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

    def copyable(self, problem: Problem) -> Learner:
        """The inner policy's learner, for a wrapper that keeps copies of it."""
        inner = self.policy.start(problem)
        if not layout_of(inner).compilable:
            raise InputError(f"{type(self).__name__} cannot hold {self.policy!r}, which does not run compiled.")
        return inner


class WrappingLearner(Learner):
    """Hands every call on to the learner that `within` gives, with the context that `seen` leaves it."""

    def __init__(self, problem: Problem, inner: Learner) -> None:
        super().__init__(problem)
        self.weighted = inner.weighted
        self.keep(inner, problem)

    def keep(self, inner: Learner, problem: Problem) -> None:
        self.inner = inner

    def within(self, x: Floats) -> Learner:
        return self.inner

    def seen(self, x: Floats) -> int:
        """How many of the context's features the inner learner is given."""
        return x.size

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.within(x).probabilities(x[: self.seen(x)], arms, out)

    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        return self.within(x).choose(x[: self.seen(x)], arms, rng)

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        return self.within(x).slate_keys(x[: self.seen(x)], arms, out, rng)

    def foresee(self, contexts: Floats) -> None:
        self.inner.foresee(contexts)

    def chosen(self, x: Floats, arm: int) -> None:
        self.within(x).chosen(x[: self.seen(x)], arm)

    def unseen(self, x: Floats, arm: int) -> None:
        self.within(x).unseen(x[: self.seen(x)], arm)

    def update(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.within(x).update(x[: self.seen(x)], arm, reward, propensity)

    def review(self, x: Floats) -> None:
        self.within(x).review(x[: self.seen(x)])

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        self.inner.correct(arm, shift, efficiency)

    def crowded(self) -> bool:
        return self.inner.crowded()

    def values(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.within(x).values(x[: self.seen(x)], arms, out)

    def exploit(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.within(x).exploit(x[: self.seen(x)], arms, out)

    def beliefs(self, x: Floats, arms: Ints) -> Beliefs:
        return self.within(x).beliefs(x[: self.seen(x)], arms)
