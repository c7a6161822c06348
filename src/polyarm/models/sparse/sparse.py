"""A model for features with any number of values, and for arms that come and go."""

import functools
import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.maths import exp
from polyarm.core.problem import Problem, Room
from polyarm.features.requests import ARM, ARMS, CONTEXT, ENTRY, KEY, LENGTH
from polyarm.models.model import Beliefs, Model
from polyarm.models.sparse.knobs import Knobs
from polyarm.models.sparse.plain import PlainBeliefs
from polyarm.models.sparse.regression import PairRegression
from polyarm.models.sparse.table import ABSENT, TIME, WeightTable
from polyarm.models.sparse.tokens import Tokens
from polyarm.models.statistics.moments import welford
from polyarm.models.statistics.reward_fence import RewardFence

_WARM = 100.0
# An arm's plain record of rewards has a slot in the table too.
_COUNT, _MEAN, _SQUARES = range(3)


class Sparse(Model):
    """Weights."""

    discount: float | None = None
    slots: int = 2**20

    posterior = contextual = offers = True

    def check(self) -> None:
        self.check_number("discount", above=0, most=1, optional=True)
        self.check_number("slots", least=1024, most=2**27, whole=True)

    def start(self, problem: Problem) -> Beliefs:
        start = functools.partial(SparseBeliefs, self)
        return start(problem.arms, problem.room) if problem.room else PlainBeliefs(start, problem)


