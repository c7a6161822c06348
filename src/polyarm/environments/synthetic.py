"""Made-up contextual problems."""

import math

import numpy as np

from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import dot
from polyarm.core.problem import MOST_ARMS
from polyarm.environments.environment import CoinWorld, Environment, World


class _Synthetic(Environment, abstract=True):
    arms: int
    features: int

    def check(self) -> None:
        self.check_number("arms", least=1, most=MOST_ARMS, whole=True)
        self.check_number("features", least=1, most=10_000, whole=True)


class LinearArms(_Synthetic):
    """The reward is wₐ · x plus N(0, sd²) noise. x is N(0, I), and each run draws wₐ from N(0, I / features)."""

    sd: float = 1

    def check(self) -> None:
        super().check()
        self.check_number("sd", least=0)

    def pays_clicks(self) -> bool:
        return False

    def start(self) -> World:
        return LinearWorld(self.arms, self.features, self.sd)


class LogisticArms(_Synthetic):
    """The reward is 1 with probability σ(2 wₐ · x), with x and wₐ as in `LinearArms`."""

    def pays_clicks(self) -> bool:
        return True

    def start(self) -> World:
        return LogisticWorld(self.arms, self.features, 0.0)


class LinearWorld(World):
    def __init__(self, arms: int, features: int, sd: float) -> None:
        super().__init__(arms, features)
        self.weights = np.zeros((arms, features))
        self.sd = float(sd)

    def reset(self, rng: Random) -> None:
        for arm in range(self.means.size):
            for j in range(self.x.size):
                self.weights[arm, j] = rng.normal() / math.sqrt(self.x.size)

    def step(self, rng: Random) -> None:
        for j in range(self.x.size):
            self.x[j] = rng.normal()
        for arm in range(self.means.size):
            self.means[arm] = self.link(dot(self.weights[arm], self.x, self.x.size))

    def link(self, score: float) -> float:
        return score

    def reward(self, arm: int, rng: Random) -> float:
        return float(self.means[arm] + self.sd * rng.normal())


class LogisticWorld(CoinWorld, LinearWorld):
    def link(self, score: float) -> float:
        return 1.0 / (1.0 + math.exp(-2.0 * score))
