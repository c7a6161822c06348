"""A checked log of past decisions, and the chunks in which it is worked through."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError
from polyarm.core.forks import check_polars
from polyarm.evaluation.log.offers import Offers

Flags = NDArray[np.bool_]
#: Indices into a list of arms, units or positions: half the size of Ints, which counts in ten million rows.
Codes = NDArray[np.int32]

# A chunk's tables, of rows by arms or by features, hold about this many numbers. Each chunk has a cost for
# every feature and candidate, whatever its rows, so a wide log's must not be short.
CHUNK_CELLS = 2_000_000
CHUNK_ROWS = 25_000
#: The most arms that a table has a column for.
MOST_ARMS = 10_000
# The checks look at no more rows than this, evenly spread.
SAMPLE_ROWS = 100_000
# An arm or a candidate with fewer rows than this is too little seen to be judged.
FEWEST_ROWS = 30
#: The name of the policy that wrote the log.
LOGGED = "logged"
POSITION = "(position in the slate)"


@dataclass(frozen=True)
class Log:
    """Probabilities and predictions for its rows are tables with a column for each arm.

    In a `wide` log, whose offers are small parts of a large catalogue, a column is a place in the row's offer instead.
    """

    name: str
    #: Those that the log shows, then any that are only named: as eligible, or by a candidate.
    arms: tuple[str, ...]
    #: How many of them the log shows.
    shown: int
    arm: Codes
    reward: Floats
    propensity: Floats
    reward_name: str = "reward"
    #: Whether the source held its arms as integers, not as text.
    integer_arms: bool = False
    context: pl.DataFrame | None = None
    #: A user, or else a slate. Numbered in order of first appearance.
    unit: Codes | None = None
    #: The rank in the slate, from 0.
    position: Codes | None = None
    offers: Offers | None = None
    #: Set in a wide log: where each row's arm stands in its offer.
    place: Codes | None = None
    #: Whether any offer has features.
    described: bool = False
    arm_features: dict[str, dict[Any, Any]] | None = None
    adaptive: bool = False
    #: Which rows of the source these are, if not all: a live experiment's unsettled rows are left out.
    kept: Flags | None = None
    #: What is worth knowing about how it was read.
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.arm)

    @property
    def wide(self) -> bool:
        return self.place is not None

    @property
    def changing(self) -> bool:
        """Whether arms come and go, so that one which is seldom or never shown is nothing remarkable."""
        return self.wide or self.described

    @property
    def featured(self) -> bool:
        """Whether its arms have features, from either source."""
        return self.described or self.arm_features is not None

    @property
    def open(self) -> bool:
        """Whether a bandit that learns from it should take arms that it has never met."""
        return self.wide or self.featured

    @cached_property
    def features(self) -> int:
        """A column of lists counts as many as its longest has items."""
        columns = [] if self.context is None else self.context.get_columns()
        lengths = [each.alias("").list.len().fill_null(0) for each in columns if each.dtype == pl.List]
        return len(columns) + sum(int(each.to_numpy().max(initial=1)) - 1 for each in lengths)

    @cached_property
    def places(self) -> dict[str, int]:
        """Where each arm stands among `arms`."""
        return {arm: place for place, arm in enumerate(self.arms)}

    def take(self, rows: Ints) -> "Log":
        """These rows alone, with all that scoring them needs."""
        return replace(
            self,
            arm=self.arm[rows],
            reward=self.reward[rows],
            propensity=self.propensity[rows],
            context=self.contexts(rows),
            unit=None,
            position=None if self.position is None else self.position[rows],
            offers=None if self.offers is None else self.offers.take(rows),
            place=None if self.place is None else self.place[rows],
            kept=None,
        )

    def without(self, columns: list[str]) -> "Log":
        """The log with some of its context left out."""
        if self.context is None or not columns:
            return self
        left = [column for column in self.context if column.name not in columns]
        return replace(self, context=pl.DataFrame(left) if left else None)

    def contexts(self, rows: Ints) -> pl.DataFrame | None:
        if self.context is None:
            return None
        check_polars()  # This may be an executor's worker.
        return self.context[rows]

    def situations(self, rows: Ints) -> pl.DataFrame | None:
        """The context with the position as one more category: all that a reward or a propensity depends on."""
        contexts = self.contexts(rows)
        if self.position is None:
            return contexts
        position = pl.Series(POSITION, self.position[rows]).cast(pl.String)
        return position.to_frame() if contexts is None else contexts.with_columns(position)

    def eligible(self, rows: Ints) -> Flags | None:
        """Rows by arms, or None if every arm always is."""
        if self.offers is None:
            return None
        used, of_row = np.unique(self.offers.of_row[rows], return_inverse=True)
        owner, _, arm = self.offers.cells(used)
        sets = np.zeros((len(used), len(self.arms)), bool)
        sets[owner, arm] = True
        return sets[of_row]

    def offer(self, row: int) -> Codes:
        return np.arange(len(self.arms), dtype=np.int32) if self.offers is None else self.offers.of(row)

    def sizes(self, rows: Ints) -> Ints:
        """How many arms each row had on offer."""
        return np.full(len(rows), self.shown) if self.offers is None else self.offers.sizes(rows)

    def width(self, rows: Ints) -> int:
        """The columns in a table for these rows."""
        return int(self.sizes(rows).max(initial=1)) if self.wide else len(self.arms)

    def column(self, rows: Ints) -> Codes:
        """The one that each row's own arm has."""
        return (self.arm if self.place is None else self.place)[rows]

    def columns(self, rows: Ints) -> Codes:
        """The arm in each cell of a wide log's table, or -1 past the end of an offer."""
        assert self.offers is not None
        row, place, arm = self.offers.cells(self.offers.of_row[rows])
        table = np.full((len(rows), self.width(rows)), -1, np.int32)
        table[row, place] = arm
        return table

    def chunks(self, rows: Ints, every_arm: bool = False) -> Iterator[Ints]:
        """`every_arm` is for work that has a column for each arm even in a wide log."""
        width = len(self.arms) if every_arm else self.width(rows)
        size = max(1, min(CHUNK_ROWS, CHUNK_CELLS // max(width, self.features)))
        for start in range(0, len(rows), size):
            yield rows[start : start + size]

    def independent_rows(self) -> Ints:
        """A sample for the checks, in order, with one row for each unit."""
        if self.unit is None:
            rows = np.arange(len(self))
        else:
            rows = np.flatnonzero(np.diff(np.maximum.accumulate(self.unit), prepend=-1))
        return thinned(rows, SAMPLE_ROWS)

    def check_narrow(self, what: str, advice: str) -> None:
        """For work whose cost is that of all the arms in every row."""
        if len(self.arms) > MOST_ARMS:
            raise InputError(f"{what} takes {MOST_ARMS:,} arms, and {self.name} has {len(self.arms):,}. {advice}")


def arm_text(arm: object) -> str:
    """An arm's name as a log spells it."""
    return str(int(arm)) if isinstance(arm, float) and arm.is_integer() else str(arm)


def fixed_draws() -> np.random.Generator:
    """The same draws every time, from a seed that a user's own data will not have been made with."""
    return np.random.default_rng(0x5BD1E9955BD1E995)


def thinned(rows: Ints, most: int) -> Ints:
    """At most so many of the rows, in order. They are drawn at random, since logs have periods."""
    if len(rows) <= most:
        return rows
    return np.sort(fixed_draws().choice(rows, most, replace=False, shuffle=False))
