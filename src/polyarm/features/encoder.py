"""Contexts as users have them, turned into the vectors that models need."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, shown
from polyarm.features.contexts import LARGEST, Name, as_named, each_row, is_table
from polyarm.features.rows import RowReader
from polyarm.features.saved import schema_from_json, schema_to_json
from polyarm.features.schema import Schema

MOST_CELLS = 10**9
_ARRAY, _FLOAT = np.ndarray, np.dtype(np.float64)


class Encoder:
    """Turns contexts into finite vectors. Columns are only ever appended, and numbers are not scaled.

    `encode` changes nothing, and ignores names and categories that have not been learned. `learn` takes
    them on. A refused call changes nothing.

    >>> encoder = Encoder()
    >>> encoder.learn({"device": "phone", "age": 30}).tolist()
    [30.0, 1.0]
    >>> encoder.learn({"device": "laptop"}).tolist()
    [30.0, 0.0, 1.0, 1.0]
    >>> encoder.names
    ('age', 'device=phone', 'age (missing)', 'device=laptop')
    >>> encoder = Encoder()
    >>> encoder.learn({"photo": [0.5, 2], "tags": ["sale", "new"], "title": "Red boot"}).tolist()
    [0.5, 2.0, 1.0, 1.0, 1.0, 1.0, 1.0]
    >>> encoder.names
    ('photo[0]', 'photo[1]', 'tags=new', 'tags=sale', 'title=Red boot', 'title (word boot)', 'title (word red)')
    """

    def __init__(self, reader: RowReader | None = None) -> None:
        self._reader = reader or RowReader(Schema())

    @property
    def width(self) -> int:
        return self._reader.width

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._reader.schema.column_names)

    @property
    def features(self) -> tuple[Name, ...]:
        """The names, or positions, of the features behind the columns."""
        return tuple(self._reader.schema.features)

    @property
    def crowded(self) -> bool:
        """Whether a category, tag or word has been hashed into a pool, for want of a column of its own."""
        return self._reader.schema.terms.crowded

    def copy(self) -> "Encoder":
        return Encoder(self._reader)

    def write(self, context: Any, out: Floats, strict: bool = False) -> bool:
        """Encode into `out`. False if the context has something to learn, or is invalid, which raises if `strict`."""
        reader = self._reader
        is_vector = type(context) is _ARRAY and context.shape == reader.vector_shape and context.dtype is _FLOAT
        if is_vector and reader.copy_vector(context, out):
            return True
        try:
            amounts, indicators, known = reader.as_it_is(context) or reader.checked(context)
        except InputError:
            if strict:
                raise
            return False
        reader.place_amounts(out, 0, *amounts)
        if indicators:
            cells: Any = out.data  # A memoryview stores a number in half the time that the array takes.
            for column in indicators:
                cells[column] += 1.0
        return known

    def encode(self, context: Any) -> Floats:
        vector = np.empty(self._reader.width)
        self.write(context, vector, strict=True)
        return vector

    def learn(self, context: Any) -> Floats:
        reader = self._reader
        vector = np.empty(reader.width)
        if self.write(context, vector, strict=True):
            return vector
        row, length = as_named(context)
        values = [(name, reader.schema.value(name, row.get(name))) for name in {*row, *reader.early}]
        self._reader = RowReader(reader.schema.learned([values], length))
        return self.encode(context)

    def encode_many(self, contexts: Any) -> Floats:
        """One row for each context of a 2-D array, a list of contexts or a table."""
        return self._many(contexts, learn=False)

    def learn_many(self, contexts: Any) -> Floats:
        """What `learn` gives row by row, padded with zeros to the last width."""
        twin = self.copy()
        matrix = twin._many(contexts, learn=True)
        self._reader = twin._reader
        return matrix

    def _many(self, contexts: Any, learn: bool) -> Floats:
        if is_table(contexts):
            return self._table(contexts, learn)
        encode = self.learn if learn else self.encode
        if hasattr(contexts, "__array__"):
            contexts = np.asanyarray(contexts)
            if contexts.ndim != 2 and contexts.dtype != object:
                raise InputError(
                    f"Expected an array of rows by features, but got one of shape {contexts.shape}. "
                    "For a single feature, use reshape(-1, 1)."
                )
            if type(contexts) is np.ndarray and contexts.dtype.kind in "fiub" and contexts.size:
                matrix = np.require(contexts, np.float64, ["C", "A", "W"])
                if np.vdot(matrix, matrix) <= LARGEST:
                    # The rows all have one form and no missing value, so the first speaks for the rest.
                    encode(matrix[0])
                    if self._reader.vector_shape or not self.width:
                        return matrix if self.width else np.empty((len(matrix), 0))
        if not isinstance(contexts, Iterable):
            raise InputError(f"Expected a table, a 2-D array or a list of contexts, but got {shown(contexts)}.")
        vectors = each_row(encode, enumerate(contexts))
        matrix = self._zeros(len(vectors))
        for row, vector in enumerate(vectors):
            matrix[row, : len(vector)] = vector
        return matrix

    def _table(self, source: Any, learn: bool) -> Floats:
        from polyarm.features.batches import Batch

        schema = self._reader.schema
        batch = Batch.read(source, schema)
        if learn:
            schema = schema.learned(batch.first_occurrences(schema))
            self._reader = RowReader(schema)
        matrix = self._zeros(batch.rows)
        batch.write(schema, matrix)
        return matrix

    def _zeros(self, rows: int) -> Floats:
        if rows * self.width > MOST_CELLS:
            raise InputError(
                f"{rows:,} contexts of {self.width:,} columns are more than the limit of {MOST_CELLS:,} "
                "numbers in one call. Give them in smaller batches."
            )
        return np.zeros((rows, self.width))

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder.from_json, (self.to_json(),)

    def to_json(self) -> str:
        return schema_to_json(self._reader.schema)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Encoder":
        return cls(RowReader(schema_from_json(text)))
