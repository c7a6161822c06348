"""Decisions by arm and period. Periods double in length as needed, so that there are never many."""

import numpy as np
from pydantic import BaseModel

from polyarm.core.arrays import Ints
from polyarm.service import clock
from polyarm.service.storage.connection import Connection
from polyarm.service.storage.heads import Head

_MOST_PERIODS = 96


class Traffic(BaseModel):
    counted: int = 0
    width: int = clock.SECOND
    # By period since 1970, then by arm.
    counts: dict[int, dict[int, int]] = {}

    def catch_up(self, database: Connection, head: Head) -> None:
        for start in range(self.counted, head.decided, 50_000):
            self.counted = min(start + 50_000, head.decided)
            rows = database.run(
                """SELECT time / ?, arm, count(*) FROM polyarm_decisions
                WHERE experiment = ? AND number > ? AND number <= ? GROUP BY 1, 2""",
                self.width,
                head.key,
                start,
                self.counted,
            )
            for period, arm, count in rows:
                self._add(period, arm, count)
            while self.counts and max(self.counts) - min(self.counts) >= _MOST_PERIODS:
                finer, self.counts, self.width = self.counts, {}, self.width * 2
                for period, arms in finer.items():
                    for arm, count in arms.items():
                        self._add(period // 2, arm, count)

    def table(self, arms: int) -> tuple[list[int], Ints]:
        """When each period began, and its row of counts."""
        periods = sorted(self.counts)
        table = np.zeros((len(periods), arms), np.int64)
        for row, period in zip(table, periods, strict=True):
            row[list(self.counts[period])] = list(self.counts[period].values())
        return [period * self.width for period in periods], table

    def copied(self) -> "Traffic":
        return self.model_copy(update={"counts": {period: dict(arms) for period, arms in self.counts.items()}})

    def _add(self, period: int, arm: int, count: int) -> None:
        arms = self.counts.setdefault(period, {})
        arms[arm] = arms.get(arm, 0) + count
