"""One run: a learner, the world that it meets, and their random numbers."""

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.buffered_random import BufferedRandom
from polyarm.core.numerics.vectors import copy, largest
from polyarm.core.state import State
from polyarm.environments.environment import World
from polyarm.environments.episode import Episode
from polyarm.rules.base.learner import Learner


class Run(Episode):
    def __init__(self, learner: Learner, world: World, delay: int, features: int) -> None:
        super().__init__(world)
        self.learner, self.choices = learner, BufferedRandom()
        self.arm, self.propensity, self.best = 0, 0.0, 0.0
        self.post = Delayed(delay, features) if delay else Prompt()

    @outlined
    def begin(self, seed: np.uint64, number: int) -> None:
        self.reset(seed, number)
        self.choices.restart(seed, 3 * number + 2)
        self.best = largest(self.world.means, self.world.means.size)

    @outlined
    def move(self) -> None:
        self.world.step(self.problem)
        self.best = largest(self.world.means, self.world.means.size)
        self.look()

    def look(self) -> None:
        """The world has moved."""

    def choose(self, arms: Ints) -> None:
        self.arm = self.ask(self.world.x, arms)

    def ask(self, x: Floats, arms: Ints) -> int:
        return self.learner.choose(x, arms, self.choices)

    def play(self, arm: int) -> tuple[float, float]:
        """The reward, and the regret."""
        regret = self.best - self.world.means[arm]
        self.announce(arm)
        return 1.0 * self.world.reward(arm, self.luck), regret

    def announce(self, arm: int) -> None:
        self.learner.chosen(self.world.x, arm)

    def learn(self, arm: int, reward: float) -> None:
        self.post.send(self.learner, self.world.x, arm, reward, self.propensity)

    def values(self, arms: Ints, out: Floats) -> int:
        """The learner's estimates of the arms on offer. Returns how many those are."""
        self.learner.values(self.world.x, arms, out)
        return arms.size


class WeightedRun(Run):
    """For a learner that needs its propensities."""

    def ask(self, x: Floats, arms: Ints) -> int:
        arm, self.propensity = self.learner.decide(x, arms, self.choices)
        return arm


def _deliver(learner: Learner, x: Floats, arm: int, reward: float, propensity: float) -> None:
    learner.update(x, arm, reward, propensity)
    learner.review(x)


class Prompt(State):
    """Hands each reward over as it comes."""

    def send(self, learner: Learner, x: Floats, arm: int, reward: float, propensity: float) -> None:
        _deliver(learner, x, arm, reward, propensity)


class Delayed(State):
    """Hands rewards over in batches."""

    def __init__(self, delay: int, features: int) -> None:
        self.held = 0
        self.arms = np.zeros(delay, np.int64)
        self.rewards, self.propensities = np.zeros(delay), np.zeros(delay)
        self.contexts = np.zeros((delay, features))

    def send(self, learner: Learner, x: Floats, arm: int, reward: float, propensity: float) -> None:
        i = self.held
        self.arms[i], self.rewards[i], self.propensities[i] = arm, reward, propensity
        copy(x, self.contexts[i])
        self.held = i + 1
        if self.held == self.arms.size:
            self.held = 0
            for i in range(self.arms.size):
                _deliver(learner, self.contexts[i], self.arms[i], self.rewards[i], self.propensities[i])
