"""Each arm's probability of being the best, by integration."""

import math

import numpy as np
from numpy.polynomial import legendre

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.vectors import fill, normalise
from polyarm.core.state import State
from polyarm.models.model import Beliefs

_ORDER = 8
_MOST_PANELS = 10_000  # A dozen is usual.
_POINTS, _WEIGHTS = legendre.leggauss(_ORDER)
_TO_SERIES = np.ascontiguousarray(np.linalg.inv(legendre.legvander(_POINTS, _ORDER - 1)))
# From a density's values at the points, its integral from -1 to each of them.
_PARTIAL = np.ascontiguousarray(legendre.legvander(_POINTS, _ORDER) @ legendre.legint(_TO_SERIES, lbnd=-1))


class ProbabilityOfBest(State):
    """P(a is best) = ∫ fₐ(v) Π F_b(v) dv over the other arms b, for independent posteriors.

    The integral is taken from the top down, in Gauss-Legendre panels that shrink until they are accurate.
    The error is below 1e-5, and the cost is linear in the number of arms.
    """

    def __init__(self, arms: int) -> None:
        self._outlines = np.zeros((arms, 5))
        self._below = np.zeros(arms)
        self._masses = np.zeros(arms)
        self._ratios = np.zeros((arms, _ORDER))
        self._densities = np.zeros(_ORDER)
        self._all_below = np.zeros(_ORDER)

    @outlined
    def probabilities(self, beliefs: Beliefs, arms: Ints, out: Floats) -> None:
        size, outlines = arms.size, self._outlines
        bottom = top = -math.inf
        for i in range(size):
            outline = beliefs.outline(arms[i])
            for j in range(5):
                outlines[i, j] = outline[j]
            bottom, top = max(bottom, outline[0]), max(top, outline[1])
        fill(out, size, 0.0)
        fill(self._below, size, 1.0)
        step, left = top - bottom, 1.0
        for _ in range(_MOST_PANELS):
            if not (top > bottom and left > 1e-8):
                break
            for i in range(size):  # No panel may step over a narrow posterior.
                if outlines[i, 1] > bottom:
                    step = min(step, max(top - outlines[i, 1], (outlines[i, 1] - outlines[i, 0]) / 4.0))
            error = self._try_panel(beliefs, size, top, step, left)
            if error > 1.0 and top - step / 1024.0 < top:
                step *= 0.5
                continue
            left = 1.0
            for i in range(size):
                out[i] += self._wins(i) * step
                self._below[i] = max(self._below[i] - self._masses[i], 0.0)
                left *= self._below[i]
            top -= step
            step *= 2.0 if error < 0.02 else 1.0
        normalise(out, size)

    def _wins(self, i: int) -> float:
        result = 0.0
        for point in range(_ORDER):
            result += 0.5 * _WEIGHTS[point] * self._ratios[i, point] * self._all_below[point]
        return result

    def _try_panel(self, beliefs: Beliefs, size: int, top: float, step: float, before: float) -> float:
        """Work out the panel below `top`. Returns its error, as a multiple of what is allowed."""
        densities, roughness, after = self._densities, 0.0, 1.0
        fill(self._all_below, _ORDER, 1.0)
        for i in range(size):
            _, high, first, second, third = self._outlines[i]
            fill(self._ratios[i], _ORDER, 0.0)
            mass = last = next_to_last = 0.0
            if high > top - step:
                for point in range(_ORDER):
                    density = beliefs.density(top - 0.5 * step * (1.0 + _POINTS[point]), first, second, third)
                    densities[point] = density
                    mass += 0.5 * step * _WEIGHTS[point] * density
                    last += _TO_SERIES[_ORDER - 1, point] * density
                    next_to_last += _TO_SERIES[_ORDER - 2, point] * density
                for point in range(_ORDER):
                    above = 0.0
                    for other in range(_ORDER):
                        above += _PARTIAL[point, other] * densities[other]
                    below = max(self._below[i] - 0.5 * step * above, 1e-12)
                    self._all_below[point] *= below
                    self._ratios[i, point] = densities[point] / below
            self._masses[i] = mass
            roughness = max(roughness, (abs(last) + abs(next_to_last)) * step)
            after *= max(self._below[i] - mass, 0.0)
        # The arms' wins in the panel must add up to the chance that the highest value lies in it.
        wins = 0.0
        for i in range(size):
            wins += self._wins(i) * step
        return max(roughness * before / 2e-3, abs(wins - (before - after)) / 1e-6)
