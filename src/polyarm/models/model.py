"""What every model is: a frozen `Model` that starts compiled `Beliefs`."""

import math
from typing import ClassVar

from polyarm.core.arrays import Floats, Ints
from polyarm.core.guards import guarded, returns_number
from polyarm.core.numerics.maths import exp
from polyarm.core.numerics.random import Random
from polyarm.core.problem import Problem
from polyarm.core.spec import LARGEST, Spec
from polyarm.core.state import State

# A normal distribution has less than 1e-8 of its mass beyond this many standard deviations.
REACH = 5.7
# The most contexts that `foresee` is given at once.
FORESEEN = 32


class Beliefs(State):
    """Override `update`, `mean` and `count`; with a posterior, `spread`; with a context, `consider`."""

    # True where an update changes no other arm's mean, so that a rule need not look at them again.
    separate = False

    def foresee(self, contexts: Floats) -> None:
        """These are likely to be considered next, in order, with no update between. Ignoring them is safe."""

    def consider(self, x: Floats, arms: Ints) -> None:
        """Get ready for questions about these arms in the context `x`."""

    def update(self, x: Floats, arm: int, reward: float) -> None:
        raise NotImplementedError

    def close_batch(self) -> None:
        """The rewards since the last such call may have come in any order, but together are a fair sample."""

    def crowded(self) -> bool:
        """Does it ask for more of the problem's `room.slots`?"""
        return False

    def identity(self, arm: int) -> int:
        """A number that stays with the arm from one request to the next."""
        return arm

    def record(self, arm: int) -> tuple[float, float, float]:
        """For a model that takes offers: the count, mean and sum of squared deviations of an arm's rewards."""
        raise NotImplementedError

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        """Propensities show that the arm's plain mean is off by `shift`, and worth this share of its count."""

    @guarded(returns_number)
    def mean(self, arm: int) -> float:
        """The estimate, or infinity for an arm that must be tried before it is judged."""
        raise NotImplementedError

    @guarded(returns_number)
    def count(self, arm: int) -> float:
        """How many rewards stand behind the estimate."""
        raise NotImplementedError

    @guarded(returns_number)
    def width(self, arm: int) -> float:
        """The estimate's standard error in units of the noise: 1 / sqrt(N), or its like in a context."""
        return 1.0 / math.sqrt(self.count(arm)) if self.count(arm) > 0.0 else math.inf

    @guarded(returns_number)
    def noise(self) -> float:
        """The standard deviation of a reward about its mean. Contextual models have one."""
        raise NotImplementedError

    @guarded(returns_number)
    def spread(self, arm: int) -> float:
        """The posterior's standard deviation."""
        return self.noise() * self.width(arm)

    def promise(self, arm: int) -> float:
        """The spread, with each part of the doubt weighed by how much later choices would gain by removing it."""
        return self.spread(arm)

    # The posterior is normal unless a model says otherwise. It may be given on any increasing scale that
    # is the same for all arms, because rules only ask which arm is the highest.

    def bell(self, arm: int) -> tuple[float, float]:
        return self.mean(arm), self.spread(arm)

    @guarded(returns_number)
    def draw(self, arm: int, rng: Random) -> float:
        centre, deviation = self.bell(arm)
        return centre + deviation * rng.normal()

    def draws(self, arms: Ints, out: Floats, rng: Random) -> None:
        """A draw for each of the arms. Override this where they are quicker together."""
        self.draw_each(arms, out, rng)

    def draw_each(self, arms: Ints, out: Floats, rng: Random) -> None:
        for i in range(arms.size):
            out[i] = self.draw(arms[i], rng)

    def outline(self, arm: int) -> tuple[float, float, float, float, float]:
        """Bounds on nearly all of the posterior's mass, and three numbers for `density`."""
        centre, deviation = self.bell(arm)
        deviation = max(deviation, 1e-11 * abs(centre), 1e-150)
        peak = 1.0 / (deviation * math.sqrt(2.0 * math.pi))
        return centre - REACH * deviation, centre + REACH * deviation, centre, 1.0 / deviation, peak

    def density(self, value: float, first: float, second: float, third: float) -> float:
        return third * exp(-0.5 * ((value - first) * second) ** 2)


class Model(Spec, abstract=True):
    """A description of how to learn. It says what its beliefs can give a rule."""

    posterior: ClassVar[bool] = False
    contextual: ClassVar[bool] = False
    # A model that is linear in its features needs their products spelled out to let two of them interact.
    linear: ClassVar[bool] = False
    # Can it read a request, in which the arms on offer come with their features?
    offers: ClassVar[bool] = False
    reward_range: ClassVar[tuple[float, float]] = (-LARGEST, LARGEST)

    def start(self, problem: Problem) -> Beliefs:
        raise NotImplementedError

    def interval(self, mean: Floats, spread: Floats) -> tuple[Floats, Floats]:
        """The central 95% of posteriors with these means and standard deviations."""
        return mean - 1.959964 * spread, mean + 1.959964 * spread
