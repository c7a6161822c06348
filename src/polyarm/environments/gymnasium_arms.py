"""A Gymnasium environment as a polyarm one."""

import contextlib
import copy
import functools
import math
import weakref
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, shown
from polyarm.core.extras import optional
from polyarm.core.numerics.random import Random
from polyarm.core.problem import MOST_ARMS
from polyarm.core.spec import LARGEST
from polyarm.environments.environment import Environment, World

EXPECTED = "expected_rewards"


class _Shape(NamedTuple):
    actions: range
    features: int
    contexts: float


class GymnasiumArms(Environment):
    """The actions of a Gymnasium environment as arms, and its flattened observation as the context.

    `env` is a registered id, a function that makes an environment, or an environment, which each run copies.
    An episode that ends is reset, and the run goes on. Regret is known only if `info[means]` gives each
    action's expected reward for the observation that it comes with, from `reset` and from `step`.

    >>> import polyarm as pa
    >>> result = pa.simulate(pa.Uniform(), GymnasiumArms("CartPole-v1"), steps=50, runs=2)
    >>> result.summary().select("reward", "regret", "optimal").row(0)
    (1.0, None, None)
    """

    env: Any
    means: str | None = EXPECTED

    def check(self) -> None:
        if self.means is not None:
            self.check_kind("means", str, "a key of info, or None")
        self._shape  # noqa: B018

    def spelled(self, name: str, value: Any) -> str:
        if name != "env" or isinstance(value, str):
            return super().spelled(name, value)
        made = getattr(value, "unwrapped", getattr(value, "func", value))
        return f"<{getattr(made, '__name__', type(made).__name__).strip('<>')}>"

    @functools.cached_property
    def _source(self) -> Any:
        """What each run's environment is made from. It needs no registry, so it serves on other machines too."""
        gymnasium = optional("gymnasium", "gymnasium")
        if isinstance(self.env, str):
            try:
                # Unlike `make`, this imports no module that the text names.
                return functools.partial(gymnasium.make, gymnasium.spec(self.env))
            except gymnasium.error.Error as error:
                advice = "Give the id in full, and first import the package that registers it."
                raise InputError(f"GymnasiumArms: {shown(self.env)} is not registered. {advice} ({error})") from None
        if isinstance(self.env, gymnasium.Env):
            try:
                return functools.partial(copy.deepcopy, copy.deepcopy(self.env))
            except TypeError as error:
                raise InputError(f"{self!r} cannot be copied ({error}). Give a function that makes it.") from None
        if not callable(self.env):
            raise self.refuse("env", "a registered id, a gymnasium.Env, or a function that makes one")
        return self.env

    @functools.cached_property
    def _shape(self) -> _Shape:
        gymnasium = optional("gymnasium", "gymnasium")
        env, other = self._source(), self._source()
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"{self!r} made {shown(env)}, but must make a gymnasium.Env.")
        if env.unwrapped is other.unwrapped:
            raise InputError(f"{self!r} gave one environment twice. Each run needs its own: make a new one each time.")
        with env, other:
            actions, observations, discrete = env.action_space, env.observation_space, gymnasium.spaces.Discrete
        if not isinstance(actions, discrete) or actions.n > MOST_ARMS:
            raise InputError(
                f"{self!r} has the action space {shown(actions)}, but arms need a Discrete one, of up to "
                f"{MOST_ARMS:,} actions. gymnasium.wrappers.DiscretizeAction makes one from a Box."
            )
        if not observations.is_np_flattenable:
            raise InputError(f"{self!r} has the observation space {shown(observations)}, which has no fixed length.")
        contexts = int(observations.n) if isinstance(observations, discrete) else math.inf
        features = 0 if contexts == 1 else gymnasium.spaces.flatdim(observations)
        return _Shape(range(int(actions.start), int(actions.start + actions.n)), features, contexts)

    @property
    def names(self) -> tuple[Hashable, ...]:
        return tuple(self._shape.actions)

    @property
    def contexts(self) -> float:
        return self._shape.contexts

    def start(self) -> World:
        return GymnasiumWorld(self)


class GymnasiumWorld(World):
    """Holds a Python object, and so runs uncompiled. A mean that is not known is NaN."""

    def __init__(self, arms: GymnasiumArms) -> None:
        super().__init__(len(arms._shape.actions), arms._shape.features)
        self.player = _Player(arms)

    def reset(self, rng: Random) -> None:
        self.player.begin([rng.below(2**32) for _ in range(3)])

    def step(self, rng: Random) -> None:
        self.player.look(self.x, self.means)

    def reward(self, arm: int, rng: Random) -> float:
        return self.player.act(arm)


class _Player:
    """One run's environment. What it says is checked here, before a learner sees it."""

    def __init__(self, arms: GymnasiumArms) -> None:
        self.arms, self.flatten = arms, optional("gymnasium", "gymnasium").spaces.flatten

    def begin(self, seeds: list[int]) -> None:
        self.env = self.arms._source()
        weakref.finalize(self, self.env.close)
        # Environments often draw from their spaces, which `reset` does not seed, and which a class may share.
        for name, seed in zip(("observation_space", "action_space"), seeds[1:], strict=True):
            with contextlib.suppress(AttributeError):
                setattr(self.env.unwrapped, name, copy.deepcopy(getattr(self.env.unwrapped, name)))
            getattr(self.env.unwrapped, name).seed(seed)
        self._reset(seeds[0])

    def _reset(self, seed: int | None) -> None:
        self.observation, self.info = self.env.reset(seed=seed)
        self.ended, self.informed = False, self.arms.means in self.info

    def look(self, x: Floats, means: Floats) -> None:
        if self.ended:
            self._reset(None)
        if x.size:
            x[:] = self._numbers(self.flatten(self.env.observation_space, self.observation), x.shape, "the observation")
        given = self.info.get(self.arms.means)
        means[:] = math.nan if given is None else self._numbers(given, means.shape, f"info[{self.arms.means!r}]")

    def act(self, arm: int) -> float:
        self.observation, reward, terminated, truncated, self.info = self.env.step(self.arms._shape.actions[arm])
        self.ended = bool(terminated or truncated)
        if self.arms.means in self.info and not self.informed:
            raise InputError(
                f"{self.arms!r} gave info[{self.arms.means!r}] from step but not from reset. It must come with each "
                "observation, and describe the choice that follows. Or give means=None, and do without regret."
            )
        return float(self._numbers(np.ravel(reward), (1,), "the reward")[0])

    def _numbers(self, given: Any, shape: tuple[int, ...], what: str) -> Floats:
        with contextlib.suppress(TypeError, ValueError):
            numbers = np.asarray(given, float)
            if numbers.shape == shape and (np.abs(numbers) <= LARGEST).all():
                return numbers
        expected = "one finite number" if shape == (1,) else f"{shape[0]:,} finite numbers"
        given = given.tolist() if isinstance(given, np.ndarray) else given
        raise InputError(f"{self.arms!r} gave {shown(given)} as {what}, which must be {expected}.")
