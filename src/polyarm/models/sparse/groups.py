"""What is learned about each group of weights: how large they are, and how fast they drift."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.intrinsics import greater
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.maths import exp, log
from polyarm.core.numerics.vectors import largest
from polyarm.core.state import State
from polyarm.models.sparse.knobs import Knobs

# The prior variances among which each group chooses. The first stands for "does not matter".
VARIANCES = np.array([1e-5, 0.003, 0.012, 0.04, 0.12, 0.35, 1.0, 3.0, 8.0, 8.0, 8.0, 8.0])
GAINS = np.array([1.0] * 9 + [1.6, 2.6, 4.0])
# A group's record: its prior variance, or 0 until it is first taught; the variance that its weights have gained
# by drifting; and the logarithm of the drift at each reward, with the mean square of the signal that moves it.
VARIANCE, DRIFT, LOG_RATE, POWER, SEEN, HIT, GAP, REUSE, GAIN = range(9)


class Groups(State):
    """A group is a context's term with an arm's: all their pairs of values, or the one weight for values that match.

    Each variance is scored by how well it would have predicted the rewards that it had not yet seen (Dawid, 1984).
    So a pair of features that matters is soon learned fast, and one that does not adds no noise.
    """

    axes = {"offsets": "features features fixed fixed", "records": "features features fixed fixed", "scores": "features features fixed fixed"}

    def __init__(self, context_terms: int, arm_terms: int) -> None:
        self.records = np.zeros((context_terms, arm_terms, 2, 9))
        self.scores = np.zeros((context_terms, arm_terms, 2, VARIANCES.size))
        self.offsets = self.scores.copy()
        self._k = Knobs()
        slab = self._k.DECAY ** np.abs(np.arange(VARIANCES.size) - 4.0) * (VARIANCES[0] < VARIANCES)
        slab[-5:] *= [0.3, 0.05, 0.001, 0.0001, 0.00001]
        self._slab = slab / slab.sum()
        self._slab_mean = float(self._slab @ VARIANCES)
        self._weights = np.zeros(VARIANCES.size)

    def variance(self, record: Floats, odds: float) -> float:
        """`odds` is the prior probability that the group matters."""
        return float(record[VARIANCE] if record[VARIANCE] > 0.0 else VARIANCES[0] + odds * self._slab_mean)

    @outlined
    def weigh(self, record: Floats, scores: Floats, odds: float, errors: Floats, variances: Floats) -> None:
        """Under each prior variance, the prediction would have had this squared error, and expected that one."""
        weights = self._weights
        for k in range(scores.size):
            scores[k] -= self._k.TEMPER * errors[k]
        best = largest(scores, scores.size)
        for k in range(scores.size):
            scores[k] = greater(scores[k] - best, -self._k.CLAMP)
            weights[k] = odds * self._slab[k] * exp(scores[k])
        whole = (1.0 - odds) * exp(scores[0])
        variance, gain = whole * VARIANCES[0], 0.0
        for k in range(scores.size):
            whole, variance = whole + weights[k], variance + weights[k] * VARIANCES[k]
            gain += weights[k] * (GAINS[k] - 1.0)
        record[GAIN] = gain / whole if self._k.F == 0.0 else record[GAIN]
        record[VARIANCE] = variance / whole if self._k.F == 0.0 else record[VARIANCE]

    def follow(
        self, record: Floats, variance: float, movement: float, pull: float, information: float, level: bool
    ) -> None:
        """Drift faster while the errors pull the weights the way that they were already moving (Sutton, 1992)."""
        eta, leak = (self._k.ETA0, self._k.LEAK0) if level else (self._k.ETA, self._k.LEAK)
        record[POWER] = max(record[POWER] + (movement * movement - record[POWER]) * 0.02, 0.04 * movement * movement)
        step = eta * pull * movement / math.sqrt(record[POWER] + 1e-200) - leak * information
        record[LOG_RATE] = min(max(record[LOG_RATE] + min(max(step, -1.0), 1.0), 0.0), -self._k.MINRATE + self._k.MAXRATE)
        record[DRIFT] += min(variance, 1.0) * exp(record[LOG_RATE] + self._k.MINRATE)
