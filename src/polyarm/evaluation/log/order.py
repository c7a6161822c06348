"""Whether a log's rows were collected by a policy that changed as it went."""

import numpy as np
from scipy import special

from polyarm.evaluation.log.log import Log

PERIODS = 8
FALSE_ALARM = 1e-4


def looks_adaptive(log: Log) -> bool:
    """True if the propensities change along the rows, and the rows can be in the order of time."""
    rows = log.independent_rows()
    arm, propensity = log.arm[rows].astype(np.int64), log.propensity[rows]
    arms = len(log.arms)
    if log.wide:
        # Its arms have too few rows each. A policy that learns shows in its rewards, which take the arms' place.
        arm, arms = (log.reward[rows] > log.reward.mean()).astype(np.int64), 2
        propensity = propensity * log.sizes(rows)
    mean = np.bincount(arm, propensity, arms) / np.maximum(np.bincount(arm, minlength=arms), 1)
    if np.allclose(propensity, mean[arm], atol=0) or _sorted_by_outcome(log):
        return False

    # Pearson's test of period against arm and high or low propensity.
    kind = 2 * arm + (propensity > mean[arm] * (1 + 1e-9))
    period = np.arange(len(rows)) * PERIODS // len(rows)
    counts = np.bincount(kind * PERIODS + period, minlength=2 * arms * PERIODS).reshape(-1, PERIODS)
    counts = counts[counts.sum(axis=1) >= PERIODS]
    if len(counts) < 2:
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    statistic = ((counts - expected) ** 2 / np.maximum(expected, 1e-9)).sum()
    return bool(special.chdtrc((len(counts) - 1) * (PERIODS - 1), statistic) < FALSE_ALARM)


def _sorted_by_outcome(log: Log) -> bool:
    if not log.wide and np.count_nonzero(log.arm[1:] != log.arm[:-1]) < len(log.arms):
        return True
    for values in (log.reward, log.propensity):
        rises, falls = np.any(values[1:] > values[:-1]), np.any(values[1:] < values[:-1])
        if rises != falls:
            return True
    return False
