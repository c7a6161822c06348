"""One model for all arms, which it knows by their features."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.vectors import copy
from polyarm.core.problem import Problem
from polyarm.models.model import Beliefs, Model

# How many rewards an arm needs before its own record counts as much as its features do, until data say.
_FIRST_DOUBT = 0.1


class SharedBeliefs(Beliefs):
    """Q(x, a) = model(the arm's features, x) + the arm's own offset.

    The offset is the arm's mean error, shrunk toward 0 by how much arms have been seen to differ from what
    their features say. So a new arm starts from its features, and two arms with the same ones can part.
    """

    axes = {"inner": "pooled", "counts": "arms", "errors": "arms"}

    def __init__(self, model: Model, problem: Problem) -> None:
        assert problem.arm_features is not None
        self.descriptions = problem.arm_features.view()  # The bandit's own table, which it keeps as arms come and go.
        self.descriptions.flags.writeable = False
        self.pairs = joint_columns(problem, products=model.linear)
        self.pairs.flags.writeable = False
        self.inner = model.start(Problem((0,), len(self.pairs), first_names=problem.first_names))
        self.counts = np.zeros(problem.arms)
        self.errors = np.zeros(problem.arms)
        # Sums over pairs of errors on one arm, whose ratio is the variance of the offsets.
        self.agreement = self.pair_count = 0.0
        # Each side starts with the constant 1, so that a pair is a product, or one feature alone.
        self._description, self._context = np.ones(1 + self.descriptions.shape[1]), np.ones(1 + problem.features)
        self._joint = np.zeros(len(self.pairs))
        self._only = np.zeros(1, np.int64)
        self._focus = -1

    def consider(self, x: Floats, arms: Ints) -> None:
        copy(x, self._context[1:])
        self._focus = -1

    @outlined
    def _look_at(self, arm: int) -> None:
        if arm != self._focus:
            copy(self.descriptions[arm], self._description[1:])
            for j in range(self._joint.size):
                self._joint[j] = self._description[self.pairs[j, 0]] * self._context[self.pairs[j, 1]]
            self.inner.consider(self._joint, self._only)
            self._focus = arm

    def update(self, x: Floats, arm: int, reward: float) -> None:
        self.consider(x, self._only)
        self._look_at(arm)
        if self.inner.count(0) > 0.0:
            # An error tells less about the arm while the shared model is itself unsure.
            weight = 1.0 / (1.0 + self.inner.width(0) ** 2) ** 2
            error = weight * (reward - self.inner.mean(0))
            damping = 1.0 / (1.0 + self.counts[arm])  # A much-played arm is still only one arm.
            self.agreement += damping * damping * error * self.errors[arm]
            self.pair_count += damping * damping * weight * self.counts[arm]
            self.counts[arm] += weight
            self.errors[arm] += error
        self.inner.update(self._joint, 0, reward)
        self._focus = -1

    def close_batch(self) -> None:
        self.inner.close_batch()
        self._focus = -1

    def _offset_variance(self, arm: int) -> float:
        """What is still unknown of the arm's offset, in units of the noise's variance."""
        doubt = (max(self.agreement, 0.0) / self.inner.noise() ** 2 + 1.0) / (self.pair_count + 1.0 / _FIRST_DOUBT)
        return float(doubt / (1.0 + doubt * self.counts[arm]))

    def mean(self, arm: int) -> float:
        self._look_at(arm)
        return float(self.inner.mean(0) + self._offset_variance(arm) * self.errors[arm])

    def width(self, arm: int) -> float:
        self._look_at(arm)
        return math.sqrt(self.inner.width(0) ** 2 + self._offset_variance(arm))

    def noise(self) -> float:
        return self.inner.noise()

    def count(self, arm: int) -> float:
        return float(self.counts[arm])


def joint_columns(problem: Problem, products: bool) -> Ints:
    """The (arm feature, context feature) behind each column, in an order that growth only appends to."""
    assert problem.arm_features is not None
    pairs = {(0, 0): None}
    for described, features in (*problem.growth, (problem.arm_features.shape[1], problem.features)):
        pairs |= {(i, j): None for i in range(described + 1) for j in range(features + 1) if products or i * j == 0}
    return np.array(list(pairs)[1:], np.int64).reshape(-1, 2)
