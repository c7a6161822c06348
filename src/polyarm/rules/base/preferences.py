"""Rules that learn a preference for each arm, and choose by its softmax."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.vectors import copy, gather, largest, softmax
from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.rules.base.chooser import Chooser


class PreferenceLearner(Chooser):
    """An arm's preference is -∞ until it is first needed. It then starts level with the favourite, or at 0."""

    axes = {"preferences": "arms", "_policy": "arms"}
    weighted = True

    def __init__(self, model: Model, problem: Problem) -> None:
        super().__init__(model, problem)
        self.preferences = np.full(problem.arms, -math.inf)
        self._policy = np.zeros(problem.arms)
        self._current = self._levelled = False

    def to_probabilities(self, preferences: Floats, size: int) -> None:
        softmax(preferences, size, 1.0)

    def refresh(self) -> None:
        """Make `_policy` π over all the arms. It is worked out once for a choice and its update."""
        if not self._current:
            self.level()
            copy(self.preferences, self._policy)
            self.to_probabilities(self._policy, self._policy.size)
            self._current = True

    def level(self) -> None:
        if not self._levelled:
            self._level_new_arms()

    @outlined
    def _level_new_arms(self) -> None:
        favourite = largest(self.preferences, self.preferences.size)
        for arm in range(self.preferences.size):
            if self.preferences[arm] == -math.inf:
                self.preferences[arm] = favourite if favourite > -math.inf else 0.0
        self._levelled = True

    def preferences_of(self, arms: Ints, out: Floats) -> None:
        self.level()
        gather(self.preferences, arms, out)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        if arms.size == self.preferences.size:
            self.refresh()
            copy(self._policy, out)
        else:
            self.preferences_of(arms, out)
            self.to_probabilities(out, arms.size)

    def arms_changed(self) -> None:
        self._current = self._levelled = False
