"""From a user's table to a checked log."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, listed, shown
from polyarm.core.spec import LARGEST, is_number
from polyarm.evaluation.log.eligibility import read_arm_features, with_arm_features, with_offers
from polyarm.evaluation.log.log import MOST_ARMS, Codes, Log
from polyarm.evaluation.log.units import with_units
from polyarm.features.hashed.offers import RequestEncoder
from polyarm.tables.reader import read_table
from polyarm.tables.table import CONTEXT_PREFIX, Table, plain_name

ESTIMATE = "estimate"
MOST_POSITIONS = 100
# Weights are cubed, and multiplied by rewards and squared.
SMALLEST_PROPENSITY = 1e-50
EXPERIMENT_COLUMNS = {"unit", "eligible", "arm", "propensity", "reward", "settled"}
SLATE_COLUMNS = {"position", "slate"}


@dataclass(frozen=True)
class Columns:
    """What the user said about a log's columns."""

    arm: str | None = None
    reward: str | None = None
    propensity: str | float | None = None
    context: Sequence[str] | None = None
    unit: str | None = None
    position: str | None = None
    eligible: str | None = None
    encoding: str | None = None
    slate: str | None = None
    arm_features: object = None


def read_log(source: object, columns: Columns, other_arms: Iterable[str] = ()) -> Log:
    """Read and check a log. Propensities that are to be estimated are left at 1."""
    table = _read(source, columns)
    experiment = set(map(plain_name, table.columns)) >= EXPERIMENT_COLUMNS
    kept = None
    if experiment or table.decisions:
        columns = _with_known_names(columns, table)
    if experiment:
        kept = (table.numbers("settled") == 1) & ~np.isnan(table.numbers(columns.reward or "reward", missing=True))
        if not kept.any():
            raise InputError(f"{table.name} has no settled decision with a reward yet. Export it again later.")
        if not kept.all():
            table = table.take(np.flatnonzero(kept))

    arm_name, reward_name = _required(table, columns.arm, "arm"), _required(table, columns.reward, "reward")
    if arm_name == reward_name:
        raise InputError(f"{shown(arm_name)} is named as both the arm and the reward. Name two columns.")
    arms, arm = _arms(table, arm_name, limited=columns.eligible is None)
    count = len(arms)
    reward = table.numbers_within(reward_name, -LARGEST, LARGEST, f"a reward within ±{LARGEST:g}")
    propensity = _propensities(table, columns.propensity)
    for name in other_arms:
        arms.setdefault(name, len(arms))
    log = Log(
        name=table.name,
        arms=tuple(arms),
        shown=count,
        arm=arm,
        reward=reward,
        propensity=propensity,
        reward_name=reward_name.strip(),
        integer_arms=table.cells.schema[arm_name].is_integer(),
        context=_context(table, columns.context or (), (arm_name, reward_name), experiment or table.decisions),
        position=None if columns.position is None else _positions(table, columns.position, experiment),
        adaptive=experiment,
        kept=kept,
        notes=table.notes,
    )
    checker = RequestEncoder()
    if columns.arm_features is not None:
        log = with_arm_features(log, read_arm_features(columns.arm_features, arm_name, columns.encoding, checker))
    if columns.eligible is not None:
        log = with_offers(log, table, columns.eligible, checker)
        if log.offers is None and not (experiment or table.decisions):
            note = f"The column {shown(columns.eligible)} is empty, so every arm counts as on offer in every row."
            log = replace(log, notes=(*log.notes, note))
    if log.offers is None and count > MOST_ARMS:
        raise _too_many_arms(table, arm_name, count)
    return with_units(log, table, columns.unit, columns.slate)


