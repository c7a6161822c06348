"""A policy's compiled state for one shape of problem, and the way from one shape to the next."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyarm.agent.agent import Agent
from polyarm.core.arrays import Ints
from polyarm.core.memory import Memory, leaves, parts, within_memory
from polyarm.core.problem import Problem
from polyarm.rules.rule import Policy

_TABLE, _NUMBERS, _ARMS = np.zeros((1, 1)), np.zeros(1), np.zeros(1, np.int64)


def _method(name: str, *examples: object, long: bool = False) -> functools.cached_property[Callable[..., Any]]:
    """Compiled when first used, so that a program waits only for what it calls."""
    return functools.cached_property(lambda engine: engine.memory.method(name, *examples, long=long))


class Engine:
    choose = _method("choose", 0)
    draw = _method("draw", 0, 0.0)
    rank = _method("rank", 0, _ARMS)
    update = _method("update", 0, 0.0, 0.0)
    choose_many = _method("choose_many", _TABLE, _ARMS, long=True)
    update_many = _method("update_many", _TABLE, _ARMS, _NUMBERS, _NUMBERS, long=True)
    probabilities = _method("probabilities", _TABLE, _TABLE.astype(bool), _TABLE, long=True)
    values = _method("values", _TABLE, _TABLE, long=True)
    posteriors = _method("posteriors", _NUMBERS, _TABLE)

    def __init__(self, policy: Policy, problem: Problem) -> None:
        self.policy, self.problem = policy, problem
        with within_memory():
            self.memory = Memory(Agent(policy.start(problem), problem))
        self.agent = self.memory.state
        self.x, self.some = self.agent._x, self.agent._some

    @functools.cached_property
    def stored(self) -> dict[str, NDArray[Any]]:
        """All that has been learned, live, by name."""
        return leaves(self.agent)

    @functools.cached_property
    def contexts_used(self) -> NDArray[Any]:
        """For a keyed policy, the live count of the contexts that it holds."""
        return next(value for name, value in self.stored.items() if name.endswith("contexts.used"))

    def reshaped(self, given: Policy, problem: Problem, kept: Ints | None = None) -> "Engine":
        """A new engine that has learned the same. It has more arms, features or contexts, or only `kept` arms.

        No state declares its axes. One that grew gets the old values at its start, and one that lost just as
        many places as there are arms gone is an axis of arms.
        """
        # What Auto() stands for is settled once it is known whether there is a context, and then kept.
        first_context = not self.problem.features and problem.features and problem.arm_features is None
        new = Engine(given.resolve(problem) if first_context else self.policy, problem)
        before = self.problem.arms
        for name, target in new.stored.items():
            source = self.stored.get(given.former_name(name) if first_context else name)
            if source is None or source.ndim != target.ndim:
                continue
            for axis in range(source.ndim):
                if kept is not None and (source.shape[axis], target.shape[axis]) == (before, kept.size):
                    source = source.take(kept, axis)
            corner: Any = (*(slice(min(sizes)) for sizes in zip(source.shape, target.shape, strict=True)), ...)
            target[corner] = source[corner]
        kept = np.arange(before) if kept is None else kept
        moved = np.full(before, -1)
        moved[kept] = np.arange(kept.size)
        if (problem.arms, problem.features) != (before, self.problem.features) or problem.growth:
            for part in parts(new.agent):
                part.rearranged(moved, np.arange(kept.size, problem.arms))
        return new
