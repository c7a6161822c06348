"""A date or time as indicators that it either has or lacks.

Models scale a column by the spread that they have seen. A sine, or a count of days, that has barely moved would be
magnified, and then extrapolated to any other date. A column with two values cannot be.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from polyarm.features.contexts import TIME

DAY = 86_400
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
_BLOCK_HOURS = 3
# The calendar repeats, weekdays and all, after this many days.
_FOUR_CENTURIES = 146_097
_MONTHS_AWAY = [1, 3, 6, *(12 * years for years in (1, 2, 5, 10, 15, 20, 30, 40, 50, 60))]
_SECONDS_AWAY = np.array(_MONTHS_AWAY) * (DAY * _FOUR_CENTURIES / 4800)


def _passed(way: str) -> list[list[str]]:
    """A time has the indicator of every step that it has passed, so one beyond those seen is like the furthest seen."""
    steps = [f"{months}+ months {way}" for months in _MONTHS_AWAY]
    return [steps[:count] for count in range(len(steps) + 1)]


INDICATORS = (
    [[f"{hour}-{hour + _BLOCK_HOURS} h"] for hour in range(0, 24, _BLOCK_HOURS)],
    [[day, "weekend"] if day in ("Sat", "Sun") else [day] for day in WEEKDAYS],
    [[f"quarter {quarter}"] for quarter in (1, 2, 3, 4)],
    _passed("later"),
    _passed("earlier"),
)
"""For each part of a time, the indicators of each of its levels."""


def weekday(days: Any) -> Any:
    """From 0 for Monday. 1970 began on a Thursday."""
    return (days + 3) % 7


@dataclass(frozen=True)
class Time:
    """One column for each indicator that has been seen. `origin` is the first time seen."""

    kind: ClassVar[str] = TIME
    origin: float
    columns: dict[str, int] = field(default_factory=dict)

    def levels(self, seconds: Any) -> tuple[Any, ...]:
        """The level of each part in `INDICATORS`, for one time or an array of them."""
        days = np.int64(seconds // DAY % _FOUR_CENTURIES)
        return (
            np.int64(seconds % DAY // (3600 * _BLOCK_HOURS)),
            weekday(days),
            days.view("M8[D]").astype("M8[M]").view(np.int64) % 12 // 3,
            _SECONDS_AWAY.searchsorted(seconds - self.origin, "right"),
            _SECONDS_AWAY.searchsorted(self.origin - seconds, "right"),
        )

    def indicator_names(self, seconds: float) -> list[str]:
        return [name for part, level in zip(INDICATORS, self.levels(seconds), strict=True) for name in part[level]]
