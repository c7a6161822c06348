"""Learns where each feature lies and how much it varies."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.vectors import copy
from polyarm.core.state import State
from polyarm.models.statistics.moments import welford


class Scaler(State):
    """Running moments of each feature, and a `centre` and `scale` that change only on `settle`.

    Everything is measured from `origin`, the first context, so that a Unix time loses no digits. A feature
    that has never varied has scale 0. One with two values has half their distance, however rare either is.
    """

    axes = {
        "origin": "features",
        "means": "features",
        "squares": "features",
        "other": "features",
        "centre": "features",
        "scale": "features",
    }

    def __init__(self, features: int, shrinks: bool = True) -> None:
        self.shrinks = shrinks
        self.count = 0.0
        self.origin = np.zeros(features)
        self.means = np.zeros(features)
        self.squares = np.zeros(features)
        # The one value besides the origin that the feature has taken: 0 for none yet, infinity for several.
        self.other = np.zeros(features)
        self.centre = np.zeros(features)
        self.scale = np.zeros(features)

    def update(self, x: Floats) -> bool:
        """Take in a context. True if some feature has outgrown its settled scale."""
        if self.count == 0.0:
            copy(x, self.origin)
        self.count = count = self.count + 1.0
        outgrown = 0
        for j in range(x.size):
            outgrown += self._take(j, x[j], count)
        return outgrown > 0

    def update_only(self, value: float) -> bool:
        """`update`, for a scaler of one number."""
        if self.count == 0.0:
            self.origin[0] = value
        self.count += 1.0
        return self._take(0, value, self.count)

    def _take(self, j: int, value: float, count: float) -> bool:
        value, other = value - self.origin[j], self.other[j]
        self.means[j], square = welford(self.means[j], count, value)
        self.squares[j] = squares = self.squares[j] + square
        outgrown = squares > 4.0 * count * self.scale[j] * self.scale[j]
        self.other[j] = other if (value == 0.0) | (value == other) else value if other == 0.0 else math.inf
        return bool(outgrown)

    def clear(self) -> None:
        self.count = 0.0
        for j in range(self.means.size):
            self.means[j] = self.squares[j] = self.other[j] = 0.0

    def variance(self, j: int) -> float:
        return float(self.squares[j] / max(self.count, 1.0))

    @outlined
    def settle(self) -> None:
        for j in range(self.scale.size):
            scale = math.sqrt(self.variance(j)) if self.other[j] == math.inf else abs(self.other[j]) / 2.0
            self.scale[j] = scale if self.shrinks else max(scale, self.scale[j])
            self.centre[j] = self.means[j]

    def varied(self) -> float:
        """How many features have a scale, or 1 if none has."""
        count = 0.0
        for scale in self.scale:
            count += 1.0 if scale > 0.0 else 0.0
        return max(count, 1.0)

    def standardise(self, x: Floats, out: Floats) -> None:
        for j in range(x.size):
            out[j] = (x[j] - self.origin[j] - self.centre[j]) / self.scale[j] if self.scale[j] > 0.0 else 0.0
