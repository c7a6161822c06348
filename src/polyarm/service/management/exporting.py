"""Copies for a user to take away: the learner, and the log, a page at a time so that memory does not grow with it."""

import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import IO, Any

import polars as pl
from polars.io.plugins import register_io_source
from pydantic_core import from_json, to_json

from polyarm.core.forks import check_polars
from polyarm.service.commits.background_learning import copy_bandit
from polyarm.service.commits.group_committer import GroupCommitter
from polyarm.service.messages.requests import LogFormat
from polyarm.service.state import contexts
from polyarm.service.state.roster import Roster
from polyarm.service.storage.connection import Row
from polyarm.service.storage.decisions import pages
from polyarm.service.storage.events import read_events
from polyarm.tables.export import to_csv

_TYPES: dict[str, Any] = {
    "number": pl.Float64,
    "boolean": pl.Boolean,
    "text": pl.String,
    "time": pl.Struct({"time": pl.String}),
}
_COLUMNS = "number, id, time, unit, eligible, arm, propensity, reward, context"


def saved_bandit(committer: GroupCommitter, name: str) -> bytes:
    bandit = copy_bandit(committer, name)
    # Its next owner's rewards may come in any order.
    bandit.in_order = False
    return bandit.to_bytes()


def write_log(committer: GroupCommitter, name: str, file: IO[bytes], format: LogFormat) -> None:
    check_polars()
    log = _Log(committer, name)
    if format == "parquet":
        register_io_source(lambda *_: log.frames(), schema=next(log.frames()).schema).sink_parquet(file)
        return
    for page, frame in enumerate(log.frames()):
        lists = frame["eligible"].to_list()
        texts = [None if arms is None else json.dumps(arms, ensure_ascii=False) for arms in lists]
        flat = frame.with_columns(eligible=pl.Series(texts, dtype=pl.String))
        file.write(to_csv(flat, header=page == 0).encode())


class _Log:
    """The decisions made up to the moment at which this was built."""

    def __init__(self, committer: GroupCommitter, name: str) -> None:
        self.database = committer.reader
        with committer.transaction_on(name) as (self.head, state):
            self.features, self.default = dict(state.features), state.settings.default_reward
            self.names = [str(arm) for arm in state.roster.arms]
        # The arms on offer between one event and the next, where that was not all that there have ever been.
        created, *events = read_events(self.database, self.head)
        rosters = [Roster.of(created.details["arms"])]
        for event in events:
            rosters.append(rosters[-1].after(event))
        self.event_positions = [event.decided for event in events]
        self.offered = [self._listed(roster.serving) for roster in rosters]

    def frames(self) -> Iterator[pl.DataFrame]:
        """The first is empty, so that a log with no rows still has its columns."""
        yield self._frame([])
        yield from map(self._frame, pages(self.database, self.head.key, _COLUMNS, 0, self.head.decided))

    def _listed(self, indexes: list[int]) -> list[str] | None:
        return None if len(indexes) == len(self.names) else [self.names[index] for index in indexes]

    def _frame(self, rows: list[Row]) -> pl.DataFrame:
        columns: list[Any] = list(zip(*rows, strict=True)) or [()] * 9
        numbers, ids, times, units, chosen_from, arms, propensities, rewards, texts = columns
        eligible = [
            self.offered[bisect_left(self.event_positions, number)] if text is None else self._listed(from_json(text))
            for number, text in zip(numbers, chosen_from, strict=True)
        ]
        frame = pl.DataFrame(
            [
                pl.Series("id", ids, pl.String),
                pl.Series("time", times, pl.Int64).cast(pl.Datetime("us", "UTC")),
                pl.Series("unit", units, pl.String),
                pl.Series("eligible", eligible, pl.List(pl.String)),
                pl.Series("arm", [self.names[index] for index in arms], pl.String),
                pl.Series("propensity", propensities, pl.Float64),
                pl.Series("reward", rewards, pl.Float64),
                pl.Series("settled", numbers, pl.Int64) <= self.head.settled,
                *self._contexts(texts),
            ]
        )
        default = pl.when("settled").then(pl.lit(self.default, pl.Float64))
        return frame.with_columns(pl.col("reward").fill_null(default))

    def _contexts(self, texts: Sequence[str | None]) -> Iterator[pl.Series]:
        if not self.features:
            return
        lines = [
            text if text and text[0] == "{" else to_json(contexts.named(from_json(text or "null"))).decode()
            for text in texts
        ]
        schema = {name: _TYPES[kind] for name, kind in self.features.items()}
        # Polars refuses a file with no lines.
        for column in pl.read_ndjson("\n".join(lines or ["{}"]).encode(), schema=schema).head(len(lines)):
            cells = column.alias(f"context.{column.name}")
            if self.features[column.name] == "time":
                cells = cells.struct.field("time").str.to_datetime("%+", time_unit="us").alias(cells.name)
            yield cells
