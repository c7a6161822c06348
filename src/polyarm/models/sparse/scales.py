"""Numbers and vectors of any size, brought to about ±1."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.intrinsics import greater, lesser
from polyarm.core.jit.options import outlined
from polyarm.core.state import State
from polyarm.models.statistics.moments import welford

_SAMPLE = 32
# A scale is measured afresh once most of the recent values lie this many times it from the centre.
_FAR = 4.0
# No number of a vector counts for more standard deviations than this.
_REACH = 4.0


class NumberScales(State):
    """Each number's centre and scale: the quartiles of its first 32 distinct values, which a wild one cannot move.

    They then stay, so that a point on its curve keeps its meaning, unless the values move right away from them.
    """

    axes = {"samples": "features fixed"} | dict.fromkeys(["sizes", "centres", "scales", "strays", "epochs"], "features")

    def __init__(self, terms: int) -> None:
        self.samples, self.sizes = np.zeros((terms, _SAMPLE)), np.zeros(terms, np.int64)
        self.centres, self.scales = np.zeros(terms), np.zeros(terms)
        self.strays, self.epochs = np.zeros(terms), np.zeros(terms, np.int64)

    def standard(self, term: int, value: float) -> float:
        return float((value - self.centres[term]) / self.scales[term]) if self.scales[term] > 0.0 else 0.0

    @outlined
    def learn(self, term: int, value: float) -> None:
        sample, size = self.samples[term], self.sizes[term]
        if size == _SAMPLE:
            self.strays[term] += ((abs(self.standard(term, value)) > _FAR) - self.strays[term]) / (2 * _SAMPLE)
            if self.strays[term] < 0.5:
                return
            # Half of the old sample stays, so that the new scale spans the old values and the new.
            size, self.strays[term], self.epochs[term] = _SAMPLE // 2, 0.0, self.epochs[term] + 1
            for i in range(size):
                sample[i] = sample[2 * i]
            self.sizes[term] = size
        at = 0
        while at < size and sample[at] < value:
            at += 1
        if at == size or sample[at] != value:
            for i in range(size, at, -1):
                sample[i] = sample[i - 1]
            sample[at], self.sizes[term], quarter = value, size + 1, (size + 1) // 4
            self.centres[term] = 0.5 * (sample[size // 2] + sample[(size + 1) // 2])
            self.scales[term] = 0.7 * (sample[size - quarter] - sample[quarter])

    def sound(self, arms: int) -> bool:
        return bool(((self.sizes >= 0) & (self.sizes <= _SAMPLE)).all())


class VectorScales(State):
    """The running mean and standard deviation of each number in each vector."""

    axes = dict.fromkeys(["counts", "means", "squares", "factors"], "features")

    def __init__(self, columns: int) -> None:
        self.counts, self.means, self.squares, self.factors = (np.zeros(columns) for _ in range(4))

    def standardise(self, first: int, vector: Floats, out: Floats) -> None:
        """To a length of about 1."""
        means, factors, share = self.means[first:], self.factors[first:], 1.0 / math.sqrt(vector.size)
        for j in range(vector.size):
            out[j] = share * lesser(greater((vector[j] - means[j]) * factors[j], -_REACH), _REACH)

    @outlined
    def learn(self, first: int, vector: Floats) -> None:
        means, squares, factors = self.means[first:], self.squares[first:], self.factors[first:]
        count = self.counts[first] = self.counts[first] + 1.0
        for j in range(vector.size):
            reach = 3.0 * _REACH / factors[j] if count > _SAMPLE else math.inf
            means[j], square = welford(means[j], count, min(max(vector[j], means[j] - reach), means[j] + reach))
            squares[j] += square
            factors[j] = math.sqrt(max(count - 2.0, 0.0) / squares[j]) if squares[j] > 1e-200 else 0.0
