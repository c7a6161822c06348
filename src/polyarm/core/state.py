"""The base of everything that runs compiled."""

import functools
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

# The words of a state's `axes`.
ARMS, FEATURES, CONTEXTS, FIXED, POOLED = "arms", "features", "contexts", "fixed", "pooled"


class State:
    """A plain class whose methods run as machine code.

    `__init__` runs in Python and fixes the attributes: numbers, booleans, NumPy arrays, other states
    and `Copies`. An attribute keeps its first type, so a sum starts as `0.0`, not `0`. Methods may
    change numbers and the contents of arrays, but cannot replace an array. A read-only array is shared,
    not copied or saved. An attribute of any other type makes the same methods run uncompiled.

    An attribute whose name starts with `_` is scratch space or a cache. It is not saved, and may start afresh
    at any time between two calls. The others, by name, are the format of a saved bandit.

    `axes` has a word for each axis of each saved array, and adds to that of the base classes:

    - `arms` has one place for each arm, which comes and goes with it;
    - `features` grows at its end as features appear, and `contexts` as `PerContext` makes room;
    - `fixed` never changes.

    A state within this one that was started for a single arm, to stand for them all, is `pooled`.
    """

    axes: ClassVar[dict[str, str]] = {}
    # The attribute that takes over what was learned, when this state replaces a simpler one of another class.
    wraps: ClassVar[str | None] = None

    def arm_removed(self, arm: int, first: int, places: int) -> None:
        """This arm is about to go, and those numbered from `first` up to move down by so many places.

        Declared arrays follow by themselves. Stored arm numbers, and sums over the arms, do not.
        """

    def arms_changed(self) -> None:
        """An arm has come or gone in place, so scratch space about all the arms is out of date."""

    def features_added(self) -> None:
        """Called in Python, once what was learned with fewer features has been carried into this state."""

    def sound(self, arms: int) -> bool:
        """Called in Python on a state read from a file: is every stored position within its array?"""
        return True


StateT = TypeVar("StateT", bound=State)


@functools.cache
def axes_of(cls: type) -> dict[str, list[str]]:
    """The words of each attribute that the class, or a base of it, declares."""
    declarations = (vars(base).get("axes") for base in reversed(cls.__mro__))
    return {name: words.split() for axes in declarations if isinstance(axes, dict) for name, words in axes.items()}


@dataclass
class Copies(Generic[StateT]):
    """An attribute that holds `count` independent copies of a state, reached as `self.name[i]`."""

    first: StateT
    count: int

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> StateT:
        raise TypeError("Copies can be indexed in a state's methods, but not in its __init__.")


def overwrite(copies: Any, target: int, source: int) -> None:
    """Make one of the `Copies` the same as another."""
    copies.bytes_of(target)[:] = copies.bytes_of(source)
