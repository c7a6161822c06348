"""The latest rows, for models that go back to their data."""

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.numerics.vectors import copy
from polyarm.core.state import State


class Rows(State):
    """A ring. A slot whose arm is -1 is empty, or its arm has been removed."""

    def __init__(self, size: int, features: int) -> None:
        self.added = 0
        self.contexts = np.zeros((size, features))
        self.arms = np.full(size, -1)
        self.rewards = np.zeros(size)

    def add(self, x: Floats, arm: int, reward: float) -> None:
        slot = self.slot(-1)
        copy(x, self.contexts[slot])
        self.arms[slot], self.rewards[slot] = arm, reward
        self.added += 1

    def held(self) -> int:
        return min(self.added, self.arms.size)

    def slot(self, age: int) -> int:
        """Where the row stands that came `age` rows before the latest. The next will stand at age -1."""
        return (self.added - 1 - age) % self.arms.size

    def rearranged(self, moved: Ints, added: Ints) -> None:
        self.arms[:] = np.append(moved, -1)[self.arms]

    def sound(self, arms: int) -> bool:
        return self.added >= 0 and bool(np.all(self.arms < arms))
