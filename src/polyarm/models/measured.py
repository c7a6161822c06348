"""Standard errors for a model that has no posterior."""

import math

from polyarm.core.arrays import Floats, Ints
from polyarm.models.model import Beliefs
from polyarm.models.statistics.reward_scale import RewardScale


class Measured(Beliefs):
    """Other beliefs, with a `spread` from the scatter of the rewards."""

    def __init__(self, inner: Beliefs, arms: int) -> None:
        self.inner = inner
        self.scale = RewardScale(arms)

    def foresee(self, contexts: Floats) -> None:
        self.inner.foresee(contexts)

    def consider(self, x: Floats, arms: Ints) -> None:
        self.inner.consider(x, arms)

    def update(self, x: Floats, arm: int, reward: float) -> None:
        self.inner.update(x, arm, reward)
        self.scale.update(arm, reward)

    def close_batch(self) -> None:
        self.inner.close_batch()

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        self.inner.correct(arm, shift, efficiency)

    def mean(self, arm: int) -> float:
        return self.inner.mean(arm)

    def count(self, arm: int) -> float:
        return self.inner.count(arm)

    def spread(self, arm: int) -> float:
        return math.sqrt(self.scale.arm_variance(arm)) * self.inner.width(arm)
