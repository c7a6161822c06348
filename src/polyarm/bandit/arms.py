"""The arms' names, and the checks on everything that names one."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError, listed, shown
from polyarm.core.problem import MOST_ARMS
from polyarm.core.spec import count


class Arms:
    """The state knows an arm by its position in `names`. `index` has the positions, in the order that users see.

    The two orders part when an arm is removed, because the last one then takes its position.
    """

    def __init__(self, names: Iterable[Any] | int) -> None:
        if isinstance(names, int | np.integer):
            names = range(count("The number of arms", names, most=MOST_ARMS))
        given = _sequence(names, "arms", ordered=True)
        self.names: list[Any] = given if set(map(type, given)) <= {str, int} else list(map(_name, given))
        self.index: dict[Hashable, int] = dict(zip(self.names, range(len(given)), strict=True))
        self.shuffled = False
        _check_count(len(self.names))
        if len(self.index) < len(self.names):
            raise self._repeated(next(name for i, name in enumerate(self.names) if self.index[name] != i))

    def _repeated(self, name: Hashable) -> InputError:
        return InputError(f"The arm {shown(name)} is repeated in {listed(self.index)}.")

    def order(self) -> Ints:
        """The positions, in the order that users see."""
        return np.fromiter(self.index.values(), np.int64, len(self.names))

    def shown_as(self, order: Iterable[int]) -> "Arms":
        """The same arms at the same positions, which users see in this order."""
        arms = Arms(self.names)
        arms.index = {self.names[position]: position for position in order}
        arms.shuffled = list(arms.index) != arms.names
        return arms

    def copy(self) -> "Arms":
        return self.shown_as(self.index.values())

    def new_name(self, arm: Any) -> Hashable:
        """The name under which this arm can be added."""
        name = arm if type(arm) is str or type(arm) is int else _name(arm)
        if name in self.index:
            raise self._repeated(name)
        if len(self.names) == MOST_ARMS:
            _check_count(MOST_ARMS + 1)
        return name

    def add(self, name: Hashable) -> None:
        self.index[name] = len(self.names)
        self.names.append(name)

    def remove(self, name: Hashable) -> None:
        position, last = self.index.pop(name), self.names.pop()
        if position < len(self.names):
            self.names[position], self.index[last], self.shuffled = last, position, True

    def unknown(self, arm: object, where: str = "") -> InputError:
        return InputError(f"{where}{shown(arm)} is not an arm. The arms are {listed(self.index)}.")

    def position(self, arm: Any) -> int:
        try:
            return self.index[arm]
        except (KeyError, TypeError):
            raise self.unknown(arm) from None

    def positions(self, arms: Any) -> Ints:
        """Where each of a batch's arms stands."""
        arms = arms.to_numpy() if hasattr(arms, "to_numpy") else arms
        if isinstance(arms, np.ndarray) and arms.dtype.kind in "iu" and arms.ndim == 1 and arms.size:
            low, high = int(arms.min()), int(arms.max())
            if high - low < arms.size:  # Look up each distinct number once.
                found = np.array([self.index.get(name, -1) for name in range(low, high + 1)])[arms - low]
                if found.min() >= 0:
                    return found  # type: ignore[no-any-return]
        arms = _sequence(arms, "arms", ordered=True)
        try:
            return np.fromiter(map(self.index.__getitem__, arms), np.int64, len(arms))
        except (KeyError, TypeError):
            row = next(
                i for i, arm in enumerate(arms) if not isinstance(arm, str | int | float) or arm not in self.index
            )
            raise self.unknown(arms[row], f"Row {row}: ") from None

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


def _check_count(arms: int) -> None:
    if not 0 < arms <= MOST_ARMS:
        raise InputError(f"There are {arms:,} arms, but a bandit needs from 1 to {MOST_ARMS:,}.")


def _sequence(values: Any, what: str, ordered: bool) -> list[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) != 1:
        raise InputError(f"{what} must be a list, but got {shown(values)}.")
    if ordered and isinstance(values, set | frozenset):
        raise InputError(f"{what} must be a list, but got a set, whose order changes from run to run.")
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


def _name(name: Any) -> Hashable:
    name = name.item() if isinstance(name, np.generic) else name
    if isinstance(name, str | int) or (isinstance(name, float) and math.isfinite(name)):
        return name
    raise InputError(f"An arm is named {shown(name)}, but a name must be a string or a finite number.")
