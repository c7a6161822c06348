"""Good days and bad days, which all the arms share."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from polyarm.core.errors import InputError
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import copy, largest, scale
from polyarm.environments.environment import Environment, World
from polyarm.environments.table_features import TableFeatures

# More would bury the rest of a plot's title.
_MOST_SPELLED = 31


class Swinging(Environment):
    """Multiplies all the means by each of the `factors` in turn, for `every` steps, and then by the first again.

    With `smooth`, each factor moves evenly to the next. Rewards of 0 and 1 stay so, and their rate is multiplied,
    by no more than takes the best arm's to 1. Any other reward is itself multiplied. `clicks` says whether all
    rewards are 0 or 1; left out, the environment is asked.

    >>> import polyarm as pa
    >>> world = Swinging(pa.GaussianArms([10, 20], sd=0), [1, 1.5], every=2)
    >>> pa.simulate(pa.Always(0), world, steps=5, runs=1).curves()["reward"].to_list()
    [10.0, 10.0, 15.0, 15.0, 10.0]
    """

    environment: Environment
    factors: Sequence[float]
    every: int = 1
    smooth: bool = False
    clicks: bool | None = None

    def check(self) -> None:
        self.check_kind("environment", Environment, "an environment, such as BernoulliArms([0.05, 0.06])")
        if not (isinstance(self.factors, tuple) and self.factors):
            raise self.refuse("factors", "a list of numbers above 0, such as [1, 1.6]")
        self.check_number("factors", above=0, each=True)
        self.check_number("every", least=1, whole=True)
        self.check_kind("smooth", bool, "True or False")
        if self.clicks is not None:
            self.check_kind("clicks", bool, "True, False or None")

    def spelled(self, name: str, value: Any) -> str:
        if name == "factors" and len(value) > _MOST_SPELLED:
            return f"<{len(value):,} factors>"
        return super().spelled(name, value)

    @property
    def names(self) -> tuple[Hashable, ...] | None:
        return self.environment.names

    @property
    def natural_steps(self) -> int:
        return max(self.environment.natural_steps, self.every * len(self.factors))

    @property
    def contexts(self) -> float:
        return self.environment.contexts

    @property
    def table_features(self) -> TableFeatures | None:
        return self.environment.table_features

    def pays_clicks(self) -> bool:
        return self.environment.pays_clicks() if self.clicks is None else self.clicks

    def start(self) -> World:
        return (SwingingClickWorld if self.pays_clicks() else SwingingWorld)(self.environment.started(), self)


class SwingingWorld(World):
    def __init__(self, world: World, swing: Swinging) -> None:
        super().__init__(world.means.size, world.x.size)
        self.world = world
        self.factors = np.array([*swing.factors, swing.factors[0]], float)
        self.factors.flags.writeable = False
        self.every, self.smooth = swing.every, swing.smooth
        self.steps, self.factor = 0, 1.0

    def reset(self, rng: Random) -> None:
        self.world.reset(rng)

    def step(self, rng: Random) -> None:
        if self.world.moves:
            self.world.step(rng)
        phase = self.steps // self.every % (self.factors.size - 1)
        share = self.steps % self.every / self.every if self.smooth else 0.0
        self.factor = self.capped(self.factors[phase] + share * (self.factors[phase + 1] - self.factors[phase]))
        self.steps += 1
        scale(self.world.means, self.factor, self.means)
        copy(self.world.x, self.x)

    def capped(self, factor: float) -> float:
        return factor

    def reward(self, arm: int, rng: Random) -> float:
        return self.factor * self.world.reward(arm, rng)

    def table_row(self) -> int:
        return self.world.table_row()

    def on_offer(self) -> int:
        return self.world.on_offer()

    def arm_at(self, place: int) -> int:
        return self.world.arm_at(place)

    def pair_at(self, place: int) -> int:
        return self.world.pair_at(place)


class SwingingClickWorld(SwingingWorld):
    """Takes clicks away, or adds some, at random. So the inner world need not draw its clicks from its `means`."""

    def capped(self, factor: float) -> float:
        """Capping each rate by itself would tie the best arm with others."""
        best = largest(self.world.means, self.means.size)
        return 1.0 / best if factor * best > 1.0 else factor

    def reward(self, arm: int, rng: Random) -> float:
        rate = self.world.means[arm]
        # Both are always drawn, so that every policy meets the same luck.
        click, luck = self.world.reward(arm, rng), rng.uniform()
        if click != 0 and click != 1:
            raise InputError("Swinging took the rewards for clicks, but one is neither 0 nor 1. Give it clicks=False.")
        if self.factor > 1.0 and math.isnan(rate):
            raise InputError("Swinging cannot raise a rate that the environment does not tell. Use factors up to 1.")
        if click:
            return 1.0 if luck < self.factor else 0.0
        return 1.0 if luck * (1.0 - rate) < (self.factor - 1.0) * rate else 0.0
