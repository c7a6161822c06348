"""The features that arms were registered with, as JSON."""

from typing import Any

import numpy as np

from polyarm.bandit.arms.catalogue import Features
from polyarm.core.arrays import Floats
from polyarm.features.contexts import TIME, VECTOR


def to_json(described: list[Features]) -> tuple[list[Any], Floats]:
    """The vectors come apart, end to end, as they are too many numbers for JSON."""
    vectors = [np.zeros(0)]

    def spelled(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            vectors.append(value)
            return {VECTOR: value.size}
        return {TIME: int(value.astype(int))} if isinstance(value, np.datetime64) else value

    return [[(name, spelled(value)) for name, value in each.items()] for each in described], np.concatenate(vectors)


def from_json(described: list[Any], vectors: Floats) -> list[Features]:
    taken = 0

    def read(value: Any) -> Any:
        nonlocal taken
        if not isinstance(value, dict):
            return value
        if TIME in value:
            return np.datetime64(int(value[TIME]), "s")
        taken += value[VECTOR]
        return vectors[taken - value[VECTOR] : taken]

    return [{name: read(value) for name, value in each} for each in described]
