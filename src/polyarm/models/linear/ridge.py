"""The textbook's ridge regression, and what every linear model shares with it."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.vectors import copy
from polyarm.core.problem import Problem
from polyarm.models.linear.prediction_cache import PredictionCache, Predictions
from polyarm.models.linear.regression import Regression
from polyarm.models.model import Beliefs
from polyarm.models.statistics.scaler import Scaler


class RegressionBeliefs(Beliefs):
    """A regression on the row (1, x). Subclasses have `update`, which must clear `_predictions`, and `noise`."""

    def __init__(self, problem: Problem, penalty: float, discount: float | None, window: int | None) -> None:
        self.fit = Regression(problem.arms, 1 + problem.features, penalty, discount, window)
        self.rewards = Scaler(1)
        self._row = np.ones(1 + problem.features)
        self._predictions = PredictionCache(problem.arms, problem.features) if problem.batches else Predictions()

    def read(self, x: Floats) -> None:
        copy(x, self._row[1:])

    @outlined
    def foresee(self, contexts: Floats) -> None:
        self._predictions.clear()
        for row in range(contexts.shape[0]):
            self.read(contexts[row])
            self._predictions.add(contexts[row], self._row)

    def consider(self, x: Floats, arms: Ints) -> None:
        self.prepare(x, arms)

    def prepare(self, x: Floats, arms: Ints) -> None:
        if not self._predictions.find(x):
            self.read(x)
        for arm in arms:
            self.fit.ready(arm)

    def prediction(self, arm: int) -> float:
        return self._predictions.mean(self.fit, self._row, arm)

    def variance(self, arm: int) -> float:
        return self._predictions.variance(self.fit, self._row, arm)

    def mean(self, arm: int) -> float:
        return self.prediction(arm)

    def width(self, arm: int) -> float:
        return math.sqrt(self.variance(arm))

    def count(self, arm: int) -> float:
        return self.fit.count(arm)


class RidgeBeliefs(RegressionBeliefs):
    def __init__(self, problem: Problem, ridge: float, discount: float | None, window: int | None) -> None:
        super().__init__(problem, ridge, discount, window)
        self._noise = 0.0  # Until a rule asks for it.

    def update(self, x: Floats, arm: int, reward: float) -> None:
        self._predictions.clear()
        self._noise = 0.0
        self.rewards.update_only(reward)
        self.read(x)
        self.fit.add(self._row, arm, reward, 1.0)

    def noise(self) -> float:
        if self._noise == 0.0:
            variance = self.rewards.variance(0)
            self._noise = math.sqrt(self.fit.noise_variance(variance)) if variance > 0.0 else 1.0
        return self._noise
