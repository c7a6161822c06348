"""Rules that take the arm with the highest score."""

from polyarm.core.arrays import Floats, Ints
from polyarm.core.guards import guarded, returns_number
from polyarm.core.numerics.maths import SqrtLogCache
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import share_largest
from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.rules.base.argmax import ArgmaxCache, ArgmaxScan
from polyarm.rules.base.chooser import Chooser


class Scorer(Chooser):
    """Picks the arm with the highest `score`. Ties split evenly."""

    # True where a score depends on nothing but the arm's own rewards. The best arm is then remembered, not sought.
    separate = False

    def __init__(self, model: Model, problem: Problem, spread: bool = False) -> None:
        super().__init__(model, problem, spread)
        self._argmax = (ArgmaxCache if self.separate and self.model.separate else ArgmaxScan)(problem.arms)
        self._sqrt_logs, self._sqrt_log_t = SqrtLogCache(), 0.0

    def prepare(self) -> None:
        """Work out what all the scores of one choice share."""

    @guarded(returns_number)
    def score(self, arm: int) -> float:
        raise NotImplementedError

    def sqrt_log_t(self) -> float:
        """sqrt(ln t), where this is step t. It is worked out once for all the scores of a choice."""
        return self._sqrt_log_t

    def best(self, x: Floats, arms: Ints, rng: Random) -> int:
        return self._argmax.best(self, x, arms, rng)

    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        return self.best(x, arms, rng)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.scores(x, arms, out)
        share_largest(out, arms.size)

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        self.scores(x, arms, out)
        return 0.0

    def scores(self, x: Floats, arms: Ints, out: Floats) -> None:
        self._get_ready(x, arms)
        self._score_each(arms, out)

    def _get_ready(self, x: Floats, arms: Ints) -> None:
        self.model.consider(x, arms)
        self._sqrt_log_t = self._sqrt_logs.at(self.steps + 1)
        self.prepare()

    def _score_each(self, arms: Ints, out: Floats) -> None:
        if arms.size == self._work.size:  # With no list to follow, the loop is vectorised.
            for arm in range(arms.size):
                out[arm] = self.score(arm)
        else:
            for i in range(arms.size):
                out[i] = self.score(arms[i])

    def _revised(self, arm: int) -> None:
        self._argmax.revise(self, arm)
