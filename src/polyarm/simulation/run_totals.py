"""The accounts of the runs that go forward together. They lie side by side, so that the sums are vectorised."""

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import reordered
from polyarm.core.numerics.vectors import fill
from polyarm.core.state import State

# The columns of a curve are the sums over runs of these three, and then of their squares.
REWARD, REGRET, OPTIMAL = range(3)
# A run's totals have the same three columns, and this one.
WRONG_PICK = 3
MOST_LANES = 32
# Where each row starts in `RunTotals.rows`. Fixed distances show the compiler that the rows cannot overlap.
_REWARD, _REGRET, _OPTIMAL = range(0, 3 * MOST_LANES, MOST_LANES)
# Two rows each: the reward and the count of best choices as they stood at the start of the bin.
FINE_MARK, COARSE_MARK = 3 * MOST_LANES, 5 * MOST_LANES


class RunTotals(State):
    def __init__(self) -> None:
        self.rows = np.zeros(7 * MOST_LANES)

    def clear(self) -> None:
        fill(self.rows, self.rows.size, 0.0)

    def enter(self, lane: int, reward: float, regret: float) -> None:
        self.rows[_REWARD + lane] += reward
        self.rows[_REGRET + lane] += regret
        self.rows[_OPTIMAL + lane] += 1.0 if regret == 0.0 else 0.0

    def close_bin(self, lanes: int, mark: int, share: float, sums: Floats) -> None:
        """`share` is 1 over the bin's count of steps."""
        if lanes == 1:  # Said outright, this is compiled without vectors, which would only slow it.
            self._add_up(1, mark, share, sums)
        else:
            self._add_up(lanes, mark, share, sums)

    @reordered
    def _add_up(self, lanes: int, mark: int, share: float, sums: Floats) -> None:
        rewards = regrets = optimals = reward_squares = regret_squares = optimal_squares = 0.0
        rows = self.rows
        for lane in range(min(lanes, MOST_LANES)):
            regret = rows[_REGRET + lane]
            reward = rows[_REWARD + lane] - rows[mark + lane]
            optimal = rows[_OPTIMAL + lane] - rows[mark + MOST_LANES + lane]
            rows[mark + lane], rows[mark + MOST_LANES + lane] = rows[_REWARD + lane], rows[_OPTIMAL + lane]
            rewards, reward_squares = rewards + reward, reward_squares + reward * reward
            regrets, regret_squares = regrets + regret, regret_squares + regret * regret
            optimals, optimal_squares = optimals + optimal, optimal_squares + optimal * optimal
        sums[REWARD] += rewards * share
        sums[REGRET] += regrets
        sums[OPTIMAL] += optimals * share
        sums[3 + REWARD] += reward_squares * share * share
        sums[3 + REGRET] += regret_squares
        sums[3 + OPTIMAL] += optimal_squares * share * share

    def add_totals(self, lane: int, sign: float, totals: Floats) -> None:
        totals[REWARD] += sign * self.rows[_REWARD + lane]
        totals[REGRET] += sign * self.rows[_REGRET + lane]
        totals[OPTIMAL] += sign * self.rows[_OPTIMAL + lane]
