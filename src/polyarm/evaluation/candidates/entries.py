"""What a user may put forward as candidates, and the names that they go by."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from polyarm.bandit.bandit import Bandit
from polyarm.core.errors import InputError
from polyarm.evaluation.candidates.policy import named_arms
from polyarm.evaluation.log.log import LOGGED, Log, arm_text
from polyarm.models.linear.linear import Linear
from polyarm.policies.auto import Auto
from polyarm.policies.registry import as_policy
from polyarm.rules.always import Always
from polyarm.rules.base.rule import Policy
from polyarm.rules.greedy import Greedy
from polyarm.rules.uniform import Uniform
from polyarm.tables.reader import read_table
from polyarm.tables.table import Table

Entry = Policy | Bandit | Table
MOST_CANDIDATES = 1000
MOST_DEFAULT_ARMS = 100


def read_entries(given: object, encoding: str | None = None) -> dict[str, Entry]:
    """One candidate, a list of them, or a dict of them by name."""
    pairs: list[tuple[str | None, object]]
    if isinstance(given, Mapping) and not any(isinstance(each, list | np.ndarray) for each in given.values()):
        pairs = [(str(name), each) for name, each in given.items()]
    else:
        pairs = [(None, each) for each in (given if isinstance(given, list | tuple | Iterator) else [given])]
    if not 0 < len(pairs) <= MOST_CANDIDATES:
        raise InputError(
            f"There are {len(pairs):,} candidates. Expected from 1 to {MOST_CANDIDATES:,}, or None for the usual ones."
        )
    entries: dict[str, Entry] = {}
    for name, each in pairs:
        entry = _entry(each, encoding)
        name = unique = name or _name(entry)
        copies = 1
        while unique in entries or unique == LOGGED:
            copies += 1
            unique = f"{name} #{copies}"
        entries[unique] = entry
    return entries


def usual_entries(log: Log) -> dict[str, Entry]:
    """Each fixed arm (the most shown, if there are very many), and the learners that suit the log.

    Where arms come and go, only one that is usually on offer makes a policy, and a random choice is the yardstick.
    """
    counts = np.bincount(log.arm)
    if log.changing and log.offers is not None:
        counts *= log.offers.counts(np.arange(len(log)), len(log.arms))[: log.shown] > len(log) / 2
    most_shown = np.argsort(-counts, kind="stable")[: min(MOST_DEFAULT_ARMS, np.count_nonzero(counts))]
    arms = [log.arms[arm] for arm in sorted(most_shown)]
    policies: list[Policy] = [Always(int(arm) if log.integer_arms else arm) for arm in arms]
    if log.changing:
        policies.append(Uniform())
    elif log.context is not None:
        policies.append(Greedy(Linear()))
    return {repr(policy): policy for policy in [*policies, Auto()]}


def arms_of(entry: Entry) -> list[str]:
    if isinstance(entry, Table):
        return list(entry.columns)
    if isinstance(entry, Bandit) and entry.is_open:
        return []
    return list(map(arm_text, entry.arms if isinstance(entry, Bandit) else named_arms(entry)))


def _entry(given: object, encoding: str | None) -> Entry:
    if isinstance(given, Bandit):
        return given
    if isinstance(given, os.PathLike) or (isinstance(given, str) and _is_path(given)):
        return read_table(given, encoding=encoding)
    if isinstance(given, Policy | str | type):
        return as_policy(given)  # type: ignore[arg-type]
    try:
        return read_table(given)
    except InputError as error:
        raise InputError(f"A candidate is a policy, a fitted Bandit or a table of probabilities. {error}") from None


def _is_path(text: str) -> bool:
    """A policy's text has no file suffix, unless it ends in a bracket."""
    return not text.rstrip().endswith(")") and Path(text).suffix[1:2].isalpha()


def _name(entry: Entry) -> str:
    if isinstance(entry, Table):
        return entry.name
    return f"fitted {entry.policy!r}" if isinstance(entry, Bandit) else repr(entry)
