"""From what each earlier format stored to what the next one does."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def _from_1(arrays: Arrays) -> None:
    for owner in _owners(arrays, "window_arms"):
        _rename(arrays, owner, oldest="window.added", window_arms="window.arms", window_rewards="window.rewards")
        _rename(arrays, owner, window_contexts="window.contexts")
    for owner in _owners(arrays, "queued"):
        _rename(arrays, owner, products="products.sums", queued="products.queued")
        # The queues are longer, and the first axes may be those of copies.
        queue, weights = arrays.pop(f"{owner}queue"), arrays.pop(f"{owner}queue_weights")
        if weights.shape != queue.shape[:-1] or weights.shape[-1] != 4:
            raise ValueError(owner)
        padding = [*[(0, 0)] * (weights.ndim - 1), (0, min(max(queue.shape[-1], 16), 64) - 4)]
        arrays[f"{owner}products.queue"] = np.pad(queue, [*padding, (0, 0)])
        arrays[f"{owner}products.queue_weights"] = np.pad(weights, padding)
    for owner in _owners(arrays, "adapts"):
        if not arrays.pop(f"{owner}adapts").any():  # A given ridge needs no scales, and works out its noise when asked.
            unused = tuple(
                owner + name for name in ("features.", "offset", "noise_variance", "strength", "next_review")
            )
            for name in [name for name in arrays if name.startswith(unused)]:
                del arrays[name]


def _from_2(arrays: Arrays) -> None:
    for name in list(arrays):
        arrays[re.sub(r"^record\.", "statistics.", name).replace(".lives.alarm.", ".lives.detector.")] = arrays.pop(
            name
        )
    for owner in _owners(arrays, "window.added"):
        # A window's count now says which slots are in use. One that began in format 1 lacks the laps before then.
        added, arms = arrays[f"{owner}window.added"], arrays[f"{owner}window.arms"]
        lapped = ((arms >= 0) & (np.arange(arms.shape[-1]) >= added[..., None])).any(axis=-1)
        arrays[f"{owner}window.added"] = np.asarray(added + lapped * arms.shape[-1])


def _owners(arrays: Arrays, attribute: str) -> list[str]:
    return [name.removesuffix(attribute) for name in arrays if name.endswith(f".{attribute}")]


def _rename(arrays: Arrays, owner: str, **names: str) -> None:
    for old, new in names.items():
        arrays[owner + new] = arrays.pop(owner + old)


# Each changes the arrays in place. The first takes format 1 to format 2.
MIGRATIONS: list[Callable[[Arrays], None]] = [_from_1, _from_2]
