"""The compiled side of a policy."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import pick, pick_among_ties, race, share_largest, winner
from polyarm.core.problem import Problem
from polyarm.core.state import State
from polyarm.models.measured import Measured
from polyarm.models.model import Beliefs, Model
from polyarm.models.shared import SharedBeliefs

NO_KEYS = -1.0
_ARMS_A_GUESS = 64


class Learner(State):
    """What the simulator and `Bandit` drive.

    `x` is the context, and `arms` lists the eligible arms in increasing order. An `out` array takes one
    number for each of them, in that order.
    """

    # True where `update` needs the probability with which the arm was chosen.
    weighted = False

    def __init_subclass__(cls) -> None:
        """A learner that chooses in a way of its own does not inherit the keys of another way."""
        ways = {"probabilities", "decide", "choose", "chosen", "slate_keys"}
        if "slate_keys" not in next(vars(base) for base in cls.__mro__ if vars(base).keys() & ways):
            cls.slate_keys = Learner.slate_keys  # type: ignore[method-assign]

    def __init__(self, problem: Problem) -> None:
        self._work = np.zeros(problem.arms)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        raise NotImplementedError

    def decide(self, x: Floats, arms: Ints, rng: Random) -> tuple[int, float]:
        """An arm drawn from the very probabilities that its propensity is read from."""
        self.probabilities(x, arms, self._work[: arms.size])
        position = pick(self._work, arms.size, rng)
        return arms[position], self._work[position]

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

    def update(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        """Learn from a reward. The propensity is 0 where it is not known."""
        raise NotImplementedError

    def review(self, x: Floats) -> None:
        """The rewards since the last review may have come in any order, but together are a fair sample."""

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        """See `Beliefs.correct`."""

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


class Chooser(Learner):
    """A learner over one model, `self.model`, that has had `self.steps` rewards. Override `probabilities`.

    With `spread`, the model has a `spread` even if it has no posterior.
    """

    def __init__(self, model: Model, problem: Problem, spread: bool = False) -> None:
        super().__init__(problem)
        beliefs = model.start(problem) if problem.arm_features is None else SharedBeliefs(model, problem)
        self.model = Measured(beliefs, problem.arms) if spread and not model.posterior else beliefs
        self.steps = 0

    def update(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.learn(x, arm, reward, propensity)
        self.model.update(x, arm, reward)
        self.steps += 1
        self._revised(arm)

    def foresee(self, contexts: Floats) -> None:
        self.model.foresee(contexts)

    def learn(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        """Override this to keep something of the rule's own. The model has not yet seen the reward."""

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        self.model.correct(arm, shift, efficiency)
        self._revised(arm)

    def _revised(self, arm: int) -> None:
        """The model has just revised this arm."""

    def values(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.model.consider(x, arms)
        for i in range(arms.size):
            out[i] = self.model.mean(arms[i])

    def beliefs(self, x: Floats, arms: Ints) -> Beliefs:
        self.model.consider(x, arms)
        return self.model


class Scorer(Chooser):
    """Picks the arm with the highest `score`. Ties split evenly."""

    def prepare(self) -> None:
        """Work out what all the scores of one choice share."""

    def score(self, arm: int) -> float:
        raise NotImplementedError

    def scores(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.model.consider(x, arms)
        self.prepare()
        self._score_each(arms, out)

    def _score_each(self, arms: Ints, out: Floats) -> None:
        if arms.size == self._work.size:  # With no list to follow, the loop is vectorised.
            for arm in range(arms.size):
                out[arm] = self.score(arm)
        else:
            for i in range(arms.size):
                out[i] = self.score(arms[i])

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.scores(x, arms, out)
        share_largest(out, arms.size)

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        self.scores(x, arms, out)
        return 0.0

    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        self.model.consider(x, arms)
        self.prepare()
        if arms.size >= _ARMS_A_GUESS and self.steps < arms.size:
            untried = self._untried(arms, rng)
            if untried >= 0:
                return untried
        if arms.size == self._work.size:
            first = last = -math.inf
            for arm in range(arms.size):
                first, last = race(first, last, self.score(arm), arm)
            if winner(first, last) >= 0:
                return winner(first, last)
        return self._pick(arms, rng)

    @outlined
    def _untried(self, arms: Ints, rng: Random) -> int:
        """An arm with an infinite score, or -1. While they are many, guessing finds one sooner than a scan."""
        for _ in range(arms.size // _ARMS_A_GUESS):
            arm = arms[rng.below(arms.size)]
            if self.score(arm) == math.inf:
                return int(arm)
        return -1

    @outlined
    def _pick(self, arms: Ints, rng: Random) -> int:
        self._score_each(arms, self._work)
        return int(arms[pick_among_ties(self._work, arms.size, rng)])
