"""Features as users give them, gathered into typed columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from polyarm.core.errors import InputError
from polyarm.features.contexts import TAGS, TEXT, TIME, VECTOR, as_value, label


def frame_of(columns: dict[Any, list[Any]]) -> pl.DataFrame:
    return pl.DataFrame({label(name): column_of(name, cells) for name, cells in columns.items()})


def column_of(name: Any, cells: list[Any]) -> pl.Series:
    values = [as_value(name, cell) for cell in cells]
    kinds, contents = {value[0] for value in values if value}, [value and value[1] for value in values]
    if TAGS in kinds:
        return pl.Series(
            [[each] if isinstance(each, str) else each and list(each) for each in contents], dtype=pl.List(pl.String)
        )
    if VECTOR in kinds:
        return pl.Series([None if each is None else each.tolist() for each in contents], dtype=pl.List(pl.Float64))
    if TEXT in kinds:
        return pl.Series([value and str(cell) for value, cell in zip(values, cells, strict=True)], dtype=pl.String)
    numbers = pl.Series(contents, dtype=pl.Float64)
    if TIME in kinds:
        return (numbers.cast(pl.Int64) * 10**6).cast(pl.Datetime("us"))
    truths = sum(isinstance(cell, bool | np.bool_) for cell in cells)
    return numbers.cast(pl.Boolean) if truths and truths == numbers.count() else numbers


def takes(ask: Callable[[Any], object], value: object) -> bool:
    """Only the bandit can tell that 7 is a category, or that a word in a file is a tag."""
    try:
        ask(value)
    except InputError:
        return False
    return True


def with_ids_as_text(cells: list[Any], ask: Callable[[Any], object]) -> list[Any]:
    """Whole numbers are ids if the bandit takes text in their place."""
    whole = [isinstance(cell, int | np.integer) and not isinstance(cell, bool) for cell in cells]
    if not any(whole) or not takes(ask, ""):
        return cells
    return [str(cell) if is_whole else cell for cell, is_whole in zip(cells, whole, strict=True)]
