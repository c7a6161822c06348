"""Which of the arms' features move the value, and for whom.

A context is paired with one arm of its offer. The arm is given one feature's value from another pair's arm, and d is
the change in its value. Then the context is given a feature's value from a third pair, and dd is the change in d.
"""

import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats, Ints
from polyarm.features.contexts import as_named, label
from polyarm.insight.audiences import describe_audiences
from polyarm.insight.binning import binnings_of
from polyarm.insight.columns import column_of, with_ids_as_text
from polyarm.insight.effects import NEGLIGIBLE, describe, untested
from polyarm.insight.offers import Offers
from polyarm.insight.sample import Sample

NAME, UNNAMED = "(name)", "(features)"
# An effect below this share of the largest is not told. A model of many weights learns about as much from noise.
_NEGLIGIBLE = 0.1
# So many of the arms' features are each tried with so many of the context's.
_MOST_CROSSED = 8


class ArmFeatures(NamedTuple):
    effects: pl.DataFrame
    interactions: pl.DataFrame


class _Pairs:
    """Contexts, each with an arm of its offer. Pair i takes arms' features from i + 1, and contexts' from `others[i]`."""

    def __init__(self, sample: Sample, offers: Offers, size: int, random: np.random.Generator) -> None:
        self.sample, self.bandit = sample, offers.bandit
        self.rows, self.others = np.arange(size) % sample.rows.size, random.permutation(size)
        self.own, self.donors = np.arange(size), np.roll(np.arange(size), -1)
        names = functools.cache(lambda row: list(offers.at(row)))
        self.arms = []
        for row in sample.rows[self.rows].tolist():
            offered = names(row if offers.each else 0)
            name = offered[random.integers(len(offered))]
            self.arms.append({NAME: name} | _by_name(offers.features(row, name)))
        self.features = list(dict.fromkeys(feature for arm in self.arms for feature in arm))
        # A None overrides what an arm was registered with, so that its name can be changed by itself.
        self.arms = [dict.fromkeys(self.features) | arm for arm in self.arms]

    def contexts(self, swapped: int | None = None) -> list[Any]:
        return self.sample.contexts(self.rows, swapped, self.rows[self.others])

    def values(self, contexts: list[Any], swapped: Hashable = None) -> Floats:
        arms = self.arms
        if swapped is not None:
            arms = [arm | {swapped: arms[donor][swapped]} for arm, donor in zip(arms, self.donors, strict=True)]
        return np.array(list(map(self._value, contexts, arms)))

    def _value(self, context: Any, arm: dict[Any, Any]) -> float:
        features = dict(arm)
        name, unnamed = features.pop(NAME), features.pop(UNNAMED, None)
        return self.bandit.values(context, {name: features if unnamed is None else unnamed})[name]

    def column(self, feature: Any, context: Any) -> pl.Series:
        cells = [arm[feature] for arm in self.arms]
        if feature == NAME:
            return pl.Series(NAME, list(map(str, cells)))
        cells = with_ids_as_text(cells, lambda value: self._value(context, self.arms[0] | {feature: value}))
        return column_of(feature, cells).alias(label(feature))


def measure_arm_features(
    sample: Sample, offers: Offers, size: int, random: np.random.Generator, show: Callable[[float], None]
) -> ArmFeatures:
    pairs = _Pairs(sample, offers, size, random)
    contexts = pairs.contexts()
    before = pairs.values(contexts)
    changes = np.array([pairs.values(contexts, feature) - before for feature in pairs.features])
    importances = np.sqrt((changes**2).mean(axis=1) / 2)
    least = _NEGLIGIBLE * importances.max()
    columns = [pairs.column(feature, contexts[0]) for feature in pairs.features]
    tellers = [functools.partial(_effect, column, pairs, change) for column, change in zip(columns, changes, strict=True)]
    effects = [
        (column.name, None, untested(column))
        if column.alias("").n_unique() == 1
        else (column.name, importance, tell(pairs.own) if importance > least else NEGLIGIBLE)
        for column, importance, tell in zip(columns, importances, tellers, strict=True)
    ]
    moved = np.array([pairs.values(pairs.contexts(at)) for at in range(sample.columns.width)]).reshape(-1, size)
    # The importance of two features together is at most that of either.
    crossed, interactions = _leading(np.sqrt(((moved - before) ** 2).mean(axis=1) / 2), least), []
    for done, at in enumerate(crossed):
        show(done / len(crossed))
        theirs, of_context = pairs.contexts(at), sample.columns.to_series(at).gather(pairs.rows)
        for i in _leading(importances, least):
            twice = pairs.values(theirs, pairs.features[i]) - moved[at] - changes[i]
            if (importance := np.sqrt((twice**2).mean() / 4)) > least:
                effect = describe_audiences(of_context, pairs.others, twice, changes[i], tellers[i])
                interactions.append((columns[i].name, of_context.name, importance, effect))
    return ArmFeatures(_table(effects, "feature"), _table(interactions, "feature", "context"))


def _by_name(features: Any) -> dict[Any, Any]:
    """A bare sequence of numbers is one vector."""
    row = as_named(features)[0]
    bare = len(row) > 1 and all(isinstance(name, int) and isinstance(row[name], int | float) for name in row)
    return {UNNAMED: list(row.values())} if bare else row


def _effect(column: pl.Series, pairs: _Pairs, changes: Floats, some: Ints) -> str:
    return str(describe(column, binnings_of(column), some, pairs.donors[some], changes[some, None])[0])


def _leading(importances: Floats, least: float) -> list[int]:
    return [at for at in np.argsort(-importances, kind="stable")[:_MOST_CROSSED].tolist() if importances[at] > least]


def _table(rows: list[Any], *names: str) -> pl.DataFrame:
    schema = dict.fromkeys(names, pl.String) | {"importance": pl.Float64, "effect": pl.String}
    return pl.DataFrame(rows, schema, orient="row").sort("importance", descending=True, nulls_last=True, maintain_order=True)
