"""A schema as JSON: the values that added columns, in order. Learning them again rebuilds it."""

import json
from typing import Any

import numpy as np

from polyarm.core.errors import InputError, shown
from polyarm.features.contexts import NUMBER, TIME, Name, Value, as_value, check_name
from polyarm.features.schema import MOST_FEATURES, Schema

# Version 1 took text as a category alone. Its models' weights depend on that, so a schema from it keeps doing so.
_VERSION = 2


def schema_to_json(schema: Schema) -> str:
    saved = {"version": _VERSION, "length": schema.length, "words": schema.counts_words, "history": schema.history}
    return json.dumps(saved, default=np.ndarray.tolist)


def schema_from_json(text: str | bytes) -> Schema:
    try:
        saved = json.loads(text)
        if saved["version"] not in (1, _VERSION):
            raise InputError(f"its version is {shown(saved['version'])}, and this polyarm reads up to {_VERSION}")
        length, words = saved["length"], saved["version"] > 1 and saved["words"]
        if length is not None and not (type(length) is int and 0 < length <= MOST_FEATURES):
            raise InputError(f"its length is {shown(length)}")
        if type(words) is not bool:
            raise InputError(f"whether it counts words is given as {shown(words)}")
        history = [[_entry(name, value, length) for name, value in row] for row in saved["history"]]
        values = [(name, *value) for row in history for name, value in row if value]
        kinds = {(name, (kind, getattr(content, "size", 1))) for name, kind, content in values}
        if len(kinds) != len(dict(kinds)):
            raise InputError("a feature has two kinds, or two lengths")
        return Schema(words).learned(history, length)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"The saved encoder cannot be read: {error}") from None


def _entry(name: Any, saved: Any, length: int | None) -> tuple[Name, Value]:
    if length is None:
        check_name(name)
    elif type(name) is not int or not 0 <= name < length:
        raise InputError(f"it has no position {shown(name)}")
    if saved is None:
        return name, None
    kind, content = saved
    value = as_value(name, content)
    if value is None or value[0] != (NUMBER if kind == TIME else kind):
        raise InputError(f"{shown(content)} is not of the kind {shown(kind)}")
    return name, (kind, value[1])
