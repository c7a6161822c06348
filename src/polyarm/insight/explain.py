"""`explain`: which features matter to each arm, and where does each arm win?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, shown
from polyarm.core.forks import check_polars
from polyarm.core.numerics.random import seed_word
from polyarm.core.spec import count
from polyarm.insight.binning import Binning, binnings_of
from polyarm.insight.conditions import Mask, find_condition
from polyarm.insight.effects import describe
from polyarm.insight.explanation import NEGLIGIBLE, Explanation
from polyarm.insight.sample import Sample, draw_sample
from polyarm.simulation.progress import progress_bar

MOST_ROWS, MOST_ARMS = 100_000, 100_000
# The most values, and the most contexts, that the bandit is asked for at once.
_CELLS, _BATCH_ROWS = 5_000_000, 20_000
# Conditions are made of the features that most often change the winner, for the arms that win most often.
_CONDITION_FEATURES, _CONDITION_ARMS, _LEAST_SHARE = 8, 50, 0.005
# An effect gets no direction below this share of the largest importance, or of the mean gain.
_NEGLIGIBLE = 0.02


def explain(
    bandit: Bandit,
    contexts: Any,
    rows: int = 2000,
    seed: int | None = 0,
    progress: bool | None = None,
    encoding: str | None = None,
) -> Explanation:
    """What a contextual bandit has learned, from its values on a sample of up to `rows` of the `contexts`.

    A feature's importance to an arm is sqrt(mean(d²) / 2), where d is the change in the arm's value when a context
    takes that feature from another: the standard deviation of its total effect (Jansen, 1999).

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["tea", "ice"], pa.PerContext(pa.Greedy()))
    >>> bandit.update_many(["tea", "ice"], [1, 1], contexts=[{"season": "winter"}, {"season": "summer"}])
    >>> explain(bandit, {"season": ["winter", "summer"]}).wins()["arm", "share", "condition"].rows()
    [('tea', 0.5, 'season = winter'), ('ice', 0.5, 'season = summer')]
    """
    _check(bandit)
    check_polars()
    # A copy, so that a bandit still at work is explained as it stood at one moment.
    bandit = bandit.greedy()
    size = min(count("rows", rows, least=2, most=MOST_ROWS), _CELLS // len(bandit.arms))
    sample = draw_sample(bandit, contexts, size, np.random.default_rng(int(seed_word(seed))), encoding)
    binnings = list(map(binnings_of, sample.columns))
    changed, donors = _pairs(len(sample.values), size)
    before, measured = sample.values[changed], []
    with progress_bar("Explaining", progress) as show:
        for at, after in enumerate(_swapped(sample, changed, donors)):
            measured.append(_measure(sample.columns.to_series(at), binnings[at], changed, donors, before, after))
            show((at + 1) / len(binnings))
    importances, effects, switches = map(np.array, zip(*measured, strict=True))
    decisive = [at for at in np.argsort(-switches, kind="stable")[:_CONDITION_FEATURES] if switches[at] != 0]
    wins = _wins(sample.values, [binning for at in decisive for binning in binnings[at]])
    gain = np.nansum(wins["share"].to_numpy() * wins["gain"].to_numpy())
    effects[importances <= _NEGLIGIBLE * np.nanmax(importances, initial=gain)] = NEGLIGIBLE
    features, rows = sample.columns.columns, len(sample.values)
    return Explanation(bandit.arms, features, wins, importances, effects, switches, rows, sample.total)


def _measure(
    column: pl.Series, binnings: list[Binning], rows: Ints, donors: Ints, before: Floats, after: Floats
) -> tuple[Floats, Any, Floats]:
    """One feature's importance and effect for each arm, and how often it changes the winner."""
    # Pairs that agree are always known to change nothing, so they must not stand in for unknown ones.
    column = column.alias("feature")
    differ = column[rows].ne_missing(column[donors]).to_numpy()
    before, after = before[differ], after[differ]
    changes, old, new = after - before, _best(before), _best(after)
    importances = np.sqrt(differ.mean() * _mean(changes**2 / 2, ~np.isnan(changes)))
    switches = differ.mean() * _mean(~(old & new).any(axis=1), old.any(axis=1) & new.any(axis=1))
    unknown = "unknown" if differ.any() else "the same in every context" if column.count() else "never given"
    effects = np.where(np.isnan(importances), unknown, describe(binnings, rows[differ], donors[differ], changes))
    return importances, effects, switches


def _check(bandit: Bandit) -> None:
    if not isinstance(bandit, Bandit):
        raise InputError(f"Expected a Bandit that has learned from contexts, but got {shown(bandit)}.")
    if not bandit.features and not bandit.policy.keyed:
        raise InputError(f"{bandit!r} has not learned from a context, so it has no features. See its summary().")
    if len(bandit.arms) > MOST_ARMS:
        raise InputError(f"The bandit has {len(bandit.arms):,} arms, and explain takes {MOST_ARMS:,} at most.")


def _pairs(rows: int, most: int) -> tuple[Ints, Ints]:
    """Each row of the shuffled sample with the next. Few rows have several partners each, or all there are."""
    turns = min(most // rows, rows - 1)
    changed = np.tile(np.arange(rows), turns)
    return changed, (changed + np.repeat(np.arange(1, turns + 1), rows)) % rows


def _swapped(sample: Sample, rows: Ints, donors: Ints) -> Iterator[Floats]:
    """For each feature in turn, the values of the rows with the donors' values of it."""
    features = sample.columns.width
    together = max(1, min(_BATCH_ROWS, _CELLS // max(features, sample.values.shape[1])) // rows.size)
    for start in range(0, features, together):
        some = range(start, min(start + together, features))
        yield from np.split(sample.swapped(some, rows, donors), len(some))


def _best(values: Floats) -> Mask:
    """Which arms have each row's highest value. One with no value yet never has."""
    return np.asarray(values == np.fmax.reduce(values, axis=1, keepdims=True))


def _mean(values: Any, counted: Any) -> Floats:
    """Down each column, over the rows that count; NaN if none does."""
    counts = counted.sum(axis=0)
    return np.asarray(np.where(counted, values, 0).sum(axis=0) / np.where(counts, counts, np.nan))


def _wins(values: Floats, binnings: list[Binning]) -> pl.DataFrame:
    best = _best(values)
    ties = best.sum(axis=1, keepdims=True)
    share = (best / np.maximum(ties, 1)).mean(axis=0)
    padded = np.pad(np.nan_to_num(values, nan=-np.inf), ((0, 0), (1, 0)), constant_values=-np.inf)
    second = np.partition(padded, -2, axis=1)[:, -2:-1]
    gain = _mean(values - np.where(second > -np.inf, second, 0), best & (second > -np.inf))
    conditions: list[str | None] = [None] * share.size
    precision, coverage = np.full((2, share.size), np.nan)
    for arm in np.argsort(-share, kind="stable")[:_CONDITION_ARMS]:
        # Where every arm ties, none wins.
        wins = best[:, arm] & (ties[:, 0] < max(share.size, 2))
        if wins.mean() >= _LEAST_SHARE and (found := find_condition(binnings, wins)):
            conditions[arm] = found.text
            precision[arm], coverage[arm] = wins[found.rows].mean(), found.rows[wins].mean()
    columns = {"share": share, "gain": gain, "condition": pl.Series(conditions, dtype=pl.String)}
    return pl.DataFrame(columns | {"precision": precision, "coverage": coverage}, nan_to_null=True)
