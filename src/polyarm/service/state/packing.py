"""A dataclass of numbers and arrays as bytes, for a snapshot. The names of its fields are the store's format."""

import io
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, cast

import numpy as np

from polyarm.inference.bets import Bets

_T = TypeVar("_T")


def packed(record: Any) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **_arrays(record))
    return buffer.getvalue()


def unpacked(kind: type[_T], data: bytes) -> _T:
    """A field that was added since the bytes were written has its default."""
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return _built(kind, dict(arrays))


def _arrays(record: Any) -> dict[str, Any]:
    """The fields of a dataclass within it stand beside its own."""
    arrays: dict[str, Any] = {}
    for each in fields(record):
        part = getattr(record, each.name)
        arrays |= _arrays(part) if is_dataclass(part) else {each.name: part.sums if isinstance(part, Bets) else part}
    return arrays


def _built(kind: type[_T], arrays: dict[str, Any]) -> _T:
    parts: dict[str, Any] = {}
    for each in fields(cast(Any, kind)):
        array = arrays.get(each.name)
        if isinstance(each.type, type) and is_dataclass(each.type):
            parts[each.name] = _built(each.type, arrays)
        elif array is None:
            continue
        elif each.type is Bets:
            parts[each.name] = Bets(array)
        elif (container := getattr(each.type, "__origin__", None)) in (tuple, list):
            parts[each.name] = container(array.tolist())
        else:
            parts[each.name] = array if array.ndim else array.item()
    return kind(**parts)
