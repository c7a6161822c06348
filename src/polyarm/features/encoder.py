"""Contexts as users have them, turned into the vectors that models need."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, shown
from polyarm.features.columns import MOST_FEATURES, Features, Number
from polyarm.features.contexts import LARGEST, NUMBER, TEXT, TIME, Name, Value, as_row, as_value, check_name, is_table
from polyarm.features.times import Time

MOST_CELLS = 10**9
_VERSION = 1
_NO_CATEGORIES: dict[str, int] = {}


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
    """

    def __init__(self) -> None:
        self._features = Features()

    @property
    def width(self) -> int:
        return len(self._features.names)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._features.names)

    @property
    def features(self) -> tuple[Name, ...]:
        """The names, or positions, of the features behind the columns."""
        return tuple(self._features.known)

    def copy(self) -> "Encoder":
        twin = Encoder.__new__(Encoder)
        twin._features = self._features
        return twin

    def encode(self, context: Any) -> Floats:
        return self._one(context, False)

    def learn(self, context: Any) -> Floats:
        return self._one(context, True)

    def write(self, context: Any, out: Floats) -> bool:
        """Encode into `out`, if the context is a usual one with nothing to learn. If not, `out` is spoiled."""
        features = self._features
        return features.usual.write(context, features.length, out)

    def encode_many(self, contexts: Any) -> Floats:
        """One row for each context of a 2-D array, a list of contexts or a table."""
        return self._many(contexts, False)

    def learn_many(self, contexts: Any) -> Floats:
        """What `learn` gives row by row, padded with zeros to the last width."""
        twin = self.copy()
        matrix = twin._many(contexts, True)
        self._features = twin._features
        return matrix

    def _one(self, context: Any, learn: bool) -> Floats:
        features = self._features
        vector = np.empty(len(features.names))
        if features.usual.write(context, features.length, vector):
            return vector
        length = None
        if type(context) is not dict:
            context = as_row(context)
            if isinstance(context, list):
                length, context = len(context), dict(enumerate(context))
        if length != features.length:
            self._check_form(length, bool(context))
        vector, settled = _fill(features, context, length is None)
        if learn and not (settled and features.history and features.never_missing <= context.keys()):
            names = {*context, *features.never_missing}
            features = features.learned([[(name, as_value(name, context.get(name))) for name in names]])
            features.length = features.length or length or None
            vector, _ = _fill(features, context, length is None)
            self._features = features
        return vector

    def _check_form(self, length: int | None, filled: bool) -> None:
        """Contexts are all named, or all sequences of one length. `{}` is all missing, for both."""
        features = self._features
        if length is not None and length > MOST_FEATURES:
            raise InputError(f"A context has {length:,} values. The limit is {MOST_FEATURES:,}.")
        if length != features.length and (features.known or features.length) and (filled or length == 0):
            given, expected = (
                "named features" if n is None else f"a sequence of {n} values" for n in (length, features.length)
            )
            raise InputError(f"Expected {expected}, like the earlier contexts, but got {given}.")

    def _many(self, contexts: Any, learn: bool) -> Floats:
        if is_table(contexts):
            return self._table(contexts, learn)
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
                    self._one(matrix[0], learn)
                    if self._features.identity and self.width in (0, matrix.shape[1]):
                        return matrix if self.width else np.empty((len(matrix), 0))
        if not isinstance(contexts, Iterable):
            raise InputError(f"Expected a table, a 2-D array or a list of contexts, but got {shown(contexts)}.")
        vectors = list(self._each(contexts, learn))
        matrix = self._matrix(len(vectors))
        for row, vector in enumerate(vectors):
            matrix[row, : len(vector)] = vector
        return matrix

    def _each(self, contexts: Iterable[Any], learn: bool) -> Iterator[Floats]:
        for row, context in enumerate(contexts):
            try:
                yield self._one(context, learn)
            except InputError as error:
                raise InputError(f"The contexts, row {row}: {error}") from None

    def _table(self, source: Any, learn: bool) -> Floats:
        from polyarm.features.batches import Batch

        batch = Batch.read(source, self._features)
        self._check_form(None, bool(batch.columns))
        if learn:
            self._features = self._features.learned(batch.news(self._features))
        matrix = self._matrix(batch.rows)
        matrix[:] = self._features.blank
        batch.write(self._features, matrix)
        return matrix

    def _matrix(self, rows: int) -> Floats:
        if rows * self.width > MOST_CELLS:
            raise InputError(
                f"{rows:,} contexts of {self.width:,} columns are more than the limit of {MOST_CELLS:,} "
                "numbers in one call. Give them in smaller batches."
            )
        return np.zeros((rows, self.width))

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder.from_json, (self.to_json(),)

    def to_json(self) -> str:
        """The values that added columns, in order. Learning them again rebuilds the encoder."""
        features = self._features
        return json.dumps({"version": _VERSION, "length": features.length, "history": features.history})

    @classmethod
    def from_json(cls, text: str | bytes) -> "Encoder":
        try:
            saved = json.loads(text)
            if saved["version"] != _VERSION:
                raise InputError(f"its version is {shown(saved['version'])}, and this polyarm reads {_VERSION}")
            length = saved["length"]
            if length is not None and not (type(length) is int and 0 < length <= MOST_FEATURES):
                raise InputError(f"its length is {shown(length)}")
            history = [[_saved(name, value, length) for name, value in row] for row in saved["history"]]
            kinds = {(name, value[0]) for row in history for name, value in row if value}
            if len(kinds) != len(dict(kinds)):
                raise InputError("a feature has two kinds")
            features = Features().learned(history)
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise InputError(f"The saved encoder cannot be read: {error}") from None
        features.length = length
        encoder = cls()
        encoder._features = features
        return encoder


def _saved(name: Any, value: Any, length: int | None) -> tuple[Name, Value]:
    if length is None:
        check_name(name)
    elif type(name) is not int or not 0 <= name < length:
        raise InputError(f"it has no position {shown(name)}")
    if value is None:
        return name, None
    kind, content = value
    if as_value(name, content) != ({NUMBER: NUMBER, TIME: NUMBER, TEXT: TEXT}[kind], content):
        raise InputError(f"{shown(content)} is not of the kind {kind}")
    return name, (kind, content)


def _fill(features: Features, context: dict[Any, Any], named: bool) -> tuple[Floats, bool]:
    """Check and encode one context. Also says whether each of its values already has its columns."""
    vector = features.blank.copy()
    # A memoryview stores a number in half the time that the array takes.
    out: Any = vector.data
    plain, own, settled = features.plain, features.own, True
    for name, given in context.items():
        form = type(given)
        if form is float or form is int or form is bool or form is np.float64:
            column = plain.get(name)
            if column is not None and -LARGEST <= given <= LARGEST:
                out[column] = given
                continue
        elif form is str:
            column = own.get(name, _NO_CATEGORIES).get(given)
            if column is not None:
                out[column] = 1.0
                continue
        settled &= _put(features, out, name, given, named)
    return vector, settled


def _put(features: Features, out: Any, name: Name, given: Any, named: bool) -> bool:
    known = features.known.get(name)
    if known is None and named:
        check_name(name)
    value = as_value(name, given)
    if value is None:
        return name not in features.never_missing
    if known is None:
        return False
    kind, content = value
    features.check(name, kind, given)
    if isinstance(known, Number):
        known.write(out, content)
        return True
    columns = (
        list(map(known.columns.get, known.marks(content)))
        if isinstance(known, Time)
        else [features.category(name, content)]
    )
    for column in columns:
        if column is not None:
            out[column] += 1.0
    return None not in columns
