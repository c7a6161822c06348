"""What a context may be, and its values as five kinds: number, time, text, tags and vector."""

import datetime
import numbers
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from os import PathLike
from typing import Any, TypeVar

import numpy as np

from polyarm.core.errors import InputError, shown

NUMBER, TIME, TEXT, TAGS, VECTOR = "number", "time", "text", "tags", "vector"
# Models square their features and add the squares up, which must not overflow.
LARGEST = 1e100
LONGEST_NAME = 256
LONGEST_VECTOR, MOST_TAGS = 8192, 4096

Name = str | int
"""A feature's name, or its position in a sequence."""
Value = tuple[str, Any] | None
"""A kind with a float (whole seconds since 1970, for a time), a string, sorted tags or an array; None if missing."""

ResultT = TypeVar("ResultT")

_FLOATS = (float, np.floating)
_WORD = re.compile(r"\w+")
_EPOCH, _SECOND = datetime.datetime(1970, 1, 1), datetime.timedelta(seconds=1)


def as_row(context: Any) -> dict[str, Any] | list[Any]:
    """One context as a dict of named values, or as a list of values. In a dict, a missing one is None."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(context, pandas.Series):
        if isinstance(context.index, pandas.RangeIndex):
            # pandas has no way to mark a missing number but NaN.
            return list(context.astype(object).where(context.notna(), None))
        context = context.rename(str).to_dict()
    elif hasattr(context, "_asdict"):
        context = context._asdict()
    elif hasattr(context, "columns") and hasattr(context, "__len__") and len(context) == 1:
        (context,) = table_rows(context)
    if not hasattr(context, "columns"):
        if hasattr(context, "keys"):
            return {name: None if _is_missing(name, value) else value for name, value in dict(context).items()}
        if isinstance(context, Sequence) and not isinstance(context, str | bytes):
            return list(context)
        if hasattr(context, "__array__") and (array := np.asanyarray(context)).ndim in (1, 2):
            if array.ndim == 1 or len(array) == 1:
                return list(array.ravel() if array.dtype.kind in "mM" else array.ravel().tolist())
            raise InputError(f"Expected one context, but got an array of shape {array.shape}.")
    raise InputError(
        f"Expected one context (a dict of named values, or a sequence of numbers), but got {shown(context)}."
    )


def as_named(context: Any) -> tuple[dict[Any, Any], int | None]:
    """One context's values by name or position, and its length if it is a sequence."""
    row = context if type(context) is dict else as_row(context)
    return (row, None) if isinstance(row, dict) else (dict(enumerate(row)), len(row))


def table_rows(source: Any, empty: bool = False) -> list[dict[str, Any]]:
    from polyarm.tables.reader import read_table

    table = read_table(source, empty=empty)
    return table.features(table.columns).to_dicts()


def each_row(
    function: Callable[[Any], ResultT], numbered: Iterable[tuple[int, Any]], where: str = "The contexts, row"
) -> list[ResultT]:
    """Apply a function to numbered contexts. If it refuses one, say which."""
    results = []
    for row, context in numbered:
        try:
            results.append(function(context))
        except InputError as error:
            raise InputError(f"{where} {row}: {error}") from None
    return results


def listed_contexts(contexts: Any) -> list[Any]:
    """The rows of a table, a 2-D array or a list."""
    if is_table(contexts):
        return table_rows(contexts, empty=True)
    if not isinstance(contexts, Iterable):
        raise InputError(f"Expected a table, a 2-D array or a list of contexts, but got {shown(contexts)}.")
    return list(contexts)


def is_table(contexts: Any) -> bool:
    """As against an array, a series or a list of contexts."""
    speaks_arrow = hasattr(contexts, "__arrow_c_stream__") and not hasattr(contexts, "to_list")
    # The class is asked first, since a lazy frame warns when its columns are read.
    has_columns = hasattr(type(contexts), "columns") or hasattr(contexts, "columns")
    return speaks_arrow or has_columns or isinstance(contexts, str | PathLike | Mapping)


