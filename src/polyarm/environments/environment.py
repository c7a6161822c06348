"""What every environment is: a frozen `Environment` that starts a compiled `World`."""

import functools
import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from polyarm.core.errors import CodeError, shown
from polyarm.core.jit.memory import Memory
from polyarm.core.numerics.random import Random
from polyarm.core.problem import MOST_ARMS
from polyarm.core.spec import Spec
from polyarm.core.state import State
from polyarm.environments.table_features import TableFeatures

# Enough to meet a sale that one visitor in 200 makes, and few enough to run uncompiled.
_TRIAL_STEPS = 1000


class World(State):
    """Keeps `means`, each arm's expected reward now, and `x`, the context. Each run starts from a new copy.

    Override `reward`; `reset` to draw a problem for each run; `step` if anything changes between steps.
    """

    def __init__(self, arms: int, features: int = 0) -> None:
        self.means = np.full(arms, -0.0)  # It counts as 0, but its sign shows that it was never written.
        self.x = np.zeros(features)
        self.moves = type(self).step is not World.step

    def reset(self, rng: Random) -> None:
        """Called before each run."""

    def step(self, rng: Random) -> None:
        """Called before each choice."""

    def reward(self, arm: int, rng: Random) -> float:
        raise NotImplementedError

    # A world with `table_features` says which of them this step has. Its `means` are by place on offer.

    def table_row(self) -> int:
        return 0

    def on_offer(self) -> int:
        return self.means.size

    def arm_at(self, place: int) -> int:
        return place

    def pair_at(self, place: int) -> int:
        return 0


def check_means(world: World) -> None:
    """At the end of a run. With every mean left at 0, each choice would count as the best one."""
    if not world.means.any() and np.signbit(world.means).all():
        raise CodeError(
            f"{type(world).__name__} never fills `means`, from which regret is worked out. Write each arm's expected "
            "reward into it in __init__, reset or step. If they are all 0, say so: self.means[:] = 0."
        )


class CoinWorld(World):
    """Pays 1 with the arm's mean as its probability, and otherwise 0."""

    def reward(self, arm: int, rng: Random) -> float:
        return 1.0 if rng.uniform() < self.means[arm] else 0.0


class Environment(Spec, abstract=True):
    def start(self) -> World:
        raise NotImplementedError

    def started(self) -> World:
        """`start`, with the means and the context as floats however they were written."""
        world = self.start()
        world.means, world.x = np.array(world.means, float), np.array(world.x, float)
        return world

    @property
    def names(self) -> tuple[Hashable, ...] | None:
        """The arms' names, where they are not 0, 1, 2, ..."""
        return None

    @property
    def natural_steps(self) -> int:
        """How long a run is, unless the user says."""
        return 1000

    @property
    def contexts(self) -> float:
        """At most how many distinct contexts a run can meet."""
        return math.inf

    @property
    def table_features(self) -> TableFeatures | None:
        """The features as the user gave them, so that each policy can have them in the form that suits it."""
        return None

    @property
    def offers_vary(self) -> bool:
        """Does each step offer only some of the arms? The world's `x` is then the user's number."""
        return self.table_features is not None and self.table_features.users is not None

    def pays_clicks(self) -> bool:
        """Is every reward 0 or 1? An environment that does not say is judged by a short trial."""
        return self._trial_paid_clicks

    @functools.cached_property
    def _trial_paid_clicks(self) -> bool:
        world, rng = Memory(self.started()).state, Random()  # A copy, as a world may share its arrays.
        with np.errstate(all="ignore"):
            world.reset(rng)
            for step in range(_TRIAL_STEPS):
                if world.moves:
                    world.step(rng)
                arm = step % world.means.size
                if world.means[arm] < 0 or world.means[arm] > 1 or world.reward(arm, rng) not in (0, 1):
                    return False
        return True

    def check_arms(self, name: str, least: float | None = None, most: float | None = None) -> None:
        """Refuse the parameter unless it is a count of arms, or a list with a number for each."""
        value = getattr(self, name)
        if isinstance(value, tuple) and 0 < len(value) <= MOST_ARMS:
            self.check_number(name, least=least, most=most, each=True)
        elif isinstance(value, bool) or not isinstance(value, int) or not 0 < value <= MOST_ARMS:
            raise self.refuse(name, f"a list with a number for each arm, or a count from 1 to {MOST_ARMS:,}")


class TableEnvironment(Environment, abstract=True):
    """One made from a user's table, which is read once, when the environment is built."""

    table: Any

    def check_rates(self, meaning: str) -> None:
        if not isinstance(rates := vars(self)["rates"], tuple) or len(rates) != 2:
            raise self.refuse("rates", f"two rates: {meaning}")
        self.check_number("rates", least=0, most=1, each=True)

    def frozen(self, name: str, value: Any) -> Any:
        return value if name == "table" else super().frozen(name, value)

    def spelled(self, name: str, value: Any) -> str:
        if name != "table":
            return super().spelled(name, value)
        return shown(str(value)) if isinstance(value, str) or hasattr(value, "__fspath__") else "<table>"
