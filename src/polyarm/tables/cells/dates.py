"""Dates and times as people spell them. A time with a zone becomes UTC."""

from collections.abc import Callable

import polars as pl

from polyarm.core.errors import InputError

LOOKS_LIKE_DATE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d{4}|[A-Za-z]{3,9} \d\d?, \d{4})($|,?[ T]\d\d?:\d\d)"
)
_DAYS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%B-%Y", "%d %B %Y", "%B %d, %Y")
_TIMES = (" %H:%M:%S%.f", " %H:%M:%S%.f%#z", "", " %H:%M", " %H:%M%#z", " %I:%M:%S %p", " %I:%M %p")


def parse_dates(cells: pl.Series, quote: Callable[[int], str]) -> pl.Series:
    """A column of trimmed text as times, with null for each cell that is none.

    One order of day and month holds for the whole column.
    """
    # Polars infers neither month-first dates nor months by name, so each format is named. One spelling of the
    # punctuation keeps them few.
    text = (
        cells.str.replace(r"^(\d+)[/.](\d+)[/.]", "$1-$2-")
        .str.replace(r"(\d)(?:T|, )(\d\d?:)", "$1 $2")
        .str.replace(r" ?(Z|UTC)$", "+00:00")
    )
    year_first = text.drop_nulls().head(100).str.contains(r"^\d{4}").any()
    days: tuple[str, ...] = _DAYS[:1] if year_first else _DAYS[1:]
    if text.drop_nulls().head(100).str.contains(r"^\d\d?-\d\d?-\d\d\b").all():
        days = ("%d-%m-%y", "%m-%d-%y")
    best, *others = sorted((_read(text, day) for day in days), key=pl.Series.null_count)
    if others and others[0].null_count() == best.null_count() and (differ := best != others[0]).any():
        cell = quote(differ.arg_true()[0])
        raise InputError(f"{cell} could have the day or the month first. Write dates as 2024-01-31.")
    return best


def _read(text: pl.Series, day: str) -> pl.Series:
    times = pl.Series(text.name, dtype=pl.Datetime("us")).extend_constant(None, len(text))
    for time in _TIMES:
        read = text.str.to_datetime(day + time, time_unit="us", strict=False)
        times = times.fill_null(read.dt.replace_time_zone(None))
        if times.null_count() == text.null_count():
            break
    return times
