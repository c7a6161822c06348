"""Abrupt change."""

from collections.abc import Hashable, Sequence

from polyarm.core.errors import InputError
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import copy
from polyarm.core.state import State
from polyarm.environments.environment import Environment, World


class Switching(Environment):
    """Each of the environments in turn, for `every` steps, and then the first again."""

    environments: Sequence[Environment]
    every: int

    def check(self) -> None:
        phases = self.environments
        if not (isinstance(phases, tuple) and phases and all(isinstance(each, Environment) for each in phases)):
            raise self.refuse("environments", "a list of environments")
        self.check_number("every", least=1, whole=True)
        if any(each.offers_vary for each in phases):
            raise InputError("Switching cannot hold Ratings, whose arms differ from step to step. Swinging can.")
        worlds = [each.start() for each in phases]
        if len({(world.means.size, world.x.size) for world in worlds}) > 1:
            sizes = "; ".join(f"{world.means.size} arms and {world.x.size} features" for world in worlds)
            raise InputError(f"Switching: the environments must be of one size, but have {sizes}.")
        if len({each.names for each in phases} - {None}) > 1:
            raise InputError("Switching: the environments must name the same arms, in the same order.")

    @property
    def names(self) -> tuple[Hashable, ...] | None:
        return next((each.names for each in self.environments if each.names), None)

    @property
    def natural_steps(self) -> int:
        return self.every * len(self.environments)

    @property
    def contexts(self) -> float:
        return sum(each.contexts for each in self.environments)

    def pays_clicks(self) -> bool:
        return all(each.pays_clicks() for each in self.environments)

    def start(self) -> World:
        return SwitchingWorld([each.started() for each in self.environments], self.every)


class SwitchingWorld(World):
    def __init__(self, worlds: list[World], every: int) -> None:
        super().__init__(worlds[0].means.size, worlds[0].x.size)
        self.phases = _tree(worlds)
        self.count, self.every = len(worlds), every
        self.phase, self.left = -1, 0

    def reset(self, rng: Random) -> None:
        self.phases.reset(rng)

    def step(self, rng: Random) -> None:
        if self.left == 0:
            self.phase, self.left = (self.phase + 1) % self.count, self.every
        self.left -= 1
        self.phases.step(self.phase, self, rng)

    def reward(self, arm: int, rng: Random) -> float:
        return self.phases.reward(self.phase, arm, rng)


# Worlds may differ in type, so they cannot stand in an array. A balanced tree has few distinct types.
def _tree(worlds: list[World]) -> "_Phase | _Phases":
    return _Phase(worlds[0]) if len(worlds) == 1 else _Phases(worlds)


class _Phase(State):
    def __init__(self, world: World) -> None:
        self.world = world

    def reset(self, rng: Random) -> None:
        self.world.reset(rng)

    def step(self, phase: int, whole: World, rng: Random) -> None:
        if self.world.moves:
            self.world.step(rng)
        copy(self.world.means, whole.means)
        copy(self.world.x, whole.x)

    def reward(self, phase: int, arm: int, rng: Random) -> float:
        return self.world.reward(arm, rng)


class _Phases(State):
    def __init__(self, worlds: list[World]) -> None:
        self.split = len(worlds) // 2
        self.early, self.late = _tree(worlds[: self.split]), _tree(worlds[self.split :])

    def reset(self, rng: Random) -> None:
        self.early.reset(rng)
        self.late.reset(rng)

    def step(self, phase: int, whole: World, rng: Random) -> None:
        if phase < self.split:
            self.early.step(phase, whole, rng)
        else:
            self.late.step(phase - self.split, whole, rng)

    def reward(self, phase: int, arm: int, rng: Random) -> float:
        if phase < self.split:
            return self.early.reward(phase, arm, rng)
        return self.late.reward(phase - self.split, arm, rng)
