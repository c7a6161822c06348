"""The latest rows, for models that go back to their data."""

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.numerics.vectors import copy
from polyarm.core.state import State


class Rows(State):
    """A ring, of which the first `held()` slots are in use. A row's arm is -1 once that arm has been removed."""

    axes = {"contexts": "fixed features", "arms": "fixed", "rewards": "fixed"}

    def __init__(self, size: int, features: int) -> None:
        self.added = 0
        self.contexts, self.arms, self.rewards = np.zeros((size, features)), np.zeros(size, np.int64), np.zeros(size)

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

    def holds(self, slot: int) -> bool:
        """Is there a row in the slot, and is its arm still there?"""
        return bool(slot < self.added and self.arms[slot] >= 0)

    def arm_removed(self, arm: int, first: int, places: int) -> None:
        for slot in range(self.held()):
            if self.arms[slot] == arm:
                self.arms[slot] = -1
            elif self.arms[slot] >= first:
                self.arms[slot] -= places

    def sound(self, arms: int) -> bool:
        return self.added >= 0 and bool(np.all(self.arms < arms))
