"""A policy's compiled state for one shape of problem, and the way from one shape to the next."""

import functools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyarm.bandit.agent import Agent
from polyarm.bandit.arms import Arms
from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError
from polyarm.core.jit.memory import Memory, leaves, parts, within_memory
from polyarm.core.problem import Problem
from polyarm.rules.base.rule import Policy

_TABLE, _NUMBERS, _ARMS = np.zeros((1, 1)), np.zeros(1), np.zeros(1, np.int64)


# Each compiled method, with examples of its arguments.
_SHORT = {
    "take": (np.zeros(4)[::2],),
    "choose": (0,),
    "draw": (0, 0.0),
    "rank": (0, _ARMS),
    "update": (0, 0.0, 0.0),
    "posteriors": (_NUMBERS, _TABLE),
}
_LONG = {
    "choose_many": (_TABLE, _ARMS),
    "update_many": (_TABLE, _ARMS, _NUMBERS, _NUMBERS),
    "probabilities": (_TABLE, _TABLE.astype(bool), _TABLE),
    "values": (_TABLE, _TABLE),
}


class Engine:
    """Has the methods of `Agent`. Each is compiled when first called, so a program waits only for what it uses."""

    take: Callable[..., bool]
    choose: Callable[..., int]
    draw: Callable[..., tuple[int, float, float]]
    update: Callable[..., bool]
    rank: Callable[..., None]
    posteriors: Callable[..., None]

    def __init__(self, policy: Policy, problem: Problem, arms: Arms) -> None:
        # The arms stand here so that a call without the lock gets them and the state as one.
        self.policy, self.problem, self.arms = policy, problem, arms
        with within_memory():
            self.memory = Memory(Agent(policy.start(problem), problem))
        self.agent = self.memory.state
        self.x, self.some = self.agent._x, self.agent._some
        self._long: dict[str, Callable[..., None]] = {}
        self._untouched = True
        for name in _SHORT:  # Through a weak reference, so that a replaced engine is freed at once.
            setattr(self, name, functools.partial(Engine._first_call, weakref.proxy(self), name))

    def _first_call(self, name: str, *arguments: object) -> Any:
        self._untouched = False
        setattr(self, name, self.memory.method(name, *_SHORT[name]))
        return getattr(self, name)(*arguments)

    def run(self, name: str, *arguments: object) -> None:
        """Call one of the long methods, during which other threads run."""
        self.close()
        if name not in self._long:
            self._untouched = False
            self._long[name] = self.memory.method(name, *_LONG[name], long=True)
        self._long[name](*arguments)

    def open(self) -> None:
        """Let in calls without the lock. Only its holder may open or close."""
        self.agent._open = self.memory.compiled

    def close(self) -> None:
        self.agent._open = False

    @functools.cached_property
    def stored(self) -> dict[str, NDArray[Any]]:
        """All that has been learned, live, by name."""
        if lost := self.memory.layout.uncarried:
            raise InputError(
                f"{self.policy!r} keeps {', '.join(lost)} as a Python object, which cannot be saved, copied or carried "
                "over to other arms or features. Keep what is learned in numbers and NumPy arrays."
            )
        self._untouched = False
        return leaves(self.agent)

    @functools.cached_property
    def contexts_used(self) -> NDArray[Any]:
        """For a keyed policy, the live count of the contexts that it holds."""
        return next(value for name, value in self.stored.items() if name.endswith("contexts.used"))

    def reshaped(self, given: Policy, problem: Problem, arms: Arms, kept: Ints | None = None) -> "Engine":
        """A new engine that has learned the same. It has more arms, features or contexts, or only `kept` arms.

        No state declares its axes. One that grew gets the old values at its start, and one that lost just as
        many places as there are arms gone is an axis of arms.
        """
        self.close()
        # What Auto() stands for is settled once it is known whether there is a context, and then kept.
        first_context = not self.problem.features and problem.features and problem.arm_features is None
        new = Engine(given.resolve(problem) if first_context else self.policy, problem, arms)
        before = self.problem.arms
        if self._untouched or (self.memory.layout.uncarried and not self.agent.record.counts.any()):
            new.agent.rng.word, new.agent.in_order = self.agent.rng.word, self.agent.in_order
            return new
        for name, target in new.stored.items():
            source = self.stored.get(given.former_name(name) if first_context else name)
            if source is not None and source.ndim == target.ndim:
                _carry(source, target, before, kept)
        kept = np.arange(before) if kept is None else kept
        moved = np.full(before, -1)
        moved[kept] = np.arange(kept.size)
        if (problem.arms, problem.features) != (before, self.problem.features) or problem.growth:
            added = np.arange(kept.size, problem.arms)
            for part, one_arm in parts(new.agent):
                part.rearranged(_ARMS if one_arm else moved, added[: 0 if one_arm else None])
        return new


def _carry(source: NDArray[Any], target: NDArray[Any], arms: int, kept: Ints | None) -> None:
    if source.shape == target.shape:
        target[...] = source
        return
    for axis in range(source.ndim):
        if kept is not None and (source.shape[axis], target.shape[axis]) == (arms, kept.size):
            source = source.take(kept, axis)
    corner = tuple(map(slice, map(min, source.shape, target.shape)))
    target[corner] = source[corner]
