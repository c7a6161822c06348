"""Sums over past rewards that can fade, or cover only a window. Priors are kept apart, and never fade."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError
from polyarm.core.jit.options import outlined
from polyarm.core.spec import Spec
from polyarm.core.state import State
from polyarm.models.statistics.rows import Rows


def check_forgetting(model: Spec) -> None:
    model.check_number("discount", above=0, most=1, optional=True)
    model.check_number("window", least=1, most=100_000_000, whole=True, optional=True)
    if model.discount is not None and model.window is not None:  # type: ignore[attr-defined]
        raise InputError(f"{type(model).__name__}: give discount or window, not both.")


class Sums(State):
    """Subclasses say what is summed, in `accumulate` and `fade`."""

    axes = {"window_weights": "fixed"}

    def __init__(self, discount: float | None, window: int | None, features: int) -> None:
        self.discount = float(discount or 1.0)
        self.horizon = float(window or (1.0 / (1.0 - self.discount) if self.discount < 1.0 else math.inf))
        self.window, self.window_weights = Rows(window or 0, features), np.zeros(window or 0)

    def accumulate(self, x: Floats, arm: int, reward: float, weight: float) -> None:
        raise NotImplementedError

    def fade(self, factor: float) -> None:
        raise NotImplementedError

    def add(self, x: Floats, arm: int, reward: float, weight: float) -> None:
        if self.horizon < math.inf:
            self._forget_and_add(x, arm, reward, weight)
        else:
            self.accumulate(x, arm, reward, weight)

    @outlined
    def _forget_and_add(self, x: Floats, arm: int, reward: float, weight: float) -> None:
        window = self.window
        if window.arms.size == 0:
            self.fade(self.discount)
            self.accumulate(x, arm, reward, weight)
            return
        slot = window.slot(-1)
        self._replay(slot, -1.0)
        window.add(x[: window.contexts.shape[1]], arm, reward)
        self.window_weights[slot] = weight
        self._replay(slot, 1.0)
        if slot + 1 == window.arms.size:  # Summing afresh once a lap keeps rounding errors from piling up.
            self.fade(0.0)
            for slot in range(window.arms.size):
                self._replay(slot, 1.0)

    @outlined
    def _replay(self, slot: int, sign: float) -> None:
        window = self.window
        if window.holds(slot):
            weight = sign * self.window_weights[slot]
            self.accumulate(window.contexts[slot], window.arms[slot], window.rewards[slot], weight)
