"""What a policy is told before it starts."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, listed, shown
from polyarm.core.spec import EachArm

MOST_ARMS = 1_000_000
MOST_CONTEXTS = 2**20


class Room(NamedTuple):
    """What a state must hold, where each request brings its own arms. `features.hashed.requests` has the words."""

    # The most floats in a request, and in its context or one of its arms.
    length: int
    longest: int
    context_terms: int
    arm_terms: int
    context_columns: int
    arm_columns: int
    # For weights. A model may take fewer.
    slots: int


@dataclass(frozen=True, eq=False)
class Problem:
    """The arms' names, the length of a context, and for `PerContext` how many contexts to make room for."""

    names: Sequence[Hashable]
    features: int = 0
    contexts: int = 1
    # The arms that a policy's parameters refer to, where some have since been added or removed.
    first_names: tuple[Hashable, ...] | None = None
    # Unnamed arms after the named ones. They start as any new arm would, and are room for those that are added.
    spare: int = 0
    # Filled in as a policy starts: the arms that its parameters set apart from a spare one.
    singled_out: set[Hashable] = field(default_factory=set)
    # A row for each arm, and each (arm features, context features) size that the problem has grown through.
    arm_features: Floats | None = None
    growth: tuple[tuple[int, int], ...] = ()
    # Will a model be told of contexts in advance, by `foresee`? If not, it need not compile the means to use them.
    batches: bool = False
    # Set where `x` is a request, and an arm's number is only its place in that.
    room: Room | None = None

    @property
    def arms(self) -> int:
        return len(self.names) + self.spare

    def each(self, value: EachArm | None, default: float) -> Floats:
        """A parameter for each arm, from one number, a list in the arms' order, or a dict by name."""
        if value is None or isinstance(value, int | float):
            return np.full(self.arms, default if value is None else float(value))
        if isinstance(value, tuple | list):
            first = self.first_names or self.names
            if len(value) != len(first):
                raise InputError(f"{shown(list(value))} has {len(value)} values, for {len(first)} arms.")
            value = dict(zip(first, value, strict=True))
        known = {*self.names, *(self.first_names or ())}
        for name in value:
            if name not in known:
                arms = listed(self.names) or "not listed, as they must be for this policy"
                raise InputError(f"The policy names the arm {shown(name)}, but the arms are {arms}.")
        self.singled_out.update(value)
        return np.array([value.get(name, default) for name in self.names] + [default] * self.spare, dtype=float)
