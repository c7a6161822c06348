"""A floor under every arm's probability."""

from polyarm.core.arrays import Floats, Ints
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import mix_even
from polyarm.core.problem import Problem
from polyarm.policies.wrapper import Wrapper, WrappingLearner
from polyarm.rules.base.learner import NO_KEYS, Learner


class Floor(Wrapper):
    """Spreads the share `explore` evenly over the eligible arms, so that any policy's log can be evaluated.

    >>> import polyarm as pa
    >>> pa.Bandit(["a", "b"], Floor(pa.Always("a"), explore=0.5)).probabilities()
    {'a': 0.75, 'b': 0.25}
    """

    explore: float = 0.1

    def check(self) -> None:
        self.check_number("explore", least=0, most=1)

    @property
    def offers(self) -> bool:
        return self.policy.offers

    def start(self, problem: Problem) -> Learner:
        return FloorLearner(self, problem)


class FloorLearner(WrappingLearner):
    def __init__(self, floor: Floor, problem: Problem) -> None:
        super().__init__(problem, floor.policy.start(problem))
        self.explore = float(floor.explore)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.inner.probabilities(x, arms, out)
        mix_even(out, arms.size, self.explore)

    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        if rng.uniform() < self.explore:
            return int(arms[rng.below(arms.size)])
        return self.inner.choose(x, arms, rng)

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        inner = self.inner.slate_keys(x, arms, out, rng)
        return NO_KEYS if inner == NO_KEYS else self.explore + (1.0 - self.explore) * inner
