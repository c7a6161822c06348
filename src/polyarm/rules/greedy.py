"""Pure exploitation."""

import math

from polyarm.core.arrays import Floats, Ints
from polyarm.core.maths import greater, lesser
from polyarm.core.options import outlined
from polyarm.core.problem import Problem
from polyarm.core.random import Random
from polyarm.core.vectors import largest, pick_largest
from polyarm.models.average import Average
from polyarm.models.model import Model
from polyarm.rules.learner import Learner, Scorer
from polyarm.rules.rule import Rule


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
    """Remembers a sole leader, and looks at the other arms again only when one may have caught it."""

    def __init__(self, model: Model, problem: Problem) -> None:
        super().__init__(model, problem)
        self._leader = -1
        self._runner_up = 0.0

    def score(self, arm: int) -> float:
        return self.model.mean(arm)

    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        return self.best(x, arms, rng)

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        self.scores(x, arms, out)
        return 0.0

    def best(self, x: Floats, arms: Ints, rng: Random) -> int:
        return self._leader if self._leader >= 0 and arms.size == self._work.size else self._search(x, arms, rng)

    @outlined
    def _search(self, x: Floats, arms: Ints, rng: Random) -> int:
        scores = self._work
        self.scores(x, arms, scores)
        position = pick_largest(scores, arms.size, rng)
        if self.model.separate and arms.size == scores.size:
            top, scores[position] = scores[position], -math.inf
            self._runner_up = largest(scores, arms.size)
            self._leader = position if top > self._runner_up else -1
        return int(arms[position])

    def _revised(self, arm: int) -> None:
        if self._leader >= 0:
            ceiling = -math.inf if arm == self._leader else math.inf  # A branch here is hard to predict.
            self._runner_up = greater(self._runner_up, lesser(self.score(arm), ceiling))
            if self.score(self._leader) <= self._runner_up:
                self._leader = -1
