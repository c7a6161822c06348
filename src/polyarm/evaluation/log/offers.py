"""The arms that each row of a log could have been given, in memory that follows the offers' sizes."""

import ast
import contextlib
import json
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError, shown
from polyarm.features.hashed.hashing import spelling
from polyarm.features.hashed.offers import ARM_COLUMN

EXPECTED = (
    'Expected a list of arms, such as ["a", "b"] or a|b; their features, as {"a": {"price": 3}} or '
    '[{"arm": "a", "price": 3}]; or nothing for all of them.'
)


@dataclass(frozen=True)
class Offers:
    """The distinct offers, end to end: offer i has `arms[starts[i] : starts[i + 1]]`."""

    starts: Ints
    arms: NDArray[np.int32]
    of_row: NDArray[np.int32]
    #: The JSON of each offer that has features, and None for the others. It is far smaller than the dicts would be.
    texts: NDArray[np.object_]
    #: Whether they were structs, in which an arm that is not on offer is null.
    padded: bool = False

    def sizes(self, rows: Ints) -> Ints:
        return self.starts[self.of_row[rows] + 1] - self.starts[self.of_row[rows]]

    def of(self, row: int) -> NDArray[np.int32]:
        return self.arms[self.starts[self.of_row[row]] : self.starts[self.of_row[row] + 1]]

    def features(self, row: int) -> list[Any] | None:
        """Those of each arm of a row's offer, if it has any."""
        text = self.texts[self.of_row[row]]
        return None if text is None else list(parse_offer(text, self.padded).values())

    def cells(self, offers: NDArray[np.integer]) -> tuple[Ints, Ints, NDArray[np.int32]]:
        """For each arm of each of these offers: which of them it is in, its place there, and the arm."""
        starts = self.starts[offers]
        sizes = self.starts[offers + 1] - starts
        owner = np.repeat(np.arange(len(offers)), sizes)
        place = np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]
        return owner, place, self.arms[starts[owner] + place]

    def counts(self, rows: Ints, arms: int) -> NDArray[np.float64]:
        """In how many of these rows each arm is on offer."""
        used, times = np.unique(self.of_row[rows], return_counts=True)
        owner, _, arm = self.cells(used)
        return np.bincount(arm, times[owner], arms).astype(np.float64)

    def take(self, rows: Ints) -> "Offers":
        used, of_row = np.unique(self.of_row[rows], return_inverse=True)
        starts = np.r_[0, np.cumsum(self.starts[used + 1] - self.starts[used])]
        arms = self.cells(used)[2]
        return replace(self, starts=starts, arms=arms, of_row=of_row.astype(np.int32), texts=self.texts[used])


def parse_offer(text: str, padded: bool = False) -> dict[str, Any]:
    """A cell's arms, each with its features or None.

    >>> parse_offer("a|b"), parse_offer('[{"arm": 7, "price": 3}]')
    ({'a': None, 'b': None}, {'7': {'price': 3}})
    """
    if not text.startswith(("[", "{")):
        return dict.fromkeys(name.strip() for name in re.split("[|;,]", text) if name.strip())
    given = _literal(text)
    if isinstance(given, dict):
        return {_name(name): each for name, each in given.items() if each is not None or not padded}
    offer: dict[str, Any] = {}
    for item in given:
        name, features = _named(item)
        if features is not None and name in offer:
            raise InputError(f"The arm {shown(name)} is on offer more than once.")
        offer[name] = features
    return offer


def _literal(text: str) -> dict[Any, Any] | list[Any]:
    """JSON, or Python's own spelling, which is what pandas writes to CSV for a dict or a list."""
    for parse in json.loads, ast.literal_eval:
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(given := parse(text), dict | list):
                return given
    raise InputError(f"It is not JSON. {EXPECTED}")


def _named(item: Any) -> tuple[str, Any]:
    if not isinstance(item, dict):
        return _name(item), None
    # A map of Parquet's or Arrow's comes as a list of pairs.
    if item.keys() == {"key", "value"}:
        return _name(item["key"]), item["value"]
    return _name(item.pop(ARM_COLUMN, item)), item


def _name(name: Any) -> str:
    if type(name) in (str, int) or (type(name) is float and np.isfinite(name)):
        return spelling(name)
    raise InputError(f"{shown(name)} does not name an arm. {EXPECTED}")
