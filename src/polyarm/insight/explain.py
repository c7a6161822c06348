"""`explain`: which features matter to each arm, and where does each arm win?"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, shown
from polyarm.core.forks import check_polars
from polyarm.core.numerics.random import seed_word
from polyarm.core.spec import count
from polyarm.insight.arm_features import measure_arm_features
from polyarm.insight.binning import Binning, binnings_of
from polyarm.insight.effects import NEGLIGIBLE, describe, untested
from polyarm.insight.explanation import ByArm, Explanation
from polyarm.insight.offers import Offers
from polyarm.insight.pairs import Pairs
from polyarm.insight.sample import Sample, draw_sample
from polyarm.insight.wins import best_of, mean_where, wins_among, wins_of
from polyarm.simulation.progress import progress_bar

MOST_ROWS, MOST_ARMS = 100_000, 100_000
# The most values, and the most contexts, that the bandit is asked for at once.
_CELLS, _BATCH_ROWS = 5_000_000, 20_000
# Conditions are made of the features that most often change the winner.
_CONDITION_FEATURES = 8
# An effect gets no direction below this share of the largest importance, or of the mean gain.
_NEGLIGIBLE = 0.02


def explain(
    bandit: Bandit,
    contexts: Any = None,
    rows: int = 2000,
    seed: int | None = 0,
    progress: bool | None = None,
    encoding: str | None = None,
    *,
    arms: Any = None,
) -> Explanation:
    """What a contextual bandit has learned, from its values on a sample of up to `rows` of the `contexts`.

    A feature's importance to an arm is sqrt(mean(d²) / 2), where d is the change in the arm's value when a context
    takes that feature from another: the standard deviation of its total effect (Jansen, 1999).

    For a bandit that takes offers, the arms' features are explained too. `arms` is then one offer, or a list with one
    for each context; by default, the registered arms.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["tea", "ice"], pa.PerContext(pa.Greedy()))
    >>> bandit.update_many(["tea", "ice"], [1, 1], contexts=[{"season": "winter"}, {"season": "summer"}])
    >>> explain(bandit, {"season": ["winter", "summer"]}).wins()["arm", "share", "condition"].rows()
    [('tea', 0.5, 'season = winter'), ('ice', 0.5, 'season = summer')]
    """
    _check(bandit)
    check_polars()
    # A copy, so that a bandit still at work is explained as it stood at one moment.
    offers, random = Offers(bandit.greedy(), arms), np.random.default_rng(int(seed_word(seed)))
    if (widest := offers.widest()) > MOST_ARMS:
        raise InputError(f"There are {widest:,} arms to choose from, and explain takes {MOST_ARMS:,} at most.")
    rows = count("rows", rows, least=2, most=MOST_ROWS)
    size = min(rows, _CELLS // widest)
    sample = draw_sample(offers, contexts, size, random, encoding)
    share = 1.0 if offers.registered is None else 0.5
    with progress_bar("Explaining", progress) as show:
        found, of_arms = _by_arm(sample, offers, size, lambda done: show(share * done)), None
        if offers.registered is not None:
            of_arms = measure_arm_features(Pairs(sample, offers, rows, random), lambda done: show(share + share * done))
    return Explanation(found, of_arms, len(sample.values), sample.total)


def _by_arm(sample: Sample, offers: Offers, size: int, show: Callable[[float], None]) -> ByArm:
    features, binnings = sample.columns.columns, list(map(binnings_of, sample.columns))
    importances, switches = np.zeros((len(features), sample.values.shape[1])), np.zeros(len(features))
    effects = np.empty(importances.shape, object)
    changed, donors = _pairs(len(sample.values), size)
    before = sample.values[changed]
    for at, after in enumerate(_swapped(sample, changed, donors) if features else ()):
        # Where offers differ, a place has no arm of its own to be described.
        described = [] if offers.each else binnings[at]
        measured = _measure(sample.columns.to_series(at), described, changed, donors, before, after)
        importances[at], effects[at], switches[at] = measured
        show((at + 1) / len(features))
    if offers.each:
        return ByArm(*wins_among(sample.values, map(offers.at, sample.rows.tolist())), features, switches, None, None)
    decisive = [at for at in np.argsort(-switches, kind="stable")[:_CONDITION_FEATURES] if switches[at] != 0]
    wins = wins_of(sample.values, [binning for at in decisive for binning in binnings[at]])
    gain = np.nansum(wins["share"].to_numpy() * wins["gain"].to_numpy())
    effects[importances <= _NEGLIGIBLE * np.nanmax(importances, initial=gain)] = NEGLIGIBLE
    return ByArm(list(offers.at(0)), wins, features, switches, importances, effects)


def _measure(
    column: pl.Series, binnings: list[Binning], rows: Ints, donors: Ints, before: Floats, after: Floats
) -> tuple[Floats, Any, Floats]:
    """One feature's importance and effect for each arm, and how often it changes the winner."""
    # Pairs that agree are always known to change nothing, so they must not stand in for unknown ones.
    column = column.alias("feature")
    differ = column[rows].ne_missing(column[donors]).to_numpy()
    before, after = before[differ], after[differ]
    changes, old, new = after - before, best_of(before), best_of(after)
    importances = np.sqrt(differ.mean() * mean_where(changes**2 / 2, ~np.isnan(changes)))
    switches = differ.mean() * mean_where(~(old & new).any(axis=1), old.any(axis=1) & new.any(axis=1))
    unknown = "unknown" if differ.any() else untested(column)
    phrases = describe(column, binnings, rows[differ], donors[differ], changes) if binnings else unknown
    effects = np.where(np.isnan(importances), unknown, phrases)
    return importances, effects, switches


def _check(bandit: Bandit) -> None:
    if not isinstance(bandit, Bandit):
        raise InputError(f"Expected a Bandit that has learned from contexts, but got {shown(bandit)}.")
    if not bandit.features and not bandit.policy.keyed and bandit.arm_features is None:
        raise InputError(f"{bandit!r} has not learned from a context, so it has no features. See its summary().")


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
