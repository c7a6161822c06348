"""From a candidate's sums to its value and its lift, with their intervals.

With weights w, rewards r, the model's prediction q for the logged arm and d for the candidate's choice:

    ips     Σwr / n
    snips   Σwr / Σw, and so replay, whose weights come from a learner that runs along the log
    dm      Σd / n
    dr      Σd / n + Σw(r − q) / Σw, with the upper sum shrunk as in shrinkage.py

Shrinkage, or the direct method, has a bias that no variance shows. So both take the interval of the plain doubly
robust estimate, stretched if need be to hold their own value.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.evaluation.estimators.shrinkage import shrunk_correction
from polyarm.evaluation.estimators.sums import MOST_GROUPS, WeightedSums
from polyarm.evaluation.log.log import Codes, Log, fixed_draws
from polyarm.inference.intervals import Moments, Quantity, Uncertainty

ESTIMATORS = {
    "dr": "cross-fitted doubly robust",
    "ips": "inverse propensity scoring",
    "snips": "self-normalised inverse propensity scoring",
    "dm": "the direct method",
    "replay": "replay",
}
MODELLED = ("dr", "dm")
ALPHA = 0.05
# A bandit samples an arm most when luck has flattered it, which makes the error and its spread move together.
# On simulated Thompson logs that nearly doubles the misses on one side.
ADAPTIVE_ALPHA = ALPHA / 2
# Simulated logs of slates do not show that, if at least this share of the slates is random.
STEADYING_SHARE = 0.099
# Weights average 1 where the log supports a candidate. A shortfall counts when luck explains it this rarely.
SHORTFALL_ALPHA = 0.002


@dataclass(frozen=True)
class Estimate:
    """What a log says about one candidate."""

    value: Quantity
    lift: Quantity
    effective_rows: float
    effective_groups: float
    largest_weight: float
    #: The share of the candidate's choices that the log holds no evidence on.
    unsupported: float
    #: Where shrinkage cut the weights, if it did.
    cap: float | None = None


class Baseline:
    """The logged policy's own rewards, which every lift is paired with."""

    def __init__(self, reward: Floats, group: Ints, adaptive: bool = False, steady: bool = False) -> None:
        self.adaptive = adaptive
        self.alpha = ADAPTIVE_ALPHA if adaptive and not steady else ALPHA
        self.rows = len(reward)
        self.mean = float(reward.mean())
        lowest, highest = float(reward.min()), float(reward.max())
        self._two_valued = bool(np.all((reward == lowest) | (reward == highest)))
        if lowest == highest:
            # A log without one click does not show that clicks are impossible.
            lowest, highest = min(lowest, 0.0), max(highest, 1.0)
        self.range = (lowest, highest)
        sizes = np.bincount(group).astype(np.float64)
        self.groups = len(sizes)
        self.influence = (np.bincount(group, reward) - self.mean * sizes) / self.rows
        noise = Moments(self.mean)
        noise.add(reward)
        down, up = self.extremes(noise, self.mean)
        groups = self.rows**2 / float(sizes @ sizes)
        uncertainty = Uncertainty.of(self.influence, down / self.rows, up / self.rows, groups)
        self.value = Quantity(self.mean, self.mean, uncertainty, 0.0, self.range, self.alpha)

    def sums_factory(self, estimator: str) -> Callable[[], WeightedSums]:
        """Makes a candidate's empty sums, here or on a worker."""
        return functools.partial(WeightedSums, self.groups, 0.0 if estimator in MODELLED else self.mean)

    def extremes(self, noise: Moments, value: float) -> tuple[float, float]:
        """How far below and above a value the one more row of each bound lies."""
        if not self._two_valued:
            return noise.extremes()
        lowest, highest = self.range
        return max(value - lowest, 0.0), max(highest - value, 0.0)


def is_steady(log: Log) -> bool:
    """Whether it is a log of slates, each of whose rows had its part of an even share."""
    if log.position is None:
        return False
    return bool((log.propensity * log.sizes(np.arange(len(log)))).min() >= STEADYING_SHARE)


def groups_of(rows: int, unit: Codes | None = None) -> Ints:
    """Each row's group. A unit's rows stay together.

    Units are dealt at random: dealt in turn, a sorted log would give every group the same sum, and no variance.
    """
    units = rows if unit is None else int(unit.max()) + 1
    dealt = np.arange(units) if units <= MOST_GROUPS else fixed_draws().integers(MOST_GROUPS, size=units)
    return dealt if unit is None else dealt[unit]


def estimate(sums: WeightedSums, baseline: Baseline, estimator: str, learned: bool = False) -> Estimate:
    """Apply an estimator. The sums hold a model's predictions for "dr" and "dm", and none for the others."""
    lowest, highest = baseline.range
    rows, weight = max(float(sums.rows.sum()), 1.0), float(sums.weight.sum())
    modelled = estimator in MODELLED
    normalised = estimator != "ips" and weight > 0
    divisor = weight if normalised else rows

    direct = float(sums.direct.sum()) / rows
    correction = float(sums.correction.sum()) / divisor
    centre = value = direct + correction
    influence = (sums.direct - direct * sums.rows) / rows
    influence += (sums.correction - correction * (sums.weight if normalised else sums.rows)) / divisor

    cap = None
    if estimator == "dm":
        value = direct
    elif estimator == "dr":
        # A model flatters a policy that was learned from the same rows, so it earns no extra trust there.
        shrunk, cap = shrunk_correction(sums, damped=not learned)
        value = direct + shrunk / divisor
    if estimator != "ips":
        # With no matching row and no model, the logged mean stands in; the interval is then the whole range.
        value = min(max(value, lowest), highest) if modelled or weight > 0 else baseline.mean

    # The residuals of the one more row that each bound imagines.
    down, up = baseline.extremes(sums.residuals, baseline.mean if estimator == "ips" else value)
    if estimator == "ips":
        down, up = max(down - baseline.mean, 0.0), max(up + baseline.mean, 0.0)
    heavy, plain = sums.heavy_weight / divisor, 1 / baseline.rows
    extra = max(heavy - plain, 0.0)

    groups = min(sums.effective_groups, sums.effective_rows)
    unsupported = _unsupported(sums, rows)
    unknown = unsupported * (highest - lowest) if weight > 0 else math.inf
    own = Uncertainty.of(influence, heavy * down, heavy * up, groups)
    # On a row where the candidate differs, a high reward counts for the logged policy alone.
    fall, rise = max(extra * down, plain * up), max(extra * up, plain * down)
    paired = Uncertainty.of(influence - baseline.influence, fall, rise, groups)
    logged_low, logged_high = baseline.value.interval()
    return Estimate(
        Quantity(value, centre, own, unknown, baseline.range, baseline.alpha),
        Quantity(
            value - baseline.mean,
            centre - baseline.mean,
            paired,
            unknown,
            (lowest - logged_high, highest - logged_low),
            baseline.alpha,
        ),
        sums.effective_rows,
        sums.effective_groups,
        sums.largest_weight,
        unsupported,
        cap,
    )


def _unsupported(sums: WeightedSums, rows: float) -> float:
    mean = float(sums.weight.sum()) / rows
    if mean == 0:
        return 1.0
    influence = (sums.weight - mean * sums.rows) / rows
    groups = float(np.count_nonzero(sums.rows))
    _, above = Uncertainty.of(influence, 0.0, sums.heavy_weight / rows, groups).margins(SHORTFALL_ALPHA)
    shortfall = 1 - mean if mean + above < 1 - 1e-9 else 0.0
    return max(shortfall, sums.unseen / rows)
