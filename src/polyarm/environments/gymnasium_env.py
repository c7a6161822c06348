"""A polyarm environment as a Gymnasium one."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from polyarm.core.errors import InputError, shown
from polyarm.core.extras import optional
from polyarm.core.jit.layout import layout_of
from polyarm.core.jit.memory import Memory
from polyarm.core.jit.views import saved_arrays
from polyarm.core.numerics.random import seed_word
from polyarm.core.spec import count
from polyarm.environments.environment import Environment, World, check_means
from polyarm.environments.episode import Episode
from polyarm.environments.gymnasium_arms import EXPECTED
from polyarm.environments.registry import as_environment
from polyarm.features.contexts import LARGEST


def to_gymnasium(environment: Environment | str, steps: int | None = None) -> Any:
    """A `gymnasium.Env` whose episode is one run, truncated after `steps` steps: by default, as in `simulate`.

    An action is an arm's position, and an observation is the context, or 0 if there is none. `info` has the
    "expected_rewards" for the observation that it comes with, and the "regret" of the action just taken.

    >>> env = to_gymnasium("GaussianArms([1, 3], sd=0)")
    >>> observation, info = env.reset(seed=0)
    >>> env.step(0)
    (0, 1.0, False, False, {'expected_rewards': array([1., 3.]), 'regret': 2.0})
    """
    environment = as_environment(environment)
    if environment.offers_vary:
        raise InputError(
            "Ratings cannot be a Gymnasium environment: each step offers other items, and Gymnasium's actions are "
            "fixed. Use simulate, which also takes a policy of your own."
        )
    return _env_class()(environment, count("steps", environment.natural_steps if steps is None else steps))


class Played(Episode):
    """One whose choices come from outside."""

    def begin(self, seed: np.uint64, number: int) -> None:
        self.reset(seed, number)
        self._look()

    def play(self, arm: int) -> float:
        reward = float(self.world.reward(arm, self.luck))
        self._look()
        return reward

    def _look(self) -> None:
        if self.world.moves:
            self.world.step(self.problem)


class _Live:
    """An episode under way. Compiled code holds addresses, so a copy is built anew and given the same values."""

    def __init__(self, environment: Environment, saved: Any = None) -> None:
        self.environment = environment
        self.episode = saved if isinstance(saved, Played) else Played(environment.started())
        self.compiled = layout_of(self.episode).compilable
        self.begin: Callable[..., None] = np.errstate(over="ignore")(self.episode.begin)
        self.play: Callable[..., float] = np.errstate(over="ignore")(self.episode.play)
        if self.compiled:
            self.memory = Memory(self.episode)
            self.episode, self.blank = self.memory.state, self.memory.bytes.copy()
            self.begin, self.play = self.memory.method("begin", np.uint64(0), 0), self.memory.method("play", 0)
            for name, value in saved_arrays(self.episode).items() if saved else ():
                value[...] = saved[name]

    def fresh(self) -> "_Live":
        if not self.compiled:
            return _Live(self.environment)
        self.memory.bytes[:] = self.blank
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _Live, (self.environment, saved_arrays(self.episode) if self.compiled else self.episode)


@functools.cache
def _env_class() -> Any:
    """Defined late, since this file is imported whether or not Gymnasium is installed."""
    gymnasium = optional("gymnasium", "gymnasium")

    class PolyarmEnv(gymnasium.Env):  # type: ignore[misc,name-defined]
        def __init__(self, environment: Environment, steps: int) -> None:
            world, spaces = environment.start(), gymnasium.spaces
            self.environment, self.steps = environment, steps
            self.arms = list(environment.names or range(world.means.size))
            self.action_space = spaces.Discrete(world.means.size)
            self.observation_space = (
                spaces.Box(-LARGEST, LARGEST, world.x.shape, np.float64) if world.x.size else spaces.Discrete(1)
            )
            self.spec = gymnasium.envs.registration.EnvSpec(
                f"polyarm/{type(environment).__name__}-v0",
                f"{__name__}:to_gymnasium",
                kwargs={"environment": environment, "steps": steps},
            )
            self._live: _Live | None = None
            self._seed, self._run, self._step = np.uint64(0), -1, 0

        def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
            if seed is not None or self._live is None:
                self._seed, self._run = seed_word(seed), -1
            super().reset(seed=None if seed is None else int(seed))
            self._live = self._live.fresh() if self._live else _Live(self.environment)
            self._run, self._step = self._run + 1, 0
            self._live.begin(self._seed, self._run)
            return _scene(self._live.episode.world)

        def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
            if self._live is None:
                raise gymnasium.error.ResetNeeded("Call reset() before the first step().")
            arm = action.item() if isinstance(action, np.ndarray | np.integer) and action.ndim == 0 else action
            if type(arm) is not int or not 0 <= arm < len(self.arms):
                raise InputError(
                    f"The action is {shown(action)}, but must be an arm's position, from 0 to {len(self.arms) - 1:,}."
                )
            world = self._live.episode.world
            regret = float(world.means.max() - world.means[arm])
            reward = float(self._live.play(arm))
            self._step += 1
            if self._step == self.steps:
                check_means(world)
            observation, info = _scene(world)
            if regret >= 0:
                info["regret"] = regret
            return observation, reward, False, self._step >= self.steps, info

        def __reduce__(self) -> tuple[Any, ...]:
            return to_gymnasium, (self.environment, self.steps), vars(self)

    return PolyarmEnv


def _scene(world: World) -> tuple[Any, dict[str, Any]]:
    info = {} if np.isnan(world.means[0]) else {EXPECTED: world.means.copy()}
    return world.x.copy() if world.x.size else 0, info
