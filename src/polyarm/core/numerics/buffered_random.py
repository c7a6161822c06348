"""Random numbers that are made ahead, many at once. They are for long runs: a saved bandit keeps just a word."""

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.numerics.random import Random, make_normals
from polyarm.core.numerics.vectors import copy
from polyarm.core.state import State

_SIZE = 64


class _Stock(State):
    def __init__(self) -> None:
        self.draws, self.left = np.zeros(_SIZE), 0

    def make(self, rng: Random, out: Floats) -> None:
        raise NotImplementedError

    def _take(self, rng: Random, count: int) -> int:
        """Where so many unused draws start."""
        left = self.left - count
        if left < 0:
            self.make(rng, self.draws)
            left = _SIZE - count
        self.left = left
        return left

    def one(self, rng: Random) -> float:
        return float(self.draws[self._take(rng, 1)])

    def many(self, rng: Random, out: Floats) -> None:
        if 2 * out.size > _SIZE:
            self.make(rng, out)
        else:
            start = self._take(rng, out.size)
            copy(self.draws[start : start + out.size], out)


class _Uniforms(_Stock):
    def make(self, rng: Random, out: Floats) -> None:
        rng.uniforms(out)


class _Normals(_Stock):
    def make(self, rng: Random, out: Floats) -> None:
        make_normals(rng, out)


class BufferedRandom(Random):
    works_ahead = True

    def __init__(self) -> None:
        super().__init__()
        self.uniform_stock, self.normal_stock = _Uniforms(), _Normals()

    def uniform(self) -> float:
        return self.uniform_stock.one(self)

    def normal(self) -> float:
        return self.normal_stock.one(self)

    def normals(self, out: Floats) -> None:
        self.normal_stock.many(self, out)
