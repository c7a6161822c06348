"""Each arm's plain record of rewards, and the bias that propensities reveal in it."""

import math

import numpy as np

from polyarm.core.jit.options import outlined
from polyarm.models.statistics.moments import ArmMoments


class ArmStatistics(ArmMoments):
    """A log that showed an arm mostly where it does well makes its plain mean too high.

    Weighting by 1 / propensity removes that bias, but adds noise, and is all noise where there is no bias, as
    in a bandit's own traffic. So the weighted mean is used only when it differs from the plain one by more
    than chance: in part from 3 standard errors, and in full from 4.
    """

    axes = {"mean_weights": "arms", "weight_squares": "arms", "products": "arms", "product_squares": "arms"}

    def __init__(self, arms: int) -> None:
        super().__init__(arms)
        self.mean_weights = np.zeros(arms)
        self.weight_squares = np.zeros(arms)
        # Sums of (weight - its mean) · (reward - its mean), and of their squares.
        self.products = np.zeros(arms)
        self.product_squares = np.zeros(arms)

    def update(self, arm: int, reward: float, propensity: float) -> None:
        self.add(arm, reward)
        if propensity > 0.0:  # A row without one counts with the arm's mean weight, which changes no sum.
            n, weight, deviation = self.counts[arm], 1.0 / max(propensity, 1e-12), reward - self.means[arm]
            excess = weight - self.mean_weights[arm] if self.mean_weights[arm] > 0.0 else 0.0
            self.mean_weights[arm] = weight - excess + excess / n
            self.weight_squares[arm] += excess * (weight - self.mean_weights[arm])
            self.products[arm] += excess * deviation
            self.product_squares[arm] += (excess * deviation) ** 2

    @outlined
    def correction(self, arm: int) -> tuple[float, float]:
        """What to add to the plain mean, and the share of the count that is then left."""
        n, weight = self.counts[arm], self.mean_weights[arm]
        by_chance = max(self.product_squares[arm], self.weight_squares[arm] * self.squares[arm] / n)
        if by_chance == 0.0:
            return 0.0, 1.0
        trust = min(max(abs(self.products[arm]) / math.sqrt(by_chance) - 3.0, 0.0), 1.0)
        unevenness = self.weight_squares[arm] / (n * weight * weight)
        return trust * self.products[arm] / (n * weight), 1.0 / (1.0 + trust * trust * unevenness)
