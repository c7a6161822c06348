"""Made-up rewards that stand for an arm's record, to teach it to another model."""

import numpy as np

from polyarm.bandit.arms.statistics import ArmStatistics
from polyarm.core.arrays import Floats

_MOST_ROWS = 200_000


def rewards_like(record: ArmStatistics) -> list[tuple[int, float]]:
    """Arms and rewards, mixed evenly, in which each arm has the mean and about the variance of its record."""
    rows: list[tuple[float, int, float]] = []
    share = min(_MOST_ROWS / max(record.counts.sum(), 1.0), 1.0)
    one_sign = (record.means >= 0).all() or (record.means <= 0).all()
    for arm in np.flatnonzero(record.counts).tolist():
        count, mean = record.counts[arm], record.means[arm]
        rewards = _two_values(int(np.ceil(share * count)), mean, record.squares[arm] / count, bool(one_sign))
        rows += [((turn + 0.5) / rewards.size, arm, reward) for turn, reward in enumerate(rewards.tolist())]
    return [(arm, reward) for _, arm, reward in sorted(rows)]


def _two_values(size: int, mean: float, variance: float, one_sign: bool) -> Floats:
    """0 and an amount, for what looks like clicks or orders. Otherwise, one on either side of the mean."""
    clicks = abs(variance - mean * (1.0 - mean)) < 1e-9
    if mean != 0.0 and one_sign and (clicks or 0.1 < variance / mean**2 < 10 * size):
        paying = max(round(size / (1.0 + variance / mean**2)), 1)
        paid: Floats = np.diff(np.floor(np.arange(size + 1) * paying / size + 0.5))
        return paid if clicks else paid * (mean * size / paying)
    signs = (-1.0) ** np.arange(size)
    return np.asarray(mean + (signs - signs.mean()) * np.sqrt(variance))
