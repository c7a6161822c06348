"""Checking a log's propensities against its own frequencies.

If the propensities are right, then among any rows picked out by what was known before the decision, the sum of
1 / propensity over one arm's rows is about the number of rows. Falling short only shows that the arm was
sometimes out of reach, which the estimators notice. Exceeding it cannot happen in a sound log.
"""

import numpy as np

from polyarm.core.arrays import Ints
from polyarm.core.errors import shown
from polyarm.evaluation.log.log import FEWEST_ROWS, Log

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
    if log.offers is not None:
        for each in range(count):
            expected[each] = log.offers.counts(rows[bins == each], arms)
    if log.wide:
        # Few of its arms have enough rows for an alarm of their own, so a last column pools them.
        total, variance, expected = (np.c_[each, each.sum(axis=1)] for each in (total, variance - 1, expected))
        variance += 1
    score = (total - (1 + TOLERANCE) * expected) / np.sqrt(variance)
    worst = np.unravel_index(score.argmax(), score.shape)
    if score[worst] < alarm:
        return None
    ratio = total[worst] / expected[worst]
    who = shown(log.arms[worst[1]]) if worst[1] < arms else "the average arm"
    return f"{who} appears {ratio:.2f} times as often as its propensities allow"


def looks_chained(log: Log, rows: Ints, position: Ints) -> bool:
    """Whether the propensities below the top seem to be those of a choice among the arms that were left.

    1 / propensity averages the count of arms that had a chance. In a chain, each position has one fewer.
    """
    sizes, lower = log.sizes(rows), position > 0
    share = 1 / (log.propensity[rows] * sizes)
    if lower.sum() < FEWEST_ROWS:
        return False
    error, chained = share[lower].std() / np.sqrt(lower.sum()), (1 - position / sizes)[lower].mean()
    found = share[lower].mean()
    return bool(abs(found - chained) <= ALARM_FOR_ARM * error + 1e-9 < 1 - TOLERANCE * (1 - chained) - found)
