"""Posterior sampling."""

from polyarm.core.arrays import Floats, Ints
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import pick_largest
from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.models.tabular.normal import Normal
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule
from polyarm.rules.probability_matching import MatchingLearner


class Thompson(Rule):
    """The best of one posterior draw for each arm (Thompson, 1933): probability matching, by sampling.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], Thompson(pa.Beta()), seed=0)
    >>> bandit.update_many(["a"] * 20 + ["b"] * 20, [1] * 20 + [0] * 20)
    >>> bandit.choose()
    'a'
    """

    model: Model = Normal()

    needs_posterior = True

    def start(self, problem: Problem) -> Learner:
        return ThompsonLearner(self.model, problem)


class ThompsonLearner(MatchingLearner):
    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        self.slate_keys(x, arms, self._work, rng)
        return int(arms[pick_largest(self._work, arms.size, rng)])

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        self.model.consider(x, arms)
        self.model.draws(arms, out, rng)
        return 0.0
