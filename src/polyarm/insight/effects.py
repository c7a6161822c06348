"""Which way a feature moves each arm's value, in a few words."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polyarm.core.arrays import Floats, Ints
from polyarm.insight.binning import MOST_CATEGORIES, Binning, is_vector

NEGLIGIBLE, UNCERTAIN = "negligible", "uncertain"
_RANGES = 8
# A shape is named only if it accounts for this share of what the feature does.
_LEAST_FIT = 0.1
# A value that rises may still fall by this share of its rise.
_SLACK = 0.1
# A later binning of a feature must fit this much better than an earlier, plainer one.
_MARGIN = 0.02
# Of the tags or words, so many are named each way, if they do this share of what the leading one does.
_MOST_TERMS, _LEAST_TERM = 3, 0.3
_WAYS = {True: "rises", False: "falls"}


def untested(column: pl.Series, of: str = "context") -> str:
    """For a feature that does not vary."""
    return f"the same in every {of}" if column.count() else "never given"


def shapeless(column: pl.Series, binnings: list[Binning]) -> str:
    """For a feature whose effect follows none of its binnings."""
    if is_vector(column):
        return "differs with the vector"
    first = binnings[0]
    unnamed = bool(first.labels) and not first.ordered and (first.codes == first.size - 1).any()
    return "differs among many values" if unnamed or len(binnings) > MOST_CATEGORIES else "depends on other features"


def describe(column: pl.Series, binnings: list[Binning], rows: Ints, donors: Ints, changes: Floats) -> NDArray[Any]:
    """A phrase for each arm. `changes` are what giving `rows` the `donors`' values did, or NaN if unknown."""
    phrases = np.full(changes.shape[1], shapeless(column, binnings), object)
    terms, binnings = ([each for each in binnings if each.term == term] for term in (True, False))
    known = ~np.isnan(changes)
    alike: dict[bytes, list[int]] = {}
    for arm, pattern in enumerate(np.packbits(known, axis=0).T):
        alike.setdefault(pattern.tobytes(), []).append(arm)
    for arms in map(np.array, alike.values()):
        pairs, best = known[:, arms[0]], np.full(arms.size, _LEAST_FIT)
        before, after, moved = rows[pairs], donors[pairs], changes[pairs][:, arms]
        for binning in binnings:
            levels, names = _coarse(binning)
            profile, fit = _profile(np.eye(len(names))[levels[after]] - np.eye(len(names))[levels[before]], moved)
            trend = _trend(binning, before, after, moved)
            fit = np.maximum(fit, np.abs(trend))
            prefix = "" if binning is binnings[0] else f"{binning.name.partition('(')[0]}: "
            for i in np.flatnonzero(fit > best + _MARGIN):
                words = _WAYS[bool(trend[i] > 0)] if trend[i] else _phrase(profile[:, i], names, binning.ordered)
                phrases[arms[i]], best[i] = prefix + words, fit[i]
        if terms:
            lacks = np.array([each.codes for each in terms], float).T
            moves = lacks[before] - lacks[after]
            profile, fit = _profile(moves, moved)
            for i in np.flatnonzero(fit > best + _MARGIN):
                phrases[arms[i]] = _of_terms(np.nan_to_num(profile[:, i]) * np.linalg.norm(moves, axis=0), terms)
    return phrases


def _of_terms(effects: Floats, terms: list[Binning]) -> str:
    phrases = []
    for way, sizes in sorted([("higher", effects), ("lower", -effects)], key=lambda each: -each[1].max()):
        leading = [at for at in np.argsort(-sizes)[:_MOST_TERMS] if sizes[at] >= _LEAST_TERM * np.abs(effects).max()]
        phrases += [f"{way} with {' or '.join(terms[at].labels[0] for at in leading)}"] if leading else []
    return ", ".join(phrases)


def _coarse(binning: Binning) -> tuple[Ints, list[str]]:
    """Each row's level among few enough to fit, and their names. The last is that of a missing value."""
    if not binning.ordered:
        return binning.codes, [*binning.labels, "rarer values", "missing"]
    present = binning.codes[binning.codes < binning.size]
    ends = np.arange(binning.size - 1)
    if binning.size > _RANGES:
        ends = np.intersect1d(ends, np.quantile(present, np.arange(1, _RANGES) / _RANGES, method="lower"))
        ends = np.union1d(ends, [binning.size - 2] if ends.size < 2 else ends)
    middles = (np.append(-1, ends)[:-1] + 1 + ends) // 2
    names = [*(binning.labels[middle] for middle in middles), "the highest"]
    levels = np.where(binning.codes == binning.size, len(names), np.searchsorted(ends, binning.codes))
    return levels, [*names, "missing"]


def _trend(binning: Binning, before: Ints, after: Ints, changes: Floats) -> Floats:
    """Near 1 if the value nearly always moves with the feature, near -1 if against it, and otherwise 0.

    Unlike a profile, this sees through a long tail, and an effect that only some contexts have.
    """
    start, end = binning.codes[before], binning.codes[after]
    way = np.sign(end - start) * (np.maximum(start, end) < binning.size) * binning.ordered
    sizes = np.abs(changes[start != end]).sum(axis=0)
    agreement = way @ changes / np.where(sizes > 0, sizes, 1)
    # What happens within one level, such as a day, is not this binning's doing.
    agreement *= sizes >= np.abs(changes).sum(axis=0) / 2
    return np.where(np.abs(agreement) >= 1 - _SLACK, agreement, 0)


def _profile(moves: Floats, changes: Floats) -> tuple[Floats, Floats]:
    """The value at each level that best accounts for the changes, and the share of them that it does.

    A pair `moves` to the levels that it has a 1 for, from those with -1. A level that no pair moves to or from is NaN.
    """
    profile, _, rank, _ = np.linalg.lstsq(moves, changes)
    left, whole = np.square(changes - moves @ profile).sum(axis=0), np.square(changes).sum(axis=0)
    profile[~moves.any(axis=0)] = np.nan
    # More levels would fit anything a little better, which the degrees of freedom allow for.
    left *= len(moves) / max(len(moves) - int(rank), 1)
    return profile.astype(float), (whole - left) / np.where(whole > 0, whole, 1)


def _phrase(profile: Floats, names: list[str], ordered: bool) -> str:
    places = np.flatnonzero(~np.isnan(profile[:-1]))
    values, missing = profile[places], profile[-1]
    if abs(missing - values.mean()) > np.ptp(values):
        return "higher when missing" if missing > values.mean() else "lower when missing"
    highest, lowest = names[places[values.argmax()]], names[places[values.argmin()]]
    if not ordered:
        return f"highest for {highest}, lowest for {lowest}"
    peak, dip = values.max() - max(values[0], values[-1]), min(values[0], values[-1]) - values.min()
    if max(peak, dip) <= _SLACK * np.ptp(values):
        return f"{_WAYS[bool(values[-1] > values[0])]} on the whole"
    return f"peaks near {highest}" if peak > dip else f"dips near {lowest}"
