"""Normal rewards: the book's testbed, still or drifting."""

from collections.abc import Sequence

from polyarm.core.numerics.random import Random
from polyarm.environments.environment import Environment, World


class GaussianArms(Environment):
    """Rewards from N(mean, sd²). Given a count, each run draws that many means from N(0, 1).

    `shift` is added to every mean. `drift` is the sd of the random step that each takes after every choice.
    `GaussianArms(10)` is the 10-armed testbed (Sutton and Barto, section 2.3).
    """

    means: int | Sequence[float]
    sd: float = 1
    shift: float = 0
    drift: float = 0

    def check(self) -> None:
        self.check_arms("means")
        self.check_number("sd", least=0)
        self.check_number("shift")
        self.check_number("drift", least=0)

    def pays_clicks(self) -> bool:
        return False

    def start(self) -> World:
        return GaussianWorld(self)


class GaussianWorld(World):
    def __init__(self, arms: GaussianArms) -> None:
        super().__init__(arms.means if isinstance(arms.means, int) else len(arms.means))
        self.drawn = isinstance(arms.means, int)
        self.means[:] = 0.0 if self.drawn else arms.means
        self.means += arms.shift
        self.sd, self.drift = float(arms.sd), float(arms.drift)
        self.moves, self.started = arms.drift > 0, False

    def reset(self, rng: Random) -> None:
        if self.drawn:
            self._walk(1.0, rng)

    def step(self, rng: Random) -> None:
        if self.started:
            self._walk(self.drift, rng)
        self.started = True

    def _walk(self, sd: float, rng: Random) -> None:
        for arm in range(self.means.size):
            self.means[arm] += sd * rng.normal()

    def reward(self, arm: int, rng: Random) -> float:
        return float(self.means[arm] + self.sd * rng.normal())
