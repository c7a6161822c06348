"""Checking a log's propensities against its own frequencies.

If the propensities are right, then among any rows picked out by what was known before the decision, the sum of
1 / propensity over one arm's rows is about the number of rows. Falling short only shows that the arm was
sometimes out of reach, which the estimators notice. Exceeding it cannot happen in a sound log.
"""

import numpy as np

from polyarm.core.arrays import Ints
from polyarm.core.errors import shown
from polyarm.evaluation.log.log import Log

# Standard errors. An alarm withholds every verdict, and there is a test for each arm in each bin.
ALARM_FOR_ARM = 4.0
ALARM_FOR_BIN = 5.0
# Propensities are often rounded: 0.33 for a third.
TOLERANCE = 0.02


def excess(log: Log, rows: Ints, bins: Ints | None = None) -> str | None:
    """Says which arm most surely appears too often in these rows, or in one bin of them, if any does."""
    alarm = ALARM_FOR_ARM if bins is None else ALARM_FOR_BIN
    if bins is None:
        bins = np.zeros(len(rows), np.int64)
    arms, count = len(log.arms), int(bins.max()) + 1
    cell, weight = bins * arms + log.arm[rows], 1 / log.propensity[rows]
    total = np.bincount(cell, weight, count * arms).reshape(count, arms)
    # Σw(w − 1) is an unbiased estimate of the sum's variance, and grows with any excess, which errs on the
    # safe side. One more row keeps it from vanishing where every propensity is 1.
    variance = np.bincount(cell, weight * (weight - 1), count * arms).reshape(count, arms) + 1
    expected = np.bincount(bins, minlength=count)[:, np.newaxis] * np.ones(arms)
    if log.eligibility is not None:
        sets = log.eligibility.of_row[rows]
        for each in range(count):
            expected[each] = log.eligibility.sets[sets[bins == each]].sum(axis=0)
    score = (total - (1 + TOLERANCE) * expected) / np.sqrt(variance)
    worst = np.unravel_index(score.argmax(), score.shape)
    if score[worst] < alarm:
        return None
    ratio = total[worst] / expected[worst]
    return f"{shown(log.arms[worst[1]])} appears {ratio:.2f} times as often as its propensities allow"
