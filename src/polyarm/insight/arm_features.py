"""Which of the arms' features move the value, and for whom.

A context is paired with one arm of its offer. The arm is given one feature's value from another pair's arm, and d is
the change in its value. Then the context is given a feature's value from a third pair, and dd is the change in d.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats, Ints
from polyarm.insight.audiences import describe_audiences
from polyarm.insight.binning import binnings_of
from polyarm.insight.effects import NEGLIGIBLE, UNCERTAIN, describe, untested
from polyarm.insight.pairs import Pairs

# An effect is never told below the first share of the largest. Nor is it below the second, if it is also within the
# bandit's own uncertainty: among 6,000 made-up clicks, features of noise reached a quarter of the true ones. The
# uncertainty cannot decide alone, as that about new arms may be far above any feature's effect.
_NEGLIGIBLE, _MINOR = 0.1, 0.3
# So many of the arms' features are each tried with so many of the context's.
_MOST_CROSSED = 8


class ArmFeatures(NamedTuple):
    effects: pl.DataFrame
    interactions: pl.DataFrame
    sure: bool
    """Whether the largest effect is beyond the bandit's own uncertainty."""


def measure_arm_features(pairs: Pairs, show: Callable[[float], None]) -> ArmFeatures:
    contexts, of_contexts = pairs.contexts(), pairs.context_columns
    before = pairs.values(contexts)
    changes = [pairs.values(contexts, feature) - before for feature in pairs.features]
    columns, importances = list(map(pairs.column, pairs.features)), list(map(_importance, changes))
    largest, spread = max(importances), pairs.least_spread()
    negligible = _NEGLIGIBLE * largest
    least = max(negligible, min(_MINOR * largest, spread))

    def effect(at: int, some: Ints) -> tuple[float, str]:
        column, importance = columns[at], _importance(changes[at][some])
        if importance <= least:
            return importance, NEGLIGIBLE if importance <= negligible else UNCERTAIN
        return importance, describe(column, binnings_of(column), some, pairs.donors[some], changes[at][some, None])[0]

    effects = [
        (column.name, *(effect(at, np.arange(before.size)) if _varies(column) else (None, untested(column, "arm"))))
        for at, column in enumerate(columns)
    ]
    moved = [pairs.values(pairs.contexts(at)) for at in range(len(of_contexts))]
    # The importance of two features together is at most that of either.
    crossed, interactions = _leading([_importance(each - before) for each in moved], least), []
    for done, other in enumerate(crossed):
        show(done / len(crossed))
        theirs = pairs.contexts(other)
        for at in _leading(importances, least):
            twice = pairs.values(theirs, pairs.features[at]) - moved[other] - changes[at]
            if (importance := _importance(twice) / math.sqrt(2)) > least:
                told = describe_audiences(of_contexts[other], pairs.others, twice, functools.partial(effect, at))
                interactions.append((columns[at].name, of_contexts[other].name, importance, told))
    return ArmFeatures(_table(effects, "feature"), _table(interactions, "feature", "context"), largest > spread)


def _importance(changes: Floats) -> float:
    return math.sqrt((changes**2).mean() / 2)


def _varies(column: pl.Series) -> bool:
    return column.alias("").n_unique() > 1


def _leading(importances: list[float], least: float) -> list[int]:
    places = sorted(range(len(importances)), key=lambda at: -importances[at])
    return [at for at in places[:_MOST_CROSSED] if importances[at] > least]


def _table(rows: list[Any], *names: str) -> pl.DataFrame:
    schema = dict.fromkeys(names, pl.String) | {"importance": pl.Float64, "effect": pl.String}
    return pl.DataFrame(rows, schema, orient="row").sort(
        "importance", descending=True, nulls_last=True, maintain_order=True
    )
