"""Associative search: a table of learners."""

import dataclasses

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError
from polyarm.core.numerics.numbering import Numbering
from polyarm.core.numerics.random import Random
from polyarm.core.problem import Problem
from polyarm.core.state import Copies
from polyarm.policies.wrapper import Wrapper, WrappingLearner
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Policy


class PerContext(Wrapper):
    """A separate learner for each distinct context (Sutton and Barto, section 2.9).

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["tea", "ice"], PerContext(pa.Greedy()))
    >>> bandit.update_many(["tea", "ice"], [1, 1], contexts=["winter", "summer"])
    >>> bandit.choose("winter"), bandit.choose("summer")
    ('tea', 'ice')
    """

    def check(self) -> None:
        if self.policy.keyed:
            raise InputError("PerContext cannot hold another PerContext. Give one a tuple as its context.")

    @property
    def contextual(self) -> bool:
        return True

    @property
    def keyed(self) -> bool:
        return True

    def resolve(self, problem: Problem) -> Policy:
        return super().resolve(dataclasses.replace(problem, features=0))

    def given_context(self, concrete: Policy, problem: Problem) -> Policy:
        return concrete

    def start(self, problem: Problem) -> Learner:
        return PerContextLearner(problem, self.copyable(dataclasses.replace(problem, features=0)))


class PerContextLearner(WrappingLearner):
    axes = {"learners": "contexts"}

    def keep(self, inner: Learner, problem: Problem) -> None:
        self.contexts = Numbering(problem.contexts)
        # The one to spare is never taught, and answers for contexts that have not been seen.
        self.learners = Copies(inner, problem.contexts + 1)

    def within(self, x: Floats) -> Learner:
        return self.learners[self.contexts.find(x)]

    def seen(self, x: Floats) -> int:
        return 0

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        return self.within(x).slate_keys(x[:0], arms, out, rng)

    def foresee(self, contexts: Floats) -> None:
        """Its learners read no context."""

    def chosen(self, x: Floats, arm: int) -> None:
        self.learners[self.contexts.enter(x)].chosen(x[:0], arm)

    def update(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.learners[self.contexts.enter(x)].update(x[:0], arm, reward, propensity)

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        """A log's skew between contexts does not bias what is learned within one."""
