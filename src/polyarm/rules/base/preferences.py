"""Rules that learn a preference for each arm, and choose by its softmax."""

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.numerics.vectors import copy, softmax
from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.rules.base.learner import Chooser


class PreferenceLearner(Chooser):
    weighted = True

    def __init__(self, model: Model, problem: Problem) -> None:
        super().__init__(model, problem)
        self.preferences = np.zeros(problem.arms)
        self._policy = np.zeros(problem.arms)
        self._current = False

    def to_probabilities(self, preferences: Floats, size: int) -> None:
        softmax(preferences, size, 1.0)

    def refresh(self) -> None:
        """Make `_policy` π over all the arms. It is worked out once for a choice and its update."""
        if not self._current:
            copy(self.preferences, self._policy)
            self.to_probabilities(self._policy, self._policy.size)
            self._current = True

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        if arms.size == self.preferences.size:
            self.refresh()
            copy(self._policy, out)
            return
        for i in range(arms.size):
            out[i] = self.preferences[arms[i]]
        self.to_probabilities(out, arms.size)

    def rearranged(self, moved: Ints, added: Ints) -> None:
        # A new arm starts level with the favourite. From 0 it might never be seen.
        self.preferences[added] = self.preferences[moved[moved >= 0]].max()
