"""Cells that hold objects whose keys are data, such as the names of items.

As a struct, such a column would have a field for every key of every row. So it is kept whole, as JSON text.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np


def as_json_text(cell: Any) -> str | None:
    """Text is left as it is, and an empty cell is None.

    >>> as_json_text({np.int64(7): {"photo": np.array([0.5, 1]), "tags": {"sale"}}})
    '{"7": {"photo": [0.5, 1.0], "tags": ["sale"]}}'
    """
    if isinstance(cell, str):
        return cell
    if is_missing(cell):
        return None
    try:
        return _encode(cell)
    except TypeError:  # NumPy's numbers cannot be keys.
        return _encode(_plain(cell))


def is_missing(cell: Any) -> bool:
    """pandas marks a missing object as NaN or NA."""
    return cell is None or type(cell).__name__ in ("NAType", "NaTType") or (isinstance(cell, float) and cell != cell)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key.item() if isinstance(key, np.generic) else key: each for key, each in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(value)
    if is_missing(value):
        return None
    for method in "tolist", "isoformat", "__float__":
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"a cell holds a {type(value).__name__}")


_encode = json.JSONEncoder(default=_plain).encode
