"""Posterior sampling."""

import math
from typing import ClassVar

from polyarm.core.arrays import Floats, Ints
from polyarm.core.maths import greater
from polyarm.core.problem import Problem
from polyarm.core.random import Random
from polyarm.core.vectors import pick_largest
from polyarm.models.model import Model
from polyarm.models.normal import Normal
from polyarm.rules.learner import Learner
from polyarm.rules.probability_matching import MatchingLearner
from polyarm.rules.rule import Rule


class Thompson(Rule):
    """The best of one posterior draw for each arm (Thompson, 1933): probability matching, by sampling.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], Thompson(pa.Beta()), seed=0)
    >>> bandit.update_many(["a"] * 20 + ["b"] * 20, [1] * 20 + [0] * 20)
    >>> bandit.choose()
    'a'
    """

    model: Model = Normal()

    needs_posterior: ClassVar[bool] = True

    def start(self, problem: Problem) -> Learner:
        return ThompsonLearner(self.model, problem)


class ThompsonLearner(MatchingLearner):
    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        self.model.consider(x, arms)
        draws, best, top, tied = self._work, 0, -math.inf, False
        for i in range(arms.size):
            draws[i] = draw = self.model.draw(arms[i], rng)
            tied |= draw == top
            best, top = (i if draw > top else best), greater(top, draw)
        return int(arms[pick_largest(draws, arms.size, rng) if tied else best])
