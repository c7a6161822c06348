"""One side of a request, a context or an arm's features, turned into entries. See `requests`."""

import contextlib
import datetime
import functools
import hashlib
import math
import re
import struct
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from polyarm.core.errors import InputError, shown
from polyarm.features import contexts
from polyarm.features.contexts import LARGEST, TAGS, TEXT, TIME, Name, as_named, as_value, check_name, words
from polyarm.features.hashed import requests
from polyarm.features.kinds import check_vector_length
from polyarm.features.schema import MOST_FEATURES, kind_clash
from polyarm.features.times import Time

# A context of more numbers than this, with no names, is one vector.
MOST_APART = 32
# How many values' entries are kept ready. Memory stays bounded, as they are all dropped when there are more.
_KEPT, _LONGEST_KEPT = 50_000, 400
# The length of sequences is kept as a feature that has no terms.
_SEQUENCE, _LENGTH = -1, "length"
_TERMS = {_LENGTH: 0, contexts.NUMBER: requests.NUMBER_TERMS, TEXT: 2, TAGS: 1, TIME: 1, contexts.VECTOR: 1}
_ARRAY = np.ndarray
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WHOLE = re.compile("0|-?[1-9][0-9]{0,37}")

entry = struct.Struct(f"{requests.ENTRY}d").pack


def hashed(text: str) -> int:
    """A key that a float holds exactly. Its high bits are shared by what should match: other cases, or that number.

    It is part of the saved format.
    """
    exact, folded = _digest(text), text.casefold()
    if text.isascii() and text.isdigit() and len(text) < 19:
        likeness = int(text)
    else:
        likeness = (exact if folded == text else _digest(folded)) >> requests.EXACT_BITS
    return (likeness & requests.LIKENESS) << requests.EXACT_BITS | exact % (1 << requests.EXACT_BITS)


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), "little")


def spelling(name: Any) -> str:
    """1 and 1.0 are one arm, as they are in a dict. So is "1", which is how a log in a file has it."""
    return name if isinstance(name, str) else str(int(name) if name == int(name) else name)


def twin(name: Any) -> Any:
    """The other name with this spelling: "7" for 7, and 7 for "7". Any other is its own twin."""
    if not isinstance(name, str):
        return spelling(name)
    return int(name) if _WHOLE.fullmatch(name) else name


@functools.lru_cache(_KEPT)
def name_entry(name: Hashable) -> bytes:
    return entry(requests.NAME, requests.NAME_TERM, hashed(spelling(name)), 1.0)


class Field:
    """A feature. `detail` is a vector's length, or the first of its times."""

    __slots__ = ("column", "detail", "kind", "ready", "term")

    def __init__(self, kind: str, detail: float, term: int, column: int) -> None:
        self.kind, self.detail, self.term, self.column = kind, detail, term, column
        self.ready: dict[Any, bytes] = {}


