"""What is wrong with a log, or worth knowing about it, in plain words."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import listed, shown
from polyarm.evaluation.log.balance import excess, looks_chained
from polyarm.evaluation.log.log import FEWEST_ROWS, SAMPLE_ROWS, Codes, Log, thinned
from polyarm.tables.table import lookalikes

BINS = 10
MOST_CATEGORIES = 40
# A column that orders the rewards this well is the reward under another name.
GIVEAWAY_AREA, GIVEAWAY_CORRELATION = 0.995, 0.9995
FEWEST_EVENTS = 10
CHAINED = (
    "Below the top, the propensities look like those of a choice among the arms that were left, as chained calls of "
    "decide give. The values are then biased. Expected each arm's chance of its position, as decide_slate gives."
)


@dataclass
class Findings:
    notes: list[str] = field(default_factory=list)
    #: Context columns that cannot have been known before the decision.
    leaks: list[str] = field(default_factory=list)
    #: Why no verdict can be trusted, if so.
    objection: str = ""


def examine(log: Log) -> Findings:
    findings = Findings(list(log.notes))
    if log.kept is not None and not log.kept.all():
        findings.notes.append(f"{np.sum(~log.kept):,} decisions that are unsettled or have no reward were left out.")
    if not log.changing:
        findings.notes += _arm_notes(log)
    if log.reward.min() == log.reward.max():
        findings.objection = f"Every reward in the log is {log.reward[0]:g}, so nothing tells arms apart."

    rows = log.independent_rows()
    mismatch = excess(log, rows)
    if log.position is not None:
        slots = _one_for_each_position(log, log.position)
        position = log.position[slots].astype(np.int64)
        mismatch = mismatch or excess(log, slots, position)
        if looks_chained(log, slots, position):
            findings.notes.append(CHAINED)
    if mismatch:
        findings.objection = f"Sample-ratio alarm: {mismatch}. They are wrong, or rows were lost or filtered out."
    if (contexts := log.contexts(rows)) is not None:
        reward_rank = _ranks(pl.Series(log.reward[rows]))
        for column in contexts:
            # A vector or a list of tags has no one value to rank or to bin.
            if not column.dtype.is_nested():
                _examine_column(column, log, rows, reward_rank, findings, balanced=not mismatch)
    if findings.objection:
        findings.notes.append(findings.objection)
    return findings


def _arm_notes(log: Log) -> list[str]:
    notes, counts = [], np.bincount(log.arm, minlength=len(log.arms))
    if never := log.arms[log.shown :]:
        notes.append(f"The log never shows {listed(never)}. It shows {listed(log.arms[: log.shown])}.")
    if barely := [arm for arm, count in zip(log.arms, counts, strict=True) if 0 < count < FEWEST_ROWS]:
        notes.append(f"Fewer than {FEWEST_ROWS} rows each show {listed(barely)}.")
    return [*notes, *filter(None, [lookalikes(log.arms)])]


def _one_for_each_position(log: Log, position: Codes) -> Ints:
    """A sample in which the rows at any one position are of different units."""
    rows = thinned(np.arange(len(log)), SAMPLE_ROWS)
    if log.unit is None:
        return rows
    keys = log.unit[rows].astype(np.int64) * (int(position.max()) + 1) + position[rows]
    return rows[np.unique(keys, return_index=True)[1]]


def _examine_column(
    column: pl.Series, log: Log, rows: Ints, reward_rank: Floats, findings: Findings, balanced: bool
) -> None:
    # Polars takes some names as patterns.
    title, name, column = column.name, shown(column.name), column.alias("")
    if column.dtype in (pl.String, pl.Categorical):
        bins = _categories(column)
        # Each category stands at its mean reward.
        means = np.bincount(bins, reward_rank) / np.maximum(np.bincount(bins), 1)
        rank = _ranks(pl.Series(means[bins])) if len(rows) >= FEWEST_EVENTS * len(means) else None
    else:
        rank = _ranks(column)
        bins = (rank * BINS).astype(np.int64)

    if rank is not None and _gives_away(rank, log.reward[rows], reward_rank):
        findings.leaks.append(title)
        findings.notes.append(
            f"The context column {name} gives away the reward, so it cannot have been known before the "
            "decision. It was left out."
        )
    elif balanced and (found := excess(log, rows, bins)):
        findings.leaks.append(title)
        findings.objection = (
            f"The context column {name} gives away the arm: for some of its values, {found}. If it was recorded "
            "after the decision, leave it out; if not, the propensities are wrong."
        )
    elif _settles_the_arm(bins, log.arm[rows].astype(np.int64)):
        findings.notes.append(
            f"The context column {name} gives away the arm, so the log holds no like-for-like comparison."
        )


def _ranks(column: pl.Series) -> Floats:
    """Mid-ranks in [0, 1), with missing values first."""
    missing = column.null_count()
    if missing == len(column):
        return np.zeros(missing)
    rank = (column.to_physical().cast(pl.Float64).rank() + missing).fill_null((missing + 1) / 2)
    return (rank.to_numpy().astype(np.float64) - 1) / len(column)


def _categories(column: pl.Series) -> Ints:
    """A bin for each common category, and one for all the rest."""
    codes = column.cast(pl.String).rank("dense").fill_null(0).to_numpy().astype(np.int64)
    place = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return np.asarray(np.minimum(place[codes], MOST_CATEGORIES))


def _gives_away(rank: Floats, reward: Floats, reward_rank: Floats) -> bool:
    if min(len(reward) - FEWEST_ROWS, np.ptp(rank), np.ptp(reward_rank)) <= 0:
        return False
    paid = reward > reward.min()
    if FEWEST_EVENTS <= paid.sum() <= len(paid) - FEWEST_EVENTS:
        # The area under the ROC curve, in whichever direction the column runs.
        area = 0.5 + abs(rank[paid].mean() - rank[~paid].mean())
        # When few rows pay, a column that merely narrows them down has a high area too.
        if 1 - area < min(1 - GIVEAWAY_AREA, paid.mean() / 20):
            return True
    return bool(abs(np.corrcoef(rank, reward_rank)[0, 1]) > GIVEAWAY_CORRELATION and np.ptp(reward[paid]) > 0)


def _settles_the_arm(bins: Ints, arm: Ints) -> bool:
    arms = int(arm.max()) + 1
    counts = np.bincount(bins * arms + arm, minlength=(int(bins.max()) + 1) * arms).reshape(-1, arms)
    others = len(arm) - counts.sum(axis=0).max()
    return bool(others >= FEWEST_ROWS and len(arm) - counts.max(axis=1).sum() < 0.01 * others)
