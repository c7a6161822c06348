"""The arms' names, and the checks on everything that names one."""

import math
from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError, listed, shown
from polyarm.core.problem import MOST_ARMS
from polyarm.core.spec import count
from polyarm.features.hashed.hashing import spelling, twin

MOST_GONE = 10_000
_PLAIN, _SETS = {str, int}, (set, frozenset)


class Arms:
    """The state knows an arm by its position in `names`. `index` has the positions, in the order that users see.

    The two orders part when an arm is removed, because the last one then takes its position.
    Where the arms are `open`, any name may be offered, and there need be none at first.
    """

    def __init__(self, names: Iterable[Any] | int, open: bool = False) -> None:
        if isinstance(names, int | np.integer):
            names = range(count("The number of arms", names, most=MOST_ARMS))
        self.names = _names(_sequence(names, "arms", ordered=True))
        self.index: dict[Hashable, int] = dict(zip(self.names, range(len(self.names)), strict=True))
        self.shuffled, self.open = False, open
        # The arms that were removed last, with their features, as their rewards may yet come.
        self.gone: OrderedDict[Hashable, Any] = OrderedDict()
        _check_count(len(self.names) or open)
        if len(self.index) < len(self.names):
            raise self._repeated(next(name for i, name in enumerate(self.names) if self.index[name] != i))

    def _repeated(self, name: Hashable) -> InputError:
        return InputError(f"The arm {shown(name)} is repeated in {listed(self.index)}.")

    def order(self) -> Ints:
        """The positions, in the order that users see."""
        return np.fromiter(self.index.values(), np.int64, len(self.names))

    def shown_as(self, order: Iterable[int]) -> "Arms":
        """The same arms at the same positions, which users see in this order."""
        arms = Arms(self.names, self.open)
        arms.gone = self.gone.copy()
        arms.index = {self.names[position]: position for position in order}
        arms.shuffled = list(arms.index) != arms.names
        return arms

    def copy(self) -> "Arms":
        return self.shown_as(self.index.values())

    def new_name(self, arm: Any) -> Hashable:
        """The name under which this arm can be added."""
        name = as_name(arm)
        if name in self.index or (self.open and twin(name) in self.index):
            raise self._repeated(name)
        if len(self.names) == MOST_ARMS:
            _check_count(MOST_ARMS + 1)
        return name

    def add(self, name: Hashable) -> None:
        self.index[name] = len(self.names)
        self.names.append(name)
        self.gone.pop(name, None)

    def respell(self, name: Hashable) -> None:
        """Where the arms are open, 7 and "7" are one, which goes by whichever it was last called."""
        position = self.index[name] = self.index.pop(twin(name))
        self.names[position] = name

    def put_last(self, name: Hashable) -> None:
        self.index[name], self.shuffled = self.index.pop(name), True

    def spelled_apart(self) -> bool:
        return len(set(map(spelling, self.names))) == len(self.names)

    def check_rewarded(self, names: list[Any]) -> None:
        """A reward may be for an arm that was lately removed or, where the arms are open, for any."""
        for row, name in enumerate(names):
            known = isinstance(name, Hashable) and (name in self.index or name in self.gone)
            if not known and not (self.open and as_name(name) == name):
                raise self.unknown(name, f"Row {row}: " if len(names) > 1 else "")

    def note_gone(self, name: Hashable, features: Any) -> None:
        self.gone[name] = features
        if len(self.gone) > MOST_GONE:
            self.gone.popitem(last=False)

    def required(self) -> list[Any]:
        """The names, in the order that users see, for a call that was offered none."""
        if not self.names:
            raise InputError(
                "This bandit has no arms of its own. Register some with add_arm, or ask about one context at a time, "
                "with arms=[...] or arms={name: features}."
            )
        return list(self.index)

    def remove(self, name: Hashable) -> None:
        position, last = self.index.pop(name), self.names.pop()
        if position < len(self.names):
            self.names[position], self.index[last], self.shuffled = last, position, True

    def unknown(self, arm: object, where: str = "") -> InputError:
        return InputError(f"{where}{shown(arm)} is not an arm. The arms are {listed(self.index) or 'none'}.")

    def position(self, arm: Any) -> int:
        try:
            return self.index[arm]
        except (KeyError, TypeError):
            raise self.unknown(arm) from None

    def positions(self, arms: Any) -> Ints | None:
        """Where each of a batch's arms stands, or None if one is not held."""
        arms = arms.to_numpy() if hasattr(arms, "to_numpy") else arms
        if isinstance(arms, np.ndarray) and arms.dtype.kind in "iu" and arms.ndim == 1 and arms.size:
            low, high = int(arms.min()), int(arms.max())
            if high - low < arms.size:  # Look up each distinct number once.
                found = np.array([self.index.get(name, -1) for name in range(low, high + 1)])[arms - low]
                if found.min() >= 0:
                    return found  # type: ignore[no-any-return]
        arms = listed_arms(arms)
        try:
            return np.fromiter(map(self.index.__getitem__, arms), np.int64, len(arms))
        except (KeyError, TypeError):
            return None

    def named(self, positions: Ints) -> list[Any]:
        if positions.size <= len(self.names):
            return [self.names[position] for position in positions.tolist()]
        return np.array(self.names, object)[positions].tolist()  # type: ignore[no-any-return]

    def eligible(self, arms: Any) -> list[int]:
        """The positions of a choice's eligible arms, in increasing order."""
        arms = _sequence(arms, "The eligible arms", ordered=False)
        positions = sorted(set(map(self.position, arms)))
        if not 0 < len(positions) == len(arms):
            raise InputError(
                f"The eligible arms are {shown(arms)}, but must be one or more of {listed(self.index)}, each once."
            )
        return positions


