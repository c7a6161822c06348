"""The A/B test."""

from polyarm.core.arrays import Floats, Ints
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import fill
from polyarm.core.problem import Problem
from polyarm.rules.base.chooser import Chooser
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule


class Uniform(Rule):
    """Every arm alike, whatever the rewards.

    >>> import polyarm as pa
    >>> pa.Bandit(["a", "b"], Uniform()).probabilities()
    {'a': 0.5, 'b': 0.5}
    """

    learns = False

    def start(self, problem: Problem) -> Learner:
        return UniformLearner(self.estimator, problem)


class UniformLearner(Chooser):
    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        fill(out, arms.size, 1.0 / arms.size)

    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        return int(arms[rng.below(arms.size)])

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        fill(out, arms.size, 0.0)
        return 0.0

    def exploit(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.probabilities(x, arms, out)