class SparseBeliefs(Beliefs):
    def __init__(self, model: Sparse, arms: int, room: Room) -> None:
        self.table = WeightTable(min(room.slots, model.slots))
        self.context = Tokens(CONTEXT, room.context_terms, room.context_columns, room.longest)
        self.arm = Tokens(ARM, room.arm_terms, room.arm_columns, room.longest)
        self.chance = PairRegression(1 << 61, room.context_terms, room.arm_terms, model.discount)
        self.size = PairRegression(1 << 62, room.context_terms, room.arm_terms, model.discount)
        self.fence = RewardFence()
        self.rewards = self.zeros = self.errors = 0.0
        self.sizes = self.size_mean = self.size_squares = self.origin = 0.0
        self.size_noise = 0.5
        self._most_slots = model.slots
        self._means, self._spreads, self._names = np.zeros(arms), np.zeros(arms), np.zeros(arms)
        self._considered = np.zeros(room.length)
        self._k = Knobs()

    def crowded(self) -> bool:
        return self.table.crowded(self._most_slots)

    def _unit(self) -> float:
        imagined = self._k.UN * self.size_mean**2 if self.zeros > 0.0 or self.size_squares == 0.0 else 0.0
        return math.sqrt(self.size_squares / max(self.sizes, 1.0) + imagined)

    def _sizes_vary(self) -> bool:
        return self.sizes > 0.0 and (self.size_squares > 0.0 or abs(self.origin) != 1.0)

    @outlined
    def consider(self, x: Floats, arms: Ints) -> None:
        changed, considered = 0, self._considered
        for i in range(int(x[LENGTH])):
            changed += considered[i] != x[i]
            considered[i] = x[i]
        if changed:
            at = self._read_context(x, False)
            for arm in range(int(x[ARMS])):
                self._names[arm] = x[at + KEY]
                at = self.arm.read(x, at, False)
                self._means[arm], self._spreads[arm] = self._predict()

    def _read_context(self, x: Floats, learn: bool) -> int:
        self.chance.forget_context()
        self.size.forget_context()
        return self.context.read(x, ENTRY, learn)

    def _predict(self) -> tuple[float, float]:
        chance, chance_spread, size, size_spread = 1.0, 0.0, self.size_mean if self.sizes else 1.0, 0.0
        if self.zeros > 0.0 or self.size_squares == 0.0:
            mean, variance, own = self.chance.predict(self.table, self.context, self.arm)
            chance = _logistic(mean, variance, self._k.KP)
            chance_spread = _logistic(mean + math.copysign(math.sqrt(own), size), variance, self._k.KP) - chance
        if self._sizes_vary():
            mean, _, own = self.size.predict(self.table, self.context, self.arm)
            size, size_spread = self.origin + mean, self._unit() * math.sqrt(own)
        return chance * size, math.sqrt((chance_spread * size) ** 2 + (chance * size_spread) ** 2)

    @outlined
    def update(self, x: Floats, arm: int, reward: float) -> None:
        at = self._read_context(x, True)
        for _ in range(arm):
            at = self.arm.read(x, at, False)
        self.arm.read(x, at, True)
        self._considered[LENGTH] = 0.0
        given, reward = reward, self.fence.hold(reward)
        if self.fence.due():
            self.fence.look_back()
        self.rewards += 1.0
        self.chance.time = self.size.time = self.rewards
        self.zeros += reward == 0.0
        self.errors += ((reward - self._predict()[0]) ** 2 - self.errors) / min(self.rewards, 1000.0)
        if self.zeros > 0.0 or self.rewards < _WARM:
            mean, variance, _ = self.chance.predict(self.table, self.context, self.arm)
            chance = min(max(_logistic(mean, variance, self._k.KAPPA), 1e-6), 1.0 - 1e-6)
            noise = 1.0 / (chance * (1.0 - chance))
            kappa = math.sqrt(1.0 + self._k.KAPPA * variance)
            self.chance._sign, self.chance._mean, self.chance._variance = 1.0 if reward != 0.0 else -1.0, mean, variance
            error, whole = _matched(mean, variance, self.chance._sign)
            self.chance.learn(self.table, self.context, self.arm, error, whole, 1.0)
        record = self.table.records[self.table.claim(np.uint64(x[at + KEY]))]
        record[_COUNT], record[TIME] = record[_COUNT] + 1.0, self.rewards
        record[_MEAN], square = welford(record[_MEAN], record[_COUNT], given)
        record[_SQUARES] += square
        if reward != 0.0:
            self._learn_size(reward, 1.0 / math.sqrt(record[_COUNT]))

    def _learn_size(self, reward: float, weight: float) -> None:
        self.origin = self.origin if self.sizes else reward
        self.sizes += weight
        self.size_mean, square = welford(self.size_mean, self.sizes / weight, reward)
        self.size_squares += weight * square
        if self._sizes_vary():
            mean, variance, _ = self.size.predict(self.table, self.context, self.arm)
            unit, error, whole = self._unit() or 1.0, reward - self.origin - mean, variance + self.size_noise
            self.size.learn(self.table, self.context, self.arm, error, whole, unit)
            share = self.size_noise / whole
            step = share * share * ((error / unit) ** 2 - whole) / min(self.sizes + 3.0, 300.0)
            self.size_noise = min(max(self.size_noise + step, self._k.FLOOR), 2.0)

    def mean(self, arm: int) -> float:
        return float(self._means[arm])

    def spread(self, arm: int) -> float:
        return float(self._spreads[arm])

    def noise(self) -> float:
        return math.sqrt(self.errors) if self.errors > 1e-200 else 1.0

    def width(self, arm: int) -> float:
        return self.spread(arm) / self.noise()

    def count(self, arm: int) -> float:
        return self.count_of(self._names[arm])

    def count_of(self, name: float) -> float:
        slot = self.table.find(np.uint64(name))
        return 0.0 if slot == ABSENT else float(self.table.records[slot, _COUNT])

    def record(self, arm: int) -> tuple[float, float, float]:
        slot = self.table.find(np.uint64(self._names[arm]))
        record = self.table.records[max(slot, 0)]
        return (0.0, 0.0, 0.0) if slot == ABSENT else (record[_COUNT], record[_MEAN], record[_SQUARES])


def _logistic(mean: float, variance: float, kappa: float) -> float:
    """About the mean of σ(f) for a normal f (MacKay, 1992)."""
    return 1.0 / (1.0 + math.exp(min(-mean / math.sqrt(1.0 + kappa * variance), 700.0)))


def _matched(mean: float, variance: float, sign: float) -> tuple[float, float]:
    mass = slope = curve = 0.0
    deviation = math.sqrt(variance)
    for i in range(48):
        z = (i - 23.5) * 0.25
        p = 1.0 / (1.0 + exp(min(-sign * (mean + deviation * z), 300.0)))
        weight = exp(-0.5 * z * z) * p
        mass, slope, curve = mass + weight, slope + weight * (1.0 - p), curve + weight * (1.0 - p) * (1.0 - 2.0 * p)
    slope /= mass
    whole = max(1.0 / max(slope * slope - curve / mass, 1e-9), 1.05 * variance)
    return sign * slope * whole, whole
