"""Better, worse or cannot tell, and why."""

import math
from dataclasses import dataclass

from polyarm.evaluation.estimators.estimate import ALPHA, Baseline, Estimate
from polyarm.evaluation.log.log import FEWEST_ROWS
from polyarm.inference.intervals import anytime_alpha, sample_factor

BETTER, WORSE, CANNOT_TELL = "better", "worse", "cannot tell"
FEWEST_UNITS = 10
# Below this share, choices without support only widen the interval.
MOST_UNSUPPORTED = 0.05
# A lift of nothing needs endless rows, so the advice is for a lift of at least this share of the logged value.
SMALLEST_LIFT = 0.01


@dataclass(frozen=True)
class Verdict:
    word: str
    reason: str = ""
    #: About how many more rows like these would settle it, where more rows would.
    more_rows: int | None = None


def judge(estimate: Estimate, baseline: Baseline, candidates: int, objection: str = "") -> Verdict:
    """The verdict on one of several candidates, which share the chance of a wrong one (Bonferroni).

    An objection is a reason, found in the log itself, not to trust any interval.
    """
    if objection:
        return Verdict(CANNOT_TELL, objection)
    if estimate.unsupported > MOST_UNSUPPORTED:
        return Verdict(
            CANNOT_TELL,
            f"About {estimate.unsupported:.0%} of its choices are arms that the log never or barely shows in "
            "such rows (or whose propensities are overstated). More of the same rows will not help: log with "
            "a policy that tries them, such as Floor(policy).",
        )
    alpha = anytime_alpha(ALPHA / candidates) if baseline.adaptive else ALPHA / candidates
    if estimate.effective_rows < FEWEST_ROWS:
        more = _rounded(baseline.rows * (FEWEST_ROWS / max(estimate.effective_rows, 1) - 1))
        return Verdict(
            CANNOT_TELL,
            f"The log barely shows its choices: its effective rows come to {estimate.effective_rows:.0f}, "
            f"and a verdict needs {FEWEST_ROWS}. About {more:,} more rows would reach that.",
            more,
        )
    if estimate.effective_groups < FEWEST_UNITS:
        more = _rounded(baseline.rows * (FEWEST_UNITS / estimate.effective_groups - 1))
        return Verdict(
            CANNOT_TELL,
            f"A verdict needs {FEWEST_UNITS} units, and its rows count as "
            f"{estimate.effective_groups:.0f}. About {more:,} more rows, from new units, would reach that.",
            more,
        )
    low, high = estimate.lift.interval(alpha)
    if low > 0:
        return Verdict(BETTER)
    if high < 0:
        return Verdict(WORSE)
    low, high = estimate.lift.interval()
    if low <= 0 <= high:
        cause = "Its lift is within the noise."
    elif baseline.adaptive:
        cause = "Its lift stands out, but could be luck in a log that a bandit steered."
    else:
        cause = f"Its lift stands out alone, but could be luck among {candidates} candidates."
    target, needed = _rows_needed(estimate, baseline, alpha)
    more = _rounded(max(needed, baseline.rows / 10))
    return Verdict(CANNOT_TELL, f"{cause} About {more:,} more rows would show a lift of {target:+.3g}.", more)


def _rows_needed(estimate: Estimate, baseline: Baseline, alpha: float) -> tuple[float, float]:
    """A lift worth finding, and the further rows that would find it four times in five."""
    lowest, highest = baseline.range
    lift = estimate.lift
    size = max(abs(lift.value), SMALLEST_LIFT * (abs(baseline.mean) or highest - lowest))
    # The side that faces zero decides the verdict.
    jump = lift.uncertainty.fall if lift.value > 0 else lift.uncertainty.rise
    factor = sample_factor(math.hypot(lift.uncertainty.standard_error, jump), size, alpha)
    return math.copysign(size, lift.value), baseline.rows * (factor - 1)


def _rounded(rows: float) -> int:
    """To two figures: the advice is no finer."""
    return int(float(f"{min(max(rows, 10), 1e15):.2g}"))
