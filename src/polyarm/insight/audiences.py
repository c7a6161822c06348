"""For whom an arm's feature does what: the contexts, split by the feature of theirs that changes its effect."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats, Ints
from polyarm.insight.binning import Binning, binnings_of
from polyarm.insight.conditions import Mask, spelled
from polyarm.insight.effects import shapeless

# An effect is described only among so many contexts or more.
_LEAST_ROWS = 50
# A split's lift is the share of the effect's changes that come with crossing it, less the share of pairs that cross it.
# Below the first it says nothing. Above the second, the contexts on its other side are much alike.
_LEAST_LIFT, _ALIKE_LIFT = 0.02, 0.2


def describe_audiences(
    column: pl.Series, donors: Ints, twice: Floats, effect: Callable[[Ints], tuple[float, str]]
) -> str:
    """`twice` is how the arm's feature's effect changed with the `donors`' values of the column.

    `effect` gives that feature's importance in some of the rows, and says what it does there.
    """
    shares, splits = twice**2 / (twice**2).sum() - 1 / twice.size, []
    for binning in (binnings := binnings_of(column)):
        for levels in _splits(binning):
            rows = levels[binning.codes]
            if _LEAST_ROWS <= rows.sum() <= rows.size - _LEAST_ROWS:
                splits.append((shares[rows != rows[donors]].sum(), binning, levels))
    splits = sorted((split for split in splits if split[0] > _LEAST_LIFT), key=lambda split: -split[0])
    if not splits:
        return shapeless(column, binnings)
    (lift, binning, levels), others = splits[0], splits[1:2]
    sides = [(binning, levels), (binning, ~levels)]
    if not binning.ordered and binning.size > 2 and lift < _ALIKE_LIFT and others:
        sides[1] = others[0][1:]
    told = []
    for binning, levels in sides:
        importance, phrase = effect(np.flatnonzero(levels[binning.codes]))
        told.append(f"where {spelled(binning, levels)}, ±{importance:.2g}: {phrase}")
    return "; ".join(told)


def _splits(binning: Binning) -> Iterator[Mask]:
    """The levels on one side of each: those below a cut, one category, or a missing value."""
    levels = np.arange(binning.size + 1)
    yield from levels <= levels[:-2, None] if binning.ordered else levels == levels[:-2, None]
    yield levels == binning.size
