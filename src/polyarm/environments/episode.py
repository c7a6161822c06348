"""A world with the random numbers of one run."""

import numpy as np

from polyarm.core.numerics.buffered_random import BufferedRandom
from polyarm.core.state import State
from polyarm.environments.environment import World


class Episode(State):
    """The problem and the luck have streams of their own, so that every policy meets the same ones."""

    def __init__(self, world: World) -> None:
        self.world, self.problem, self.luck = world, BufferedRandom(), BufferedRandom()

    def reset(self, seed: np.uint64, number: int) -> None:
        """Of each run's three streams, the last is left for the policy."""
        self.problem.restart(seed, 3 * number)
        self.luck.restart(seed, 3 * number + 1)
        self.world.reset(self.problem)
