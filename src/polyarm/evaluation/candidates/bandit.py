"""A fitted bandit as a candidate: it is judged as it stands, exploration and all."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError, listed
from polyarm.evaluation.candidates.bandit_policy import BanditPolicy, copied
from polyarm.evaluation.candidates.candidate import Candidate, TargetPolicy
from polyarm.evaluation.candidates.policy import is_costly, is_fixed, names_for
from polyarm.evaluation.candidates.seat import Seat, offered_features
from polyarm.evaluation.log.log import Log, thinned
from polyarm.features.batches import as_sequences
from polyarm.features.keys import has_met

PROBED_ROWS = 1000
#: Turns a log's contexts into the form that a bandit takes.
Form = Callable[[Any], Any]


class BanditCandidate(Candidate):
    def __init__(self, bandit: Bandit, log: Log) -> None:
        # A copy, so that a bandit still at work cannot change while it is judged.
        self._bandit, self._log = copied(bandit), log
        if not log.featured and (features := offered_features(self._bandit)):
            raise InputError(
                f"{bandit!r} learned from the arms' {listed(features)}, and {log.name} has no features of arms. "
                "Name a column of offers that has them, or give arm_features."
            )
        form, takes_offers = _form(self._bandit, log), self._bandit.arm_features is not None
        names = [*names_for(bandit.policy, log), *self._bandit.arms] if bandit.is_open else self._bandit.arms
        contexts = None if form is None else functools.partial(_contexts, form)
        self._seat = Seat.of(names, log, contexts, self._bandit if takes_offers else None)
        self.contextual = form is not None
        self.costly = log.wide or self._seat.offered or (self.contextual and is_costly(bandit.policy))
        self.ignores_features = log.described and not takes_offers and not is_fixed(bandit.policy)
        self.as_bandit = lambda: self._bandit

    def target_policy(self, rows: Ints) -> TargetPolicy:
        return BanditPolicy(self._bandit.policy, self._bandit, self._seat, ranks=True).for_part(self._log)


def _contexts(form: Form, log: Log, rows: Ints) -> Any:
    return form(log.contexts(rows))


def _form(bandit: Bandit, log: Log) -> Form | None:
    """How to give the log's contexts as the bandit learned from them.

    A bandit takes a feature that it is not given as missing, so a mismatch would quietly judge another policy.
    """
    context = log.context
    features = [] if bandit.policy.keyed else bandit.features
    if features is None:
        return None
    if context is None:
        raise InputError(f"{bandit!r} uses a context, and none was named. Name the log's context columns.")
    if bandit.policy.keyed:
        return _form_of_keys(bandit, context)
    if features and isinstance(features[0], int):
        if max(features) >= context.width:
            raise InputError(
                f"{bandit!r} learned from sequences of {max(features) + 1} values, but the context names only "
                f"{listed(context.columns)}. Name one column for each value, in order."
            )
        return as_sequences
    if absent := [name for name in features if name not in context.columns]:
        raise InputError(
            f"{bandit!r} learned from {listed(absent)}, but the context names only {listed(context.columns)}. "
            "Name every feature that it uses; a column of empty cells stands for a missing one."
        )
    return pl.DataFrame.clone


def _form_of_keys(bandit: Bandit, context: pl.DataFrame) -> Form:
    """`PerContext` tells a dict from a tuple from a plain value. Use whichever it has met."""
    forms: list[Form] = [pl.DataFrame.to_dicts, pl.DataFrame.rows]
    if context.width == 1:
        forms.append(pl.DataFrame.to_series)
    probe = context[thinned(np.arange(len(context)), PROBED_ROWS)]
    for form in forms:
        if has_met(bandit.values_many, form(probe)):
            return form
    raise InputError(
        f"{bandit!r} has learned nothing about the log's contexts, such as {context.row(0, named=True)}. "
        "Name the columns that it learned from, in the same order."
    )
