"""Where each arm wins."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats
from polyarm.insight.binning import Binning
from polyarm.insight.conditions import Mask, find_condition

# Conditions are found for the arms that win most often.
_CONDITION_ARMS, _LEAST_SHARE = 50, 0.005


def best_of(values: Floats) -> Mask:
    """Which arms have each row's highest value. One with no value yet never has."""
    return np.asarray(values == np.fmax.reduce(values, axis=1, keepdims=True))


def mean_where(values: Any, counted: Any) -> Floats:
    """Down each column, over the rows that count; NaN if none does."""
    counts = counted.sum(axis=0)
    return np.asarray(np.where(counted, values, 0).sum(axis=0) / np.where(counts, counts, np.nan))


def wins_of(values: Floats, binnings: list[Binning]) -> pl.DataFrame:
    """A row for each column of the values."""
    best, shares, leads = _contest(values)
    share, ties = shares.mean(axis=0), best.sum(axis=1)
    conditions: list[str | None] = [None] * share.size
    precision, coverage = np.full((2, share.size), np.nan)
    for arm in np.argsort(-share, kind="stable")[:_CONDITION_ARMS]:
        # Where every arm ties, none wins.
        wins = best[:, arm] & (ties < max(share.size, 2))
        if wins.mean() >= _LEAST_SHARE and (found := find_condition(binnings, wins)):
            conditions[arm] = found.text
            precision[arm], coverage[arm] = wins[found.rows].mean(), found.rows[wins].mean()
    columns = {"share": share, "gain": mean_where(leads, ~np.isnan(leads))}
    described = {"condition": pl.Series(conditions, dtype=pl.String), "precision": precision, "coverage": coverage}
    return pl.DataFrame(columns | described, nan_to_null=True)


def wins_among(values: Floats, offers: Iterable[Iterable[Hashable]]) -> tuple[list[Any], pl.DataFrame]:
    """The same where each row has its own offer: the arms that ever win, and their rows, which have no condition."""
    best, shares, leads = _contest(values)
    arms: dict[Hashable, int] = {}
    named = (
        (name, wins) for offer, row in zip(offers, best, strict=True) for name, wins in zip(offer, row, strict=False)
    )
    winners = [arms.setdefault(name, len(arms)) for name, wins in named if wins]
    found = pl.DataFrame({"arm": winners, "share": shares[best] / len(values), "gain": leads[best]}, nan_to_null=True)
    found = found.group_by("arm", maintain_order=True).agg(pl.sum("share"), pl.mean("gain")).drop("arm")
    nothing = pl.lit(None, pl.Float64)
    return list(arms), found.with_columns(condition=nothing.cast(pl.String), precision=nothing, coverage=nothing)


def _contest(values: Floats) -> tuple[Mask, Floats, Floats]:
    """Which arms are best in each row, their shares of the win, and their leads over the next, which are else NaN."""
    best = best_of(values)
    padded = np.pad(np.nan_to_num(values, nan=-np.inf), ((0, 0), (1, 0)), constant_values=-np.inf)
    second = np.partition(padded, -2, axis=1)[:, -2:-1]
    leads = np.where(best, values - np.where(second > -np.inf, second, np.nan), np.nan)
    return best, best / np.maximum(best.sum(axis=1, keepdims=True), 1), leads