def listed_arms(arms: Any) -> list[Any]:
    return _sequence(arms, "arms", ordered=True)


def offered_names(offer: Any) -> list[Any]:
    """The names in a list or dict of arms: at least one, and each once."""
    if isinstance(offer, _SETS):
        offer = sorted(offer, key=str)  # So that a seed fixes the result.
    names = list(offer) if type(offer) in (list, dict) else _sequence(offer, "The arms on offer", ordered=True)
    kinds = {*map(type, names)}
    if not 0 < len(names) <= MOST_ARMS:
        raise InputError(f"{len(names):,} arms are on offer, but a choice needs from 1 to {MOST_ARMS:,}.")
    names = names if kinds <= _PLAIN else _names(names)
    # A log in a file cannot tell 7 from "7", so they are one arm.
    spelled = names if len(kinds) == 1 else list(map(spelling, names))
    if len(set(spelled)) < len(names):
        repeated = next(name for name, times in Counter(spelled).items() if times > 1)
        raise InputError(f"The arm {shown(repeated)} is on offer more than once.")
    return names


def _names(given: list[Any]) -> list[Any]:
    return given if set(map(type, given)) <= _PLAIN else list(map(as_name, given))


def _check_count(arms: int) -> None:
    if not 0 < arms <= MOST_ARMS:
        raise InputError(f"There are {arms:,} arms, but a bandit needs from 1 to {MOST_ARMS:,}.")


def _sequence(values: Any, what: str, ordered: bool) -> list[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) != 1:
        raise InputError(f"{what} must be a list, but got {shown(values)}.")
    if ordered and isinstance(values, _SETS):
        raise InputError(f"{what} must be a list, but got a set, whose order changes from run to run.")
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


def as_name(name: Any) -> Hashable:
    if type(name) is str or type(name) is int:
        return name
    name = name.item() if isinstance(name, np.generic) else name
    if isinstance(name, str | int) or (isinstance(name, float) and math.isfinite(name)):
        return name
    raise InputError(f"An arm is named {shown(name)}, but a name must be a string or a finite number.")
