"""From a candidate's sums to its value and its lift, with their intervals.

With weights w, rewards r, the model's prediction q for the logged arm and d for the candidate's choice:

    ips     Σwr / n
    snips   Σwr / Σw, and so replay, whose weights come from a learner that runs along the log
    dm      Σd / n
    dr      Σd / n + Σw(r − q) / Σw, with the upper sum shrunk as in shrinkage.py

Shrinkage, or the direct method, has a bias that no variance shows. So both take the interval of the plain doubly
robust estimate, stretched if need be to hold their own value.
"""

import math
from dataclasses import dataclass

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.evaluation.estimators.shrinkage import shrunk_correction
from polyarm.evaluation.estimators.sums import MOST_GROUPS, Tally
from polyarm.evaluation.log.log import Codes, fixed_draws
from polyarm.inference.intervals import Moments, Uncertainty

ESTIMATORS = {
    "dr": "cross-fitted doubly robust",
    "ips": "inverse propensity scoring",
    "snips": "self-normalised inverse propensity scoring",
    "dm": "the direct method",
    "replay": "replay",
}
MODELLED = ("dr", "dm")
MISS = 0.05
# A bandit samples an arm most when luck has flattered it, which makes the error and its spread move together.
# On simulated Thompson logs that nearly doubles the misses on one side.
ADAPTIVE_MISS = MISS / 2
# Weights average 1 where the log supports a candidate. A shortfall counts when luck explains it this rarely.
SHORTFALL_MISS = 0.002

Interval = tuple[float, float]


@dataclass(frozen=True)
class Quantity:
    """An estimated number."""

    value: float
    #: The unbiased estimate, on which intervals are centred.
    centre: float
    uncertainty: Uncertainty
    #: What the rows without support could add or take away.
    unknown: float
    possible: Interval
    miss: float

    def interval(self, miss: float | None = None) -> Interval:
        """The 95% interval, or one with another chance of missing."""
        below, above = self.uncertainty.margins(miss or self.miss)
        least, most = self.possible
        # An estimate beyond what is possible (IPS gives them) keeps its width on the possible side.
        low = max(min(self.centre, most) - below - self.unknown, least)
        high = min(max(self.centre, least) + above + self.unknown, most)
        return min(low, self.value), max(high, self.value)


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

    def __init__(self, reward: Floats, group: Ints, adaptive: bool = False) -> None:
        self.adaptive = adaptive
        self.miss = ADAPTIVE_MISS if adaptive else MISS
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
        self.value = Quantity(self.mean, self.mean, uncertainty, 0.0, self.range, self.miss)

    def tally(self, estimator: str) -> Tally:
        """An empty one for a candidate."""
        return Tally(self.groups, 0.0 if estimator in MODELLED else self.mean)

    def extremes(self, noise: Moments, value: float) -> tuple[float, float]:
        """How far below and above a value the one more row of each bound lies."""
        if not self._two_valued:
            return noise.extremes()
        lowest, highest = self.range
        return max(value - lowest, 0.0), max(highest - value, 0.0)


def groups_of(rows: int, unit: Codes | None = None) -> Ints:
    """Each row's group. A unit's rows stay together.

    Units are dealt at random: dealt in turn, a sorted log would give every group the same sum, and no variance.
    """
    units = rows if unit is None else int(unit.max()) + 1
    dealt = np.arange(units) if units <= MOST_GROUPS else fixed_draws().integers(MOST_GROUPS, size=units)
    return dealt if unit is None else dealt[unit]


def estimate(tally: Tally, baseline: Baseline, estimator: str, learned: bool = False) -> Estimate:
    """Apply an estimator. The tally holds a model's predictions for "dr" and "dm", and none for the others."""
    lowest, highest = baseline.range
    rows, weight = max(float(tally.rows.sum()), 1.0), float(tally.weight.sum())
    modelled = estimator in MODELLED
    normalised = estimator != "ips" and weight > 0
    divisor = weight if normalised else rows

    direct = float(tally.direct.sum()) / rows
    correction = float(tally.correction.sum()) / divisor
    centre = value = direct + correction
    influence = (tally.direct - direct * tally.rows) / rows
    influence += (tally.correction - correction * (tally.weight if normalised else tally.rows)) / divisor

    cap = None
    if estimator == "dm":
        value = direct
    elif estimator == "dr":
        # A model flatters a policy that was learned from the same rows, so it earns no extra trust there.
        shrunk, cap = shrunk_correction(tally, damped=not learned)
        value = direct + shrunk / divisor
    if estimator != "ips":
        # With no matching row and no model, the logged mean stands in; the interval is then the whole range.
        value = min(max(value, lowest), highest) if modelled or weight > 0 else baseline.mean

    # The residuals of the one more row that each bound imagines.
    down, up = baseline.extremes(tally.residuals, baseline.mean if estimator == "ips" else value)
    if estimator == "ips":
        down, up = max(down - baseline.mean, 0.0), max(up + baseline.mean, 0.0)
    heavy, plain = tally.heavy_weight / divisor, 1 / baseline.rows
    extra = max(heavy - plain, 0.0)

    groups = min(tally.effective_groups, tally.effective_rows)
    unsupported = _unsupported(tally, rows)
    unknown = unsupported * (highest - lowest) if weight > 0 else math.inf
    own = Uncertainty.of(influence, heavy * down, heavy * up, groups)
    # On a row where the candidate differs, a high reward counts for the logged policy alone.
    fall, rise = max(extra * down, plain * up), max(extra * up, plain * down)
    paired = Uncertainty.of(influence - baseline.influence, fall, rise, groups)
    logged_low, logged_high = baseline.value.interval()
    return Estimate(
        Quantity(value, centre, own, unknown, baseline.range, baseline.miss),
        Quantity(
            value - baseline.mean,
            centre - baseline.mean,
            paired,
            unknown,
            (lowest - logged_high, highest - logged_low),
            baseline.miss,
        ),
        tally.effective_rows,
        tally.effective_groups,
        tally.largest_weight,
        unsupported,
        cap,
    )


def _unsupported(tally: Tally, rows: float) -> float:
    mean = float(tally.weight.sum()) / rows
    if mean == 0:
        return 1.0
    influence = (tally.weight - mean * tally.rows) / rows
    groups = float(np.count_nonzero(tally.rows))
    _, above = Uncertainty.of(influence, 0.0, tally.heavy_weight / rows, groups).margins(SHORTFALL_MISS)
    shortfall = 1 - mean if mean + above < 1 - 1e-9 else 0.0
    return max(shortfall, tally.unseen / rows)
