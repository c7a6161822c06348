"""The compiled side of a policy."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.guards import guarded
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import pick, share_largest
from polyarm.core.problem import Problem
from polyarm.core.state import State
from polyarm.models.model import Beliefs
from polyarm.rules.base.guards import fills_distribution, returns_eligible

NO_KEYS = -1.0


class Learner(State):
    """What the simulator and `Bandit` drive.

    `x` is the context, and `arms` lists the eligible arms in increasing order. An `out` array takes one
    number for each of them, in that order.
    """

    axes = {"_work": "arms"}
    # True where `update` needs the probability with which the arm was chosen.
    weighted = False

    def __init_subclass__(cls) -> None:
        """A learner that chooses in a way of its own does not inherit the keys of another way."""
        ways = {"probabilities", "decide", "choose", "chosen", "slate_keys"}
        nearest = next(vars(base) for base in cls.__mro__ if vars(base).keys() & ways)
        if "slate_keys" not in nearest and "is_view" not in nearest:
            cls.slate_keys = Learner.slate_keys  # type: ignore[method-assign]

    def __init__(self, problem: Problem) -> None:
        self._work = np.zeros(problem.arms)

    @guarded(fills_distribution)
    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        raise NotImplementedError

    def decide(self, x: Floats, arms: Ints, rng: Random) -> tuple[int, float]:
        """An arm drawn from the very probabilities that its propensity is read from."""
        self.probabilities(x, arms, self._work[: arms.size])
        position = pick(self._work, arms.size, rng)
        return arms[position], self._work[position]

    @guarded(returns_eligible)
    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        """Override this where a draw is cheaper than the whole distribution."""
        return self.decide(x, arms, rng)[0]

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        """Give each arm a key, so that a slate can take them from the highest down without choosing for each place.

        Returns the probability that a place goes to any arm instead, or `NO_KEYS` if the rule has no such keys.
        """
        return NO_KEYS

    def foresee(self, contexts: Floats) -> None:
        """See `Beliefs.foresee`."""

    def chosen(self, x: Floats, arm: int) -> None:
        """The arm has been played, and its reward may come later."""

    def unseen(self, x: Floats, arm: int) -> None:
        """A choice of the arm was probably never looked at, so no reward will come for it."""

    def update(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        """Learn from a reward. The propensity is 0 where it is not known."""
        raise NotImplementedError

    def review(self, x: Floats) -> None:
        """The rewards since the last review may have come in any order, but together are a fair sample."""

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        """See `Beliefs.correct`."""

    def crowded(self) -> bool:
        """See `Beliefs.crowded`."""
        return False

    def values(self, x: Floats, arms: Ints, out: Floats) -> None:
        """Each arm's estimate, or infinity if it has none."""
        raise NotImplementedError

    def exploit(self, x: Floats, arms: Ints, out: Floats) -> None:
        """The probabilities with all exploration left out."""
        self.values(x, arms, out)
        for i in range(arms.size):
            out[i] = -math.inf if out[i] == math.inf else out[i]
        share_largest(out, arms.size)

    def beliefs(self, x: Floats, arms: Ints) -> Beliefs:
        """The beliefs behind `values`, ready for questions about these arms."""
        raise NotImplementedError
