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
        self._forgetting = _Window() if window else _Discount() if self.discount < 1.0 else _Never()

    def accumulate(self, x: Floats, arm: int, reward: float, weight: float) -> None:
        raise NotImplementedError

    def fade(self, factor: float) -> None:
        raise NotImplementedError

    def taken_out(self, arm: int, weight: float) -> None:
        """If that was the arm's last row, what rounding left must not set it apart from other empty arms."""

    def add(self, x: Floats, arm: int, reward: float, weight: float) -> None:
        self._forgetting.add(self, x, arm, reward, weight)


class _Never(State):
    """Each way of forgetting is a class, so that only the one in use is compiled."""

    def add(self, sums: Sums, x: Floats, arm: int, reward: float, weight: float) -> None:
        sums.accumulate(x, arm, reward, weight)

    def sum_afresh(self, sums: Sums) -> None:
        """Go back to the rows, if they are kept."""


class _Discount(_Never):
    def add(self, sums: Sums, x: Floats, arm: int, reward: float, weight: float) -> None:
        sums.fade(sums.discount)
        sums.accumulate(x, arm, reward, weight)


class _Window(_Never):
    @outlined
    def add(self, sums: Sums, x: Floats, arm: int, reward: float, weight: float) -> None:
        window = sums.window
        slot = window.slot(-1)
        self._replay(sums, slot, -1.0)
        window.add(x[: window.contexts.shape[1]], arm, reward)
        sums.window_weights[slot] = weight
        self._replay(sums, slot, 1.0)
        if slot + 1 == window.arms.size:  # Once a lap, so that rounding errors do not pile up.
            self.sum_afresh(sums)

    def sum_afresh(self, sums: Sums) -> None:
        sums.fade(0.0)
        for slot in range(sums.window.held()):
            self._replay(sums, slot, 1.0)

    @outlined
    def _replay(self, sums: Sums, slot: int, sign: float) -> None:
        window = sums.window
        if window.holds(slot):
            weight = sign * sums.window_weights[slot]
            sums.accumulate(window.contexts[slot], window.arms[slot], window.rewards[slot], weight)
            if sign < 0.0:
                sums.taken_out(window.arms[slot], -weight)
