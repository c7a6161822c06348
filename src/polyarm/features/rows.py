"""One context, read into the form in which it is written: its amounts in order, and the columns of its indicators.

A choice takes about a microsecond, so a loop in Python over a context's numbers would cost more than the choice.
Hence `itemgetter`, `hypot` and `struct`, which gather, check and place them all in one call each. A vector is placed
as its bytes, by that same call.
"""

import functools
import math
import struct
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.memory import Memory
from polyarm.core.state import State
from polyarm.features.contexts import LARGEST, as_named, as_value, check_name
from polyarm.features.kinds import Number, Text, Vector
from polyarm.features.schema import Schema

Row = tuple[Iterable[float | bytes], Iterable[int], bool]
"""The amounts, the indicators, and whether every value had its columns already."""

_PLAIN_NUMBERS = {float, int, bool}


class RowReader:
    def __init__(self, schema: Schema) -> None:
        self.schema, self.width = schema, len(schema.column_names)
        numbers = {name: each for name, each in schema.features.items() if isinstance(each, Number)}
        self.early = {name for name, number in numbers.items() if not number.late}
        """The numbers and vectors whose absence has an indicator."""
        self._early_numbers = {name for name in self.early if not isinstance(numbers[name], Vector)}
        self._when_missing = {name: _placed(number, number.first) for name, number in numbers.items()}
        self._numbers_of = itemgetter(*numbers) if len(numbers) > 1 else lambda row: [row[name] for name in numbers]
        self._categories: list[tuple[Any, dict[str, Any]]] = [
            (name, {text: schema.indicators(name, text) for text in each.categories.columns})
            for name, each in schema.features.items()
            if isinstance(each, Text)
        ]
        self.place_amounts: Callable[..., None] = _layout(numbers.values(), self.width).pack_into

        # A time, a vector, tags, or a number that came late, always needs working out.
        direct = 0 < len(schema.features) == len(self._early_numbers) + len(self._categories)
        self._dict_size = len(schema.features) if direct and schema.length is None else None
        self.vector_shape = (self.width,) if schema.length == len(self._early_numbers) == self.width else None
        """Set if a sequence of numbers is its own vector."""
        if self.vector_shape:
            self.copy_vector = _compiled_copy()

    def as_it_is(self, context: Any) -> Row | None:
        """Read a context that needs no work: it has every feature, and each category has a column of its own."""
        indicators: list[int] = []
        try:
            if type(context) is dict and len(context) == self._dict_size:
                amounts = self._numbers_of(context)
                for name, columns in self._categories:
                    indicators += columns[context[name]]
            elif type(context) in (list, tuple) and (len(context),) == self.vector_shape:
                amounts = context
            else:
                return None
            return (amounts, indicators, True) if math.hypot(*amounts) <= LARGEST else None
        except (KeyError, TypeError, ValueError, OverflowError):
            return None

    def checked(self, context: Any) -> Row:
        """Read any context, or refuse it."""
        schema, early = self.schema, self._early_numbers
        row, length = as_named(context)
        if length != schema.length:
            schema.check_form(length, bool(row))
        amounts, known = self._when_missing.copy(), bool(schema.history)
        indicators: list[Any] = []
        for name, given in row.items():
            if type(given) in _PLAIN_NUMBERS and name in early and -LARGEST <= given <= LARGEST:
                amounts[name] = given
                continue
            feature = schema.features.get(name)
            if feature is None:
                if length is None:
                    check_name(name)
                known &= as_value(name, given) is None
                continue
            _, content = schema.value(name, given) or (None, None)
            if content is not None and isinstance(feature, Number):
                amounts[name] = _placed(feature, content)
            indicators += schema.indicators(name, content)
        for name in self.early.difference(row):
            indicators += schema.indicators(name, None)
        if None in indicators:
            indicators, known = [column for column in indicators if column is not None], False
        return amounts.values(), indicators, known


def _placed(number: Number, value: Any) -> Any:
    """A value as `place_amounts` takes it."""
    amount = number.amount(value)
    return amount.tobytes() if isinstance(number, Vector) else amount


def _layout(numbers: Iterable[Number], width: int) -> struct.Struct:
    """A row that has these numbers and vectors in their columns, and zeros in the others."""
    codes = ["8x"] * width
    for number in numbers:
        if isinstance(number, Vector):
            size = number.first.size
            codes[number.column : number.column + size] = [f"{8 * size}s"] + [""] * (size - 1)
        else:
            codes[number.column] = "d"
    return struct.Struct("".join(codes))


class _VectorCopier(State):
    """Compiled, since to copy and check an array by any other means adds a seventh to a choice and its update."""

    def copy(self, vector: Floats, out: Floats) -> bool:
        """False if the vector holds NaN or a number beyond the limit."""
        if out.size < vector.size:
            return False
        refused = 0
        for column in range(vector.size):
            out[column] = vector[column]
            refused += not abs(vector[column]) <= LARGEST
        return refused == 0


@functools.cache
def _compiled_copy() -> Callable[[Floats, Floats], bool]:
    strided = np.zeros(4)[::2]
    return Memory(_VectorCopier()).method("copy", strided, np.zeros(2))