def label(name: Name) -> str:
    return name if isinstance(name, str) else f"x{name}"


def check_name(name: object) -> None:
    if not isinstance(name, str) or len(name) > LONGEST_NAME:
        raise InputError(f"A feature's name must be text of up to {LONGEST_NAME} characters: {shown(name)}.")


def _is_missing(name: Name, value: Any) -> bool:
    """pandas writes a missing cell of a named row as NaN, NA or NaT. In a sequence, NaN is more likely a fault."""
    if isinstance(value, _FLOATS):
        return value != value and isinstance(name, str)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_value(name: Name, value: Any) -> Value:
    if isinstance(value, str):
        return TEXT, value if type(value) is str else str.__str__(value)
    if isinstance(value, (float, int)) and -LARGEST <= value <= LARGEST:
        return NUMBER, float(value)
    if _is_missing(name, value):
        return None
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else (TIME, float((value - np.datetime64(0, "s")) // np.timedelta64(1, "s")))
    # NumPy counts its durations as integers, of whatever unit.
    if isinstance(value, float | int | np.bool_ | numbers.Real | Decimal) and not isinstance(value, np.timedelta64):
        number = value if isinstance(value, int) else float(value)
        if not -LARGEST <= number <= LARGEST:
            raise InputError(
                f"Feature {shown(name)} is {shown(number)}. Expected a finite number within ±{LARGEST:g}, "
                "or None for a missing value."
            )
        return NUMBER, float(number)
    if isinstance(value, datetime.datetime):
        since = value.replace(tzinfo=None) - _EPOCH - (value.utcoffset() or datetime.timedelta())
        return TIME, float(since // _SECOND)
    if isinstance(value, datetime.date):
        return TIME, (value - _EPOCH.date()).total_seconds()
    if isinstance(value, datetime.time):
        # As on the first day of 1970, so that only its hours vary.
        return TIME, 3600.0 * value.hour + 60 * value.minute + value.second
    if isinstance(value, datetime.timedelta):
        return NUMBER, value.total_seconds()
    if isinstance(value, list | tuple | set | frozenset) or hasattr(value, "__array__"):
        return _as_collection(name, value)
    raise _unusable(name, value)


def _as_collection(name: Name, value: Any) -> Value:
    unordered = isinstance(value, set | frozenset)
    try:
        array = np.asarray(list(value) if unordered else value)
    except ValueError:
        raise _unusable(name, value) from None
    if array.ndim == 1 and not array.size:
        return None
    if array.ndim == 1 and array.dtype.kind in "fiub" and not unordered:
        _check_length(name, array.size, LONGEST_VECTOR, "numbers")
        vector = np.ascontiguousarray(array, float)
        if not (moderate := np.abs(vector) <= LARGEST).all():
            at = int(moderate.argmin())
            raise InputError(
                f"Feature {shown(name)} has {vector[at]} at index {at}. Expected finite numbers within ±{LARGEST:g}."
            )
        return VECTOR, vector
    if array.ndim == 1 and all(isinstance(tag, str) for tag in value):
        _check_length(name, array.size, MOST_TAGS, "tags")
        return TAGS, tuple(sorted(set(map(str.__str__, value))))
    raise _unusable(name, value)


def _check_length(name: Name, length: int, most: int, what: str) -> None:
    if length > most:
        raise InputError(f"Feature {shown(name)} has {length:,} {what}. The limit is {most:,}.")


def _unusable(name: Name, value: Any) -> InputError:
    return InputError(
        f"Feature {shown(name)} is {shown(value)}. Expected a number, a boolean, text, a date, None, a list of numbers "
        "(a vector) or a list of strings (tags). Give each part of anything else a name of its own."
    )


def words(name: Name, text: str) -> tuple[str, ...]:
    """The distinct words, in lower case, of text that has spaces between several. Other text is only a category."""
    if len(text.split(maxsplit=1)) < 2:
        return ()
    found = set(_WORD.findall(text.casefold()))
    _check_length(name, len(found), MOST_TAGS, "distinct words")
    return tuple(sorted(found))
