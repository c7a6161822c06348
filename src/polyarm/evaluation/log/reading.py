"""From a user's table to a checked log."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, listed, shown
from polyarm.core.spec import LARGEST, is_number
from polyarm.evaluation.log.eligibility import read_eligibility
from polyarm.evaluation.log.log import Codes, Log
from polyarm.tables.reader import read_table
from polyarm.tables.table import Table, plain_name

ESTIMATE = "estimate"
MOST_ARMS = 10_000
MOST_POSITIONS = 100
# Weights are cubed, and multiplied by rewards and squared.
SMALLEST_PROPENSITY = 1e-50
EXPERIMENT_COLUMNS = {"unit", "eligible", "arm", "propensity", "reward", "settled"}
CONTEXT_PREFIX = "context."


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


def read_log(source: object, columns: Columns, other_arms: Iterable[str] = ()) -> Log:
    """Read and check a log. Propensities that are to be estimated are left at 1."""
    table = _read(source, columns)
    experiment = set(map(plain_name, table.columns)) >= EXPERIMENT_COLUMNS
    kept = None
    if experiment:
        columns = _with_experiments_names(columns, table)
        kept = (table.numbers("settled") == 1) & ~np.isnan(table.numbers(columns.reward or "reward", missing=True))
        if not kept.any():
            raise InputError(f"{table.name} has no settled decision with a reward yet. Export it again later.")
        if not kept.all():
            table = table.take(np.flatnonzero(kept))

    arm_name, reward_name = _required(table, columns.arm, "arm"), _required(table, columns.reward, "reward")
    if arm_name == reward_name:
        raise InputError(f"{shown(arm_name)} is named as both the arm and the reward. Name two columns.")
    arms, arm = _arms(table, arm_name)
    count = len(arms)
    reward = table.numbers_within(reward_name, -LARGEST, LARGEST, f"a reward within ±{LARGEST:g}")
    propensity = _propensities(table, columns.propensity)
    for name in other_arms:
        arms.setdefault(name, len(arms))
    eligibility = None if columns.eligible is None else read_eligibility(table, columns.eligible, arms, arm)
    return Log(
        name=table.name,
        arms=tuple(arms),
        shown=count,
        arm=arm,
        reward=reward,
        propensity=propensity,
        reward_name=reward_name.strip(),
        integer_arms=table.cells.schema[arm_name].is_integer(),
        context=_context(table, columns.context or (), (arm_name, reward_name), experiment),
        unit=None if columns.unit is None else _units(table, columns.unit),
        position=None if columns.position is None else _positions(table, columns.position),
        eligibility=eligibility,
        adaptive=experiment,
        kept=kept,
    )


def _read(source: object, columns: Columns) -> Table:
    """Only the columns that may be needed are read. All keep their names, for a message to list if one is missing."""
    named = [columns.arm or "arm", columns.reward or "reward", *(columns.context or ())]
    named += [name for name in (columns.unit, columns.position, columns.eligible) if name is not None]
    if columns.propensity is None or (isinstance(columns.propensity, str) and columns.propensity != ESTIMATE):
        named.append(columns.propensity or "propensity")
    for name in named:
        if not isinstance(name, str):
            raise InputError(f"Expected the name of one of the log's columns, but got {shown(name)}.")
    wanted = set(map(plain_name, named)) | EXPERIMENT_COLUMNS

    def needed(name: str) -> bool:
        return plain_name(name) in wanted or name.startswith(CONTEXT_PREFIX)

    table = read_table(source, needed, encoding=columns.encoding)
    return replace(table, columns=tuple(table.cells.schema))


def _with_experiments_names(given: Columns, table: Table) -> Columns:
    context = [name for name in table.columns if name.startswith(CONTEXT_PREFIX)]
    if given.context is not None:
        context = [CONTEXT_PREFIX + name if CONTEXT_PREFIX + name in context else name for name in given.context]
    return replace(given, context=context, unit=given.unit or "unit", eligible=given.eligible or "eligible")


def _required(table: Table, name: str | None, role: str, otherwise: str = "") -> str:
    if name is None and role not in map(plain_name, table.columns):
        raise InputError(
            f"{table.name} has no column {role!r}. Say which holds the {role}, with {role}= or --{role}: "
            f"one of {listed(table.columns, 30)}.{otherwise}"
        )
    return table.find(name or role)


def _arms(table: Table, column: str) -> tuple[dict[str, int], Codes]:
    cells = table.text(column)
    distinct = cells.unique()
    if len(distinct) > MOST_ARMS:
        raise InputError(
            f"{table.name}: column {shown(column)} has {len(distinct):,} different values, and a log may have "
            f"{MOST_ARMS:,} arms. Is it the right column?"
        )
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


def _units(table: Table, column: str) -> Codes | None:
    """A row with no unit is a unit of its own."""
    cells = table.text(column, missing=True)
    anonymous = cells.is_null().to_numpy()
    # Hashes are sorted in far less memory than text. A collision would only merge two units.
    # np.unique could number them, but takes nearly three times the memory of the steps below.
    keys = cells.hash().to_numpy(writable=True)
    del cells
    keys[anonymous] = np.flatnonzero(anonymous)
    order = np.argsort(keys, kind="stable").astype(np.int32)
    keys = keys[order]
    starts = np.r_[True, keys[1:] != keys[:-1]]
    del keys
    if starts.all():
        return None
    first = np.zeros(len(order), bool)
    first[order[starts]] = True
    number = np.cumsum(first, dtype=np.int32) - 1
    unit = np.empty(len(order), np.int32)
    unit[order] = number[order[starts]][np.cumsum(starts, dtype=np.int32) - 1]
    return unit


def _positions(table: Table, column: str) -> Codes:
    values = table.numbers(column)
    distinct = np.unique(values)
    if len(distinct) > MOST_POSITIONS:
        raise InputError(
            f"{table.name}: column {shown(column)} has {len(distinct):,} different values, and a slate may have "
            f"{MOST_POSITIONS} positions. Is it the right column?"
        )
    return np.searchsorted(distinct, values).astype(np.int32)
