"""Numbers in a context that are codes, such as 999999 for "unknown"."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined
from polyarm.core.state import State
from polyarm.models.statistics.extremes import wild_extreme
from polyarm.models.statistics.scaler import Scaler

# A placeholder lies this many standard deviations from the mean or, among the first contexts, spans from the rest.
_DEVIATIONS, _SPANS = 120.0, 30.0
FEWEST_CONTEXTS = 8


class Placeholders(State):
    """A feature's first wild value is always read as a stand-in just beyond its other values, and so stays distinct."""

    axes = {"codes": "features", "stand_ins": "features"}

    def __init__(self, features: int) -> None:
        self.codes, self.stand_ins = np.full(features, math.inf), np.zeros(features)

    def read(self, x: Floats, out: Floats) -> None:
        for j in range(x.size):
            out[j] = self.stand_ins[j] if x[j] == self.codes[j] else x[j]

    def notice(self, x: Floats, seen: Scaler) -> None:
        for j in range(x.size if seen.count >= FEWEST_CONTEXTS else 0):
            centre, other = seen.origin[j] + seen.means[j], seen.other[j]
            variance = seen.variance(j) if other == math.inf else other * other
            if (x[j] - centre) ** 2 > _DEVIATIONS**2 * variance > 0.0 and self.codes[j] == math.inf:
                self.codes[j], self.stand_ins[j] = (
                    x[j],
                    centre + math.copysign(3.0 * math.sqrt(variance), x[j] - centre),
                )

    @outlined
    def look_back(self, columns: Floats, size: int) -> bool:
        """Is there a new one in the first contexts, given as a row for each feature?"""
        found = False
        for j in range(self.codes.size):
            for side in 1.0, -1.0:
                extreme, following, span = wild_extreme(columns[j], size, side, _SPANS, size - 4)
                if span > 0.0 and self.codes[j] == math.inf:
                    self.codes[j], self.stand_ins[j], found = extreme, following + 0.5 * side * span, True
        return found
