"""The base of everything that runs compiled."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from polyarm.core.arrays import Ints


class State:
    """A plain class whose methods run as machine code.

    `__init__` runs in Python and fixes the attributes: numbers, booleans, NumPy arrays, other states
    and `Copies`. An attribute keeps its first type, so a sum starts as `0.0`, not `0`. Methods may
    change numbers and the contents of arrays, but cannot replace an array. A read-only array is shared,
    not copied or saved. An attribute of any other type makes the same methods run uncompiled.

    An attribute whose name starts with `_` is scratch space or a cache: it is not saved, and starts afresh
    when the arms or features change. The others, by name, are the format of a saved bandit.
    """

    # True where the states within this one were started for a single arm, whatever the problem has.
    holds_one_arm = False

    def rearranged(self, moved: Ints, added: Ints) -> None:
        """Called in Python after arms or features changed, and the old values were carried over.

        The arm that was at `i` is now at `moved[i]`, or gone if that is -1; `added` lists the new arms.
        Arrays with an axis of arms or features are already right. Stored arm numbers are not.
        """

    def sound(self, arms: int) -> bool:
        """Called in Python on a state read from a file: is every stored position within its array?"""
        return True


StateT = TypeVar("StateT", bound=State)


@dataclass
class Copies(Generic[StateT]):
    """An attribute that holds `count` independent copies of a state, reached as `self.name[i]`."""

    first: StateT
    count: int

    def __getitem__(self, index: int) -> StateT:
        raise TypeError("Copies can be indexed in a state's methods, but not in its __init__.")

    def overwrite(self, target: int, source: int) -> None:
        """Make one of the copies the same as another."""
        raise TypeError("Copies can be overwritten in a state's methods, but not in its __init__.")
