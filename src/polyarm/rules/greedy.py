"""Pure exploitation."""

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import pick_largest
from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.models.tabular.average import Average
from polyarm.rules.base.argmax_cache import ArgmaxCache
from polyarm.rules.base.learner import Learner, Scorer
from polyarm.rules.base.rule import Rule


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
    """Where an update changes only its own arm's estimate, the leaders are remembered from one choice to the next."""

    slate_keys = Scorer.slate_keys

    def __init__(self, model: Model, problem: Problem) -> None:
        super().__init__(model, problem)
        self._leaders = ArgmaxCache(problem.arms)

    def score(self, arm: int) -> float:
        return self.model.mean(arm)

    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        return self.best(x, arms, rng)

    def best(self, x: Floats, arms: Ints, rng: Random) -> int:
        sole = self._leaders.sole()
        return sole if sole >= 0 and arms.size == self._work.size else self._search(x, arms, rng)

    @outlined
    def _search(self, x: Floats, arms: Ints, rng: Random) -> int:
        remembered = self.model.separate and arms.size == self._work.size
        if not (remembered and self._leaders.known()):
            self.scores(x, arms, self._work)
            if not remembered:
                return int(arms[pick_largest(self._work, arms.size, rng)])
            self._leaders.search(self._work)
        return self._leaders.pick(rng)

    def _revised(self, arm: int) -> None:
        if self.model.separate:
            self._leaders.revise(arm, self.model)
