"""Contexts, each with one arm of its offer, whose features can be changed and put to the bandit again."""

from typing import Any

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats
from polyarm.features.contexts import label
from polyarm.insight.columns import column_of, with_ids_as_text
from polyarm.insight.offers import Offers
from polyarm.insight.sample import Sample

# What an arm's name is called among its features, and a bare vector that is all of them.
NAME, UNNAMED = "(name)", "(vector)"
_MOST_COMPARED = 200
# The standard errors in the width of a 95% interval.
_INTERVAL = 2 * 1.96


class Pairs:
    """Pair i takes an arm's feature from pair `donors[i]`, and a context's from `others[i]`."""

    def __init__(self, sample: Sample, offers: Offers, size: int, random: np.random.Generator) -> None:
        self._sample, self._offers, self._rows = sample, offers, np.arange(size) % sample.rows.size
        self.donors, self.others = np.roll(np.arange(size), -1), random.permutation(size)
        self.context_columns = [column.gather(self._rows) for column in sample.columns]
        arms, shared = [], None if offers.each else list(offers.at(0))
        for row in sample.rows[self._rows].tolist():
            names = shared or list(offers.at(row))
            name = names[random.integers(len(names))]
            arms.append({NAME: name} | _by_name(offers.features(row, name)))
        self._blank = dict.fromkeys(feature for arm in arms for feature in arm)
        # A None overrides what an arm was registered with, so that a name can be changed by itself.
        self.features, self._arms = list(self._blank), [self._blank | arm for arm in arms]

    def contexts(self, swapped: int | None = None) -> list[Any]:
        return self._sample.contexts(self._rows, swapped, self._rows[self.others])

    def values(self, contexts: list[Any], swapped: Any = None) -> Floats:
        arms = self._arms
        if swapped is not None:
            arms = [arm | {swapped: arms[donor][swapped]} for arm, donor in zip(arms, self.donors, strict=True)]
        return np.array(list(map(self._value, contexts, arms)))

    def _value(self, context: Any, arm: dict[Any, Any]) -> float:
        return self._offers.bandit.values(context, {arm[NAME]: _as_offered(arm)})[arm[NAME]]

    def column(self, feature: Any) -> pl.Series:
        cells = [arm[feature] for arm in self._arms]
        if feature == NAME:
            return pl.Series(NAME, list(map(str, cells)))
        cells = with_ids_as_text(cells, lambda value: self._value(self._offers.blank, self._arms[0] | {feature: value}))
        return column_of(feature, cells).alias(label(feature))

    def least_spread(self) -> float:
        """The standard error of the value of the arm that the bandit is surest of, with no feature given."""
        offer = {arm[NAME]: _as_offered(self._blank) for arm in self._arms[:_MOST_COMPARED]}
        summary = self._offers.bandit.summary(self._offers.blank, offer)
        return float(np.fmin.reduce((summary["high"] - summary["low"]).to_numpy())) / _INTERVAL


def _by_name(features: dict[Any, Any]) -> dict[Any, Any]:
    bare = all(isinstance(name, int) and isinstance(value, int | float) for name, value in features.items())
    return {UNNAMED: list(features.values())} if bare and len(features) > 1 else features


def _as_offered(arm: dict[Any, Any]) -> Any:
    return arm.get(UNNAMED) or {name: value for name, value in arm.items() if name not in (NAME, UNNAMED)}
