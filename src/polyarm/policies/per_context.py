"""Associative search: a table of learners."""

import dataclasses

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError
from polyarm.core.layout import layout_of
from polyarm.core.numbering import Numbering
from polyarm.core.problem import Problem
from polyarm.core.random import Random
from polyarm.core.state import Copies
from polyarm.models.model import Beliefs
from polyarm.policies.wrapper import Wrapper
from polyarm.rules.learner import Learner
from polyarm.rules.rule import Policy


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

    def start(self, problem: Problem) -> Learner:
        inner = self.policy.start(dataclasses.replace(problem, features=0))
        if not layout_of(inner).compilable:
            raise InputError(f"PerContext cannot hold {self.policy!r}, which does not run compiled.")
        return PerContextLearner(problem, inner)


class PerContextLearner(Learner):
    def __init__(self, problem: Problem, inner: Learner) -> None:
        super().__init__(problem)
        self.weighted = inner.weighted
        self.contexts = Numbering(problem.contexts)
        # The one to spare is never taught, and answers for contexts that have not been seen.
        self.learners = Copies(inner, problem.contexts + 1)
        self._none = np.zeros(0)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.learners[self.contexts.find(x)].probabilities(self._none, arms, out)

    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        return self.learners[self.contexts.find(x)].choose(self._none, arms, rng)

    def chosen(self, x: Floats, arm: int) -> None:
        self.learners[self.contexts.enter(x)].chosen(self._none, arm)

    def update(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.learners[self.contexts.enter(x)].update(self._none, arm, reward, propensity)

    def values(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.learners[self.contexts.find(x)].values(self._none, arms, out)

    def exploit(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.learners[self.contexts.find(x)].exploit(self._none, arms, out)

    def beliefs(self, x: Floats, arms: Ints) -> Beliefs:
        return self.learners[self.contexts.find(x)].beliefs(self._none, arms)
