"""Contexts that are only told apart, for `PerContext`."""

import functools
import hashlib
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, shown
from polyarm.features.contexts import as_row, each_row, table_rows


class Keys:
    """Stands where an `Encoder` would, and turns each distinct context into two numbers of its own."""

    width = 2
    features = ()
    crowded = False

    def encode(self, context: Any) -> Floats:
        if not isinstance(context, str) and (hasattr(context, "keys") or hasattr(context, "_asdict")):
            context = as_row(context)
        return _numbers(_spelled(context))

    def write(self, context: Any, out: Floats) -> bool:
        """Any context may be a new one, for which room must be made."""
        return False

    def encode_many(self, contexts: Any) -> Floats:
        if not isinstance(contexts, list | tuple | np.ndarray):
            contexts = contexts.to_list() if hasattr(contexts, "to_list") else table_rows(contexts)
        return np.array(each_row(self.encode, enumerate(contexts))).reshape(-1, self.width)

    learn, learn_many = encode, encode_many

    def copy(self) -> "Keys":
        return self

    def to_json(self) -> None:
        return None


def has_met(values_many: Callable[[Any], Floats], contexts: Any) -> bool:
    """Whether a `PerContext` bandit has learned anything about any of these contexts."""
    unseen = values_many(["\0 a context that was never seen"])
    return bool((np.nan_to_num(values_many(contexts), nan=np.inf) != np.nan_to_num(unseen, nan=np.inf)).any())


def _spelled(context: Any, outer: bool = True) -> str:
    """Text that two contexts share just when they are the same. It is part of the saved format."""
    if isinstance(context, np.ndarray | np.generic):
        context = context.tolist()
    if isinstance(context, float) and math.isfinite(context):
        return repr(int(context) if context.is_integer() else context)
    if isinstance(context, str):
        return f"{len(context)}:{context}"
    if isinstance(context, int) or context is None:
        return repr(context)
    if outer and isinstance(context, list | tuple):
        return f"({','.join(_spelled(each, False) for each in context)})"
    if outer and isinstance(context, Mapping):
        pairs = (f"{_spelled(k, False)}={_spelled(v, False)}" for k, v in context.items() if v is not None)
        return f"{{{','.join(sorted(pairs))}}}"
    raise InputError(
        f"The context holds {shown(context)}. PerContext takes a string, a finite number or a boolean, "
        "or a tuple or dict of them."
    )


@functools.lru_cache(maxsize=4096)
def _numbers(text: str) -> Floats:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return np.frombuffer(digest, "<u4").astype(float)
