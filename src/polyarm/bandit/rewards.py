"""The checks on rewards and propensities."""

import decimal
import math
import numbers
from typing import Any

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, shown
from polyarm.core.problem import MOST_ARMS
from polyarm.core.spec import LARGEST, count

PROPENSITIES = (5e-324, 1.0)


def number(value: Any, name: str, limits: tuple[float, float], where: str = "") -> float:
    """The value as a float, if it is a number within the limits."""
    try:
        result = float(value) if isinstance(value, numbers.Real | np.bool_ | decimal.Decimal) else math.nan
    except (OverflowError, ValueError):
        result = math.nan
    if limits[0] <= result <= limits[1]:
        return result
    if limits == PROPENSITIES:
        expected = "above 0 and at most 1."
    elif limits[1] == LARGEST:
        expected = f"a finite number, within ±{LARGEST:g}."
    else:
        expected = f"from {limits[0]:g} to {limits[1]:g} for this policy. Auto() and Normal() take any reward."
    raise InputError(f"{where}{'the' if where else 'The'} {name} is {shown(value)}, but must be {expected}")


def slate_positions(values: Any, rows: int) -> list[int]:
    """A batch's positions, with 0 for a row that has None."""
    if isinstance(values, str | bytes | dict | set) or not hasattr(values, "__len__") or len(values) != rows:
        raise InputError(f"Expected a list with a position for each of {rows:,} rows, but got {shown(values)}.")
    numbered = enumerate(values)
    return [0 if each is None else count(f"Row {row}: the position", each, most=MOST_ARMS) for row, each in numbered]


def column(values: Any, name: str, limits: tuple[float, float], rows: int) -> Floats:
    """A batch's numbers, or an error that names the first bad row."""
    if isinstance(values, str | bytes | dict | set) or not hasattr(values, "__len__"):
        raise InputError(f"Expected a list with a {name} for each row, but got {shown(values)}.")
    if len(values) != rows:
        raise InputError(f"There are {rows:,} arms in the batch, but {len(values):,} values for the {name}.")
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.zeros((0, 0))
    if array.ndim == 1 and array.dtype.kind in "biuf":
        array = np.ascontiguousarray(array, float)
        if not rows or (limits[0] <= array.min() and array.max() <= limits[1]):
            return array
        values = array.tolist()
    return np.array([number(value, name, limits, f"Row {row}: ") for row, value in enumerate(values)])
