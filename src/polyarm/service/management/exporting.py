"""Copies for a user to take away: the learner, and the log, a page at a time so that memory does not grow with it."""

import json
from collections.abc import Iterator, Sequence
from typing import IO, Any

import polars as pl
from polars.io.plugins import register_io_source
from pydantic_core import from_json, to_json

from polyarm.core.forks import check_polars
from polyarm.service.commits.background_learning import copy_bandit
from polyarm.service.commits.group_committer import GroupCommitter
from polyarm.service.management.eligible_column import EligibleColumn
from polyarm.service.messages.requests import LogFormat
from polyarm.service.state import contexts
from polyarm.service.state.kinds import is_vector
from polyarm.service.storage.connection import Row
from polyarm.service.storage.decisions import PAGE, has_slates, pages
from polyarm.service.storage.offers import PAGE_BYTES, offered_bytes, spans
from polyarm.tables.export import to_csv

_TYPES: dict[str, Any] = {
    "number": pl.Float64,
    "boolean": pl.Boolean,
    "text": pl.String,
    "time": pl.Struct({"time": pl.String}),
    "tag": pl.List(pl.String),
}
_COLUMNS = "number, id, time, unit, eligible, arm, item, propensity, reward, context, slate, position"


def saved_bandit(committer: GroupCommitter, name: str) -> bytes:
    bandit = copy_bandit(committer, name)
    # Its next owner's rewards may come in any order.
    bandit.in_order = False
    return bandit.to_bytes()


def write_log(committer: GroupCommitter, name: str, file: IO[bytes], format: LogFormat) -> None:
    check_polars()
    log = _Log(committer, name)
    if format == "parquet":
        source = register_io_source(lambda *_: log.frames(), schema=next(log.frames()).schema)
        source.sink_parquet(file, row_group_size=log.row_group())
        return
    for page, frame in enumerate(log.frames()):
        if not log.eligible.is_text:
            lists = frame["eligible"].to_list()
            texts = [None if arms is None else json.dumps(arms, ensure_ascii=False) for arms in lists]
            frame = frame.with_columns(eligible=pl.Series(texts, dtype=pl.String))
        file.write(to_csv(frame, header=page == 0).encode())


class _Log:
    """The decisions made up to the moment at which this was built."""

    def __init__(self, committer: GroupCommitter, name: str) -> None:
        self.database = committer.reader
        with committer.transaction_on(name) as (self.head, state):
            self.features, self.default = state.kinds.context, state.settings.default_reward
        self.has_slates = "slates" in state.uses and has_slates(self.database, self.head.key, self.head.decided)
        recommends = state.roster.open or self.has_slates or "offered_features" in state.uses
        self.eligible = EligibleColumn(self.database, self.head, recommends)

    def row_group(self) -> int | None:
        """How many rows a Parquet writer may gather, if their offers make its usual number too large."""
        if not self.eligible.is_text:
            return None
        offered = offered_bytes(self.database, self.head.key) // max(self.head.decided, 1)
        return min(max(PAGE_BYTES // (offered + self.eligible.registered_bytes + 1), 1), 20 * PAGE)

    def frames(self) -> Iterator[pl.DataFrame]:
        """The first is empty, so that a log with no rows still has its columns."""
        yield self._frame([])
        page = min(PAGE_BYTES // (self.eligible.registered_bytes + 1), PAGE)
        for span in spans(self.database, self.head.key, 0, self.head.decided, page):
            yield from map(self._frame, pages(self.database, self.head.key, _COLUMNS, *span))

    def _frame(self, rows: list[Row]) -> pl.DataFrame:
        columns: list[Any] = list(zip(*rows, strict=True)) or [()] * 12
        numbers, ids, times, units, chosen_from, arms, items, propensities, rewards, texts, slates, positions = columns
        names = self.eligible.names
        chosen = [names[index] for index in arms] if names else [str(from_json(item)) for item in items]
        places = (
            [pl.Series("position", positions, pl.Int64), pl.Series("slate", slates, pl.String)]
            if self.has_slates
            else []
        )
        frame = pl.DataFrame(
            [
                pl.Series("id", ids, pl.String),
                pl.Series("time", times, pl.Int64).cast(pl.Datetime("us", "UTC")),
                pl.Series("unit", units, pl.String),
                self.eligible.cells(numbers, chosen_from, positions),
                pl.Series("arm", chosen, pl.String),
                pl.Series("propensity", propensities, pl.Float64),
                pl.Series("reward", rewards, pl.Float64),
                pl.Series("settled", numbers, pl.Int64) <= self.head.settled,
                *places,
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
        schema = {
            name: pl.List(pl.Float64) if is_vector(kind) else _TYPES[kind] for name, kind in self.features.items()
        }
        # Polars refuses a file with no lines.
        for column in pl.read_ndjson("\n".join(lines or ["{}"]).encode(), schema=schema).head(len(lines)):
            cells = column.alias(f"context.{column.name}")
            if self.features[column.name] == "time":
                cells = cells.struct.field("time").str.to_datetime("%+", time_unit="us").alias(cells.name)
            yield cells
