"""The scale of the rewards that are not 0."""

import math

from polyarm.core.state import State
from polyarm.models.statistics.moments import welford

# With less noise than this, weights that overlap would be too sure of how they share an effect.
_LEAST_NOISE = 0.02


class Sizes(State):
    """Sizes are measured from the first, and their noise's variance in units of `unit`²."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.weight = self.mean = self.squares = self.first = 0.0
        self.noise = 0.5

    def vary(self) -> bool:
        """Clicks do not. Any other size may be that of one arm alone, such as its price."""
        return self.weight > 0.0 and (self.squares > 0.0 or abs(self.first) != 1.0)

    def unit(self, from_zero: bool) -> float:
        """Among zeros, sizes are amounts, so an untried arm's may be twice another's, however little they scatter."""
        return math.sqrt(self.squares / max(self.weight, 1.0) + self.mean**2 * (from_zero or self.squares == 0.0))

    def add(self, size: float, weight: float) -> None:
        self.first = self.first if self.weight else size
        self.weight += weight
        self.mean, square = welford(self.mean, self.weight / weight, size)
        self.squares += weight * square

    def correct_noise(self, error: float, whole: float) -> None:
        """A step of EM, from an error in units and the variance that was expected of it."""
        step = (self.noise / whole) ** 2 * (error * error - whole) / min(self.weight + 3.0, 300.0)
        self.noise = min(max(self.noise + step, _LEAST_NOISE), 2.0)
