"""What is learned about each group of weights: how large they are, how fast they drift, and how often they recur."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.intrinsics import greater, lesser
from polyarm.core.jit.options import outlined, reordered
from polyarm.core.numerics.maths import exp, log
from polyarm.core.state import State

# The priors among which each group chooses. The first stands for "does not matter". The last three multiply the
# weights too, for effects of all or nothing, as when a user always gives an item the same rating. No normal prior
# is sure enough of those, and without them every group that tells users apart would swell to make up for it.
VARIANCES = np.array([1e-5, 0.003, 0.012, 0.04, 0.12, 0.35, 1.0, 3.0, 8.0, 8.0, 8.0, 8.0])
GAINS = np.array([1.0] * 9 + [1.6, 2.6, 4.0])
# How likely each is at first, if the group matters.
_IF_IT_MATTERS = np.array([0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.3, 0.05, 1e-3, 1e-4, 1e-5])
_IF_IT_MATTERS /= _IF_IT_MATTERS.sum()
_FIRST_VARIANCE = float(_IF_IT_MATTERS @ VARIANCES)
# Losses count by half, as groups that overlap are judged apart. A prior that is out of favour can come back from here.
_TEMPER, _FURTHEST = 0.5, 20.0

# A group's record. Its prior's variance is 0 until it is first taught, and `GAIN` is in excess of 1.
VARIANCE, GAIN = range(2)
# The variance that each weight has gained by drifting; the logarithm of its pace, above the least; the mean square
# of the signal that moves that; and how many rewards come between two for one weight.
DRIFT, _LOG_PACE, _POWER, _GAP = range(2, 6)
# Fading counts of its weights that were taught and of those that were new, and the logarithm of their ratio.
_TAUGHT, _NEW, REUSE = range(6, 9)
# For each of a group's priors: its score, and the shift that it usually gives the log odds.
_SCORES, USUAL = range(2)

# The least and the most drift between two rewards for a weight, as logarithms of a share of its prior variance.
_LEAST_PACE, _MOST_PACE = -13.0, -4.0
# A larger step follows a change sooner, and more often forgets for no reason. The leak brings the pace down again.
_STEP, _LEAK = 0.4, 0.03


class Groups(State):
    """A group is a context's term with an arm's: all their pairs of values, or the one weight for values that match.

    Each prior is scored by how well it would have predicted the rewards that it had not yet seen (Dawid, 1984).
    So a pair of features that matters is soon learned fast, and one that does not adds no noise.
    """

    axes = {"records": "features features fixed fixed", "priors": "features features fixed fixed fixed"}

    def __init__(self, context_terms: int, arm_terms: int) -> None:
        self.records = np.zeros((context_terms, arm_terms, 2, REUSE + 1))
        self.priors = np.zeros((context_terms, arm_terms, 2, 2, VARIANCES.size))

    @outlined
    def clear(self) -> None:
        for i in range(self.records.shape[0]):
            for j in range(self.records.shape[1]):
                for kind in range(2):
                    self.records[i, j, kind, VARIANCE] = self.records[i, j, kind, GAIN] = 0.0
                    for k in range(VARIANCES.size):
                        self.priors[i, j, kind, _SCORES, k] = 0.0


def variance_of(record: Floats, odds: float) -> float:
    """`odds` is the prior probability that the group matters."""
    return float(record[VARIANCE] if record[VARIANCE] > 0.0 else VARIANCES[0] + odds * _FIRST_VARIANCE)


@reordered
def weigh(record: Floats, priors: Floats, odds: float, losses: Floats) -> None:
    """Set the group's variance and gain to their posterior means, given each prior's latest loss."""
    scores, best, whole, variance, gain = priors[_SCORES], -math.inf, 0.0, 0.0, 0.0
    for k in range(VARIANCES.size):
        scores[k] -= _TEMPER * losses[k]
        best = greater(best, scores[k])
    for k in range(VARIANCES.size):
        scores[k] = greater(scores[k] - best, -_FURTHEST)
        weight = (odds * _IF_IT_MATTERS[k] + (1.0 - odds) * (k == 0)) * exp(scores[k])
        whole, variance, gain = whole + weight, variance + weight * VARIANCES[k], gain + weight * (GAINS[k] - 1.0)
    record[VARIANCE], record[GAIN] = variance / whole, gain / whole


def count_uses(record: Floats, taught: int, new: int, gaps: float) -> None:
    """`gaps` is the sum of the times since the weights that are not new were last taught."""
    record[_TAUGHT], record[_NEW] = 0.999 * record[_TAUGHT] + taught, 0.999 * record[_NEW] + new
    record[REUSE] = log((record[_TAUGHT] + taught) / (record[_NEW] + taught))
    record[_GAP] += 0.01 * (gaps / (taught - new) - record[_GAP]) if taught > new else 0.0


def drift(record: Floats, variance: float, movement: float, pull: float, information: float) -> None:
    """Drift faster while errors pull the weights the way that they have been moving (Sutton, 1992)."""
    record[_POWER] = greater(record[_POWER] + (movement**2 - record[_POWER]) * 0.02, 0.04 * movement**2)
    step = _STEP * pull * movement / math.sqrt(record[_POWER] + 1e-200) - _LEAK * information
    record[_LOG_PACE] = lesser(
        greater(record[_LOG_PACE] + lesser(greater(step, -1.0), 1.0), 0.0), _MOST_PACE - _LEAST_PACE
    )
    record[DRIFT] += lesser(variance / (1.0 + record[_GAP]), 1.0) * exp(_LEAST_PACE + record[_LOG_PACE])