class HashingEncoder:
    """Values are hashed, so only the features' names and kinds are learned. That happens at first sight.

    >>> encoder = HashingEncoder()
    >>> len(encoder.encode({"kind": "shoe", "tags": ["sale", "winter"]})) // 32  # Entries.
    3
    """

    def __init__(self) -> None:
        self.fields: dict[Name, Field] = {}
        self.terms, self.columns, self._kept = requests.FIRST_TERM, 0, 0

    def encode(self, features: Any) -> bytes:
        return self.encode_each((b"",), (features,))[0]

    def encode_each(self, heads: Iterable[bytes], described: Iterable[Any]) -> list[bytes]:
        """Each head, followed by the entries of its features, if those are not None.

        One loop for a whole offer, in which a usual value costs a look-up: a call for each would double the time.
        """
        fields, found, vectors = self.fields, [], []
        for head, features in zip(heads, described, strict=True):
            for name, value in (features if type(features) is dict else self._named(features)).items():
                try:
                    kind = type(value)
                    if kind is str or kind is int:
                        head += fields[name].ready[value]
                    elif kind is float and fields[name].kind is contexts.NUMBER and -LARGEST <= value <= LARGEST:
                        head += entry(requests.NUMBER, fields[name].term, 0, value)
                    elif kind is _ARRAY and value.dtype.kind == "f":
                        head += fields[name].ready[value.shape, None] + (numbers := value.astype(float).tobytes())
                        vectors.append((numbers, name, value))
                    else:
                        head += fields[name].ready[tuple(value) if kind is list else value]
                except (KeyError, TypeError):
                    head += self._entries(name, value)
            found.append(head)
        if vectors and not np.abs(np.frombuffer(b"".join([each[0] for each in vectors]))).max() <= LARGEST:
            for _, name, value in vectors:
                as_value(name, value)
        return found

    def _named(self, features: Any) -> dict[Any, Any]:
        """A sequence must be as long as the first one was."""
        named = named_features(features)
        if 0 in named and not hasattr(features, "keys"):
            length = len(named) if len(named) > 1 else int(np.size(named[0]))
            field = self.fields.get(_SEQUENCE) or self.add(_SEQUENCE, _LENGTH, length)
            if length != field.detail:
                raise InputError(
                    f"Expected a sequence of {field.detail:,} values, like the earlier ones, but got {length:,}."
                )
        return named

    @property
    def names(self) -> list[Name]:
        return [name for name in self.fields if name != _SEQUENCE]

    def _entries(self, name: Name, given: Any) -> bytes:
        value = as_value(name, given)
        if value is None:
            return b""
        field = self.fields.get(name)
        # A log in JSON has its times as text.
        if value[0] == TEXT and (field is None or field.kind == TIME) and _ISO_DATE.match(value[1]):
            with contextlib.suppress(ValueError):
                value = as_value(name, datetime.datetime.fromisoformat(value[1])) or value
        kind, content = value
        field = field or self.add(name, kind, _detail(kind, content))
        if kind != field.kind:
            kind, content = _converted(name, field, kind, content, given)
        if kind == contexts.VECTOR:
            check_vector_length(name, int(field.detail), content.size)
            head = field.ready[content.shape, None] = entry(requests.VECTOR, field.term, field.column, content.size)
            return head + content.tobytes()  # type: ignore[no-any-return]
        if kind == contexts.NUMBER:
            found = entry(requests.NUMBER, field.term, 0, content)
        elif kind == TEXT:
            found = _values(field.term, [content]) + _values(field.term + 1, words(name, content))
        else:
            found = _values(field.term, content if kind == TAGS else Time(field.detail).indicator_names(content))
        if (
            type(given) in (str, int, bool, list)
            and len(found) <= _LONGEST_KEPT * 2
            and len(str(given)) <= _LONGEST_KEPT
        ):
            self._keep(field, tuple(given) if type(given) is list else given, found)
        return found

    def _keep(self, field: Field, value: Any, found: bytes) -> None:
        if self._kept == _KEPT:
            self._kept = 0
            for each in self.fields.values():
                each.ready.clear()
        field.ready[value], self._kept = found, self._kept + 1

    def add(self, name: Name, kind: str, detail: float) -> Field:
        if not isinstance(name, int):
            check_name(name)
        if len(self.fields) == MOST_FEATURES:
            raise InputError(
                f"Feature {shown(name)} would be one more than the limit of {MOST_FEATURES:,}. "
                "Give a category as a value, like {'user': 'u17'}, and not as a name."
            )
        kind = next(known for known in _TERMS if known == kind)  # The very string, which is quicker to compare.
        field = self.fields[name] = Field(kind, detail, self.terms, self.columns)
        self.terms += _TERMS[kind]
        self.columns += int(detail) if kind == contexts.VECTOR else 0
        return field

    def keep_first(self, count: int) -> None:
        """Forget the features that came later, as a refused call must."""
        while len(self.fields) > count:
            _, field = self.fields.popitem()
            self.terms, self.columns = field.term, field.column

    def to_list(self) -> list[tuple[Name, str, float]]:
        return [(name, field.kind, field.detail) for name, field in self.fields.items()]

    @classmethod
    def from_list(cls, fields: Iterable[Any]) -> "HashingEncoder":
        encoder = cls()
        for name, kind, detail in fields:
            fits = type(detail) is int and 0 < detail <= contexts.LONGEST_VECTOR
            if (
                name in encoder.fields
                or kind not in _TERMS
                or not (fits or (kind != contexts.VECTOR and math.isfinite(detail)))
            ):
                raise ValueError(name)
            encoder.add(name, kind, detail)
        return encoder


def named_features(features: Any) -> dict[Any, Any]:
    """A context or an arm's features, by name or position."""
    if features is None:
        return {}
    if type(features) is np.ndarray and features.ndim == 1 and features.size > MOST_APART:
        return {0: features}
    row, length = as_named(features)
    if (length or 0) > MOST_APART and all(isinstance(value, int | float) for value in row.values()):
        return {0: list(row.values())}
    return row


def _detail(kind: str, content: Any) -> float:
    return content.size if kind == contexts.VECTOR else content if kind == TIME else 0


def _converted(name: Name, field: Field, kind: str, content: Any, given: Any) -> tuple[str, Any]:
    """One tag may come bare, a word may stand among times, and a whole number among categories."""
    if field.kind in (TAGS, TIME) and kind == TEXT:
        return TAGS, [content]
    if (
        (field.kind, kind) == (TEXT, contexts.NUMBER)
        and isinstance(given, int | np.integer)
        and type(given) is not bool
    ):
        return TEXT, str(given)
    raise kind_clash(name, field.kind, kind, given)


def _values(term: int, texts: Any) -> bytes:
    """Many values together weigh as much as one."""
    return b"".join([entry(requests.VALUE, term, hashed(text), len(texts) ** -0.5) for text in texts])
