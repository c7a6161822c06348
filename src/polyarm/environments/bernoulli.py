"""Clicks."""

from collections.abc import Sequence

from polyarm.core.numerics.random import Random
from polyarm.environments.environment import CoinWorld, Environment, World


class BernoulliArms(Environment):
    """Each arm pays 1 at its rate, and otherwise 0. Given a count, each run draws its rates from U(0, 1)."""

    rates: int | Sequence[float]

    def check(self) -> None:
        self.check_arms("rates", least=0, most=1)

    def pays_clicks(self) -> bool:
        return True

    def start(self) -> World:
        return BernoulliWorld(self.rates)


class BernoulliWorld(CoinWorld):
    def __init__(self, rates: int | Sequence[float]) -> None:
        super().__init__(rates if isinstance(rates, int) else len(rates))
        self.drawn = isinstance(rates, int)
        self.means[:] = 0.0 if self.drawn else rates

    def reset(self, rng: Random) -> None:
        if self.drawn:
            for arm in range(self.means.size):
                self.means[arm] = rng.uniform()