def _read(source: object, columns: Columns) -> Table:
    """Only the columns that may be needed are read. All keep their names, for a message to list if one is missing."""
    named = [columns.arm or "arm", columns.reward or "reward", *(columns.context or ())]
    named += [name for name in (columns.unit, columns.position, columns.slate, columns.eligible) if name is not None]
    if columns.propensity is None or (isinstance(columns.propensity, str) and columns.propensity != ESTIMATE):
        named.append(columns.propensity or "propensity")
    for name in named:
        if not isinstance(name, str):
            raise InputError(f"Expected the name of one of the log's columns, but got {shown(name)}.")
    wanted = set(map(plain_name, named)) | EXPERIMENT_COLUMNS | SLATE_COLUMNS

    def needed(name: str) -> bool:
        return plain_name(name) in wanted or name.startswith(CONTEXT_PREFIX)

    table = read_table(source, needed, encoding=columns.encoding, whole=[columns.eligible or "eligible"])
    return replace(table, columns=tuple(table.cells.schema))


def _with_known_names(given: Columns, table: Table) -> Columns:
    """For a log whose columns are named for what they hold."""
    context = [name for name in table.columns if name.startswith(CONTEXT_PREFIX)]
    if given.context is not None:
        context = [CONTEXT_PREFIX + name if CONTEXT_PREFIX + name in context else name for name in given.context]
    present = set(map(plain_name, table.columns))
    roles: dict[str, Any] = {role: getattr(given, role) or role for role in present & {"unit", "eligible", "position"}}
    return replace(given, context=context, **roles)


def _required(table: Table, name: str | None, role: str, otherwise: str = "") -> str:
    if name is None and role not in map(plain_name, table.columns):
        raise InputError(
            f"{table.name} has no column {role!r}. Say which holds the {role}, with {role}= or --{role}: "
            f"one of {listed(table.columns, 30)}.{otherwise}"
        )
    return table.find(name or role)


def _too_many_arms(table: Table, column: str, count: int) -> InputError:
    return InputError(
        f"{table.name}: column {shown(column)} has {count:,} different values, and a log may have {MOST_ARMS:,} "
        "arms. Is it the right column? If so, name the column of each row's offer, with eligible= or --eligible."
    )


def _arms(table: Table, column: str, limited: bool) -> tuple[dict[str, int], Codes]:
    cells = table.text(column)
    distinct = cells.unique()
    if limited and len(distinct) > MOST_ARMS:
        raise _too_many_arms(table, column, len(distinct))
    names = sorted(distinct, key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name))
    codes = cells.cast(pl.Enum(names)).to_physical().cast(pl.Int32).to_numpy()
    return {name: index for index, name in enumerate(names)}, codes


def _propensities(table: Table, given: str | float | None) -> Floats:
    if given is None or isinstance(given, str):
        if given == ESTIMATE:
            return np.broadcast_to(1.0, len(table))
        advice = f" If the log has none, give the one number that every row had, or {ESTIMATE!r}."
        column = _required(table, given, "propensity", advice)
        return table.numbers_within(column, SMALLEST_PROPENSITY, 1, "a probability above 0 and at most 1")
    if not is_number(given, least=SMALLEST_PROPENSITY, most=1):
        raise InputError(
            f"The propensity is {shown(given)}. Expected a column's name, a number above 0 and at most 1, "
            f"or {ESTIMATE!r}."
        )
    return np.broadcast_to(float(given), len(table))


def _context(table: Table, names: Sequence[str], outcomes: tuple[str, str], strip: bool) -> pl.DataFrame | None:
    if not names:
        return None
    for name in map(table.find, names):
        if name in outcomes:
            raise InputError(
                f"The context names {shown(name)}, which is the {'arm' if name == outcomes[0] else 'reward'}. "
                "A context holds only what was known before the decision."
            )
    features = table.features(names)
    plain = [name.removeprefix(CONTEXT_PREFIX) for name in features.columns]
    if strip and len(set(plain)) == len(plain):
        features.columns = plain
    return features


def _positions(table: Table, column: str, experiment: bool) -> Codes:
    """An experiment's single decisions have no position, and count as the top of a slate."""
    values = np.nan_to_num(table.numbers(column, missing=experiment), nan=1.0)
    distinct = np.unique(values)
    if len(distinct) > MOST_POSITIONS:
        raise InputError(
            f"{table.name}: column {shown(column)} has {len(distinct):,} different values, and a slate may have "
            f"{MOST_POSITIONS} positions. Is it the right column?"
        )
    return np.searchsorted(distinct, values).astype(np.int32)
