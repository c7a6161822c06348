"""A model for features with any number of values, and for arms that come and go."""

import functools
import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.problem import Problem, Room
from polyarm.features.hashed.requests import ARM, ARMS, CONTEXT, ENTRY, KEY, LENGTH
from polyarm.models.model import Beliefs, Model
from polyarm.models.sparse.plain import PlainBeliefs
from polyarm.models.sparse.regression import PairRegression
from polyarm.models.sparse.sizes import Sizes
from polyarm.models.sparse.surprise import Surprise, log_odds, logistic
from polyarm.models.sparse.table import ABSENT, TIME, WeightTable
from polyarm.models.sparse.tokens import Tokens
from polyarm.models.statistics.moments import welford
from polyarm.models.statistics.reward_fence import RewardFence

# If none of this many rewards was 0, the chance of a reward is not learned further until one is.
_FIRST_REWARDS = 100.0
# An arm's plain record of rewards has a slot in the table too.
_COUNT, _MEAN, _SQUARES = range(3)


class Sparse(Model):
    """Q(x, a) = the chance that the reward is not 0 × its size if it is not, each from hashed values and their pairs.

    There is a weight, with a mean and a variance, for each value of the context, each of the arm (its name too), and
    each pair of the two. How much each pair of *features* matters is learned, and so is how fast its weights drift,
    unless a `discount` fades all the past at each reward. A number counts as a line and as a curve.

    Weights take 44 bytes for each of at most `slots`. When seven tenths are used, the stalest make room.

    >>> import polyarm as pa
    >>> shop = pa.Bandit(policy=pa.Greedy(Sparse()))
    >>> for day in range(40):
    ...     shop.update(f"boot {day}", 1, {"weather": "snow"}, features={"tags": ["warm"]})
    ...     shop.update(f"sandal {day}", 0, {"weather": "snow"}, features={"tags": ["open"]})
    >>> shop.choose({"weather": "snow"}, arms={"hat": {"tags": ["warm"]}, "clog": {"tags": ["open"]}})
    'hat'
    """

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
        self.chance, self.size = (
            PairRegression(salt, room.context_terms, room.arm_terms, model.discount)
            for salt in (0x3C6EF372FE94F82B, 0x510E527FADE682D1)
        )
        self.fence, self.sizes = RewardFence(), Sizes()
        self.rewards = self.zeros = self.square_error = 0.0
        self._surprise, self._most_slots = Surprise(), model.slots
        # The last request that was considered, and what was found for each of its arms.
        self._request = np.zeros(room.length)
        self._means, self._spreads, self._promises, self._names = (np.zeros(arms) for _ in range(4))

    @outlined
    def consider(self, x: Floats, arms: Ints) -> None:
        changed, request = 0, self._request
        for i in range(int(x[LENGTH])):
            changed += request[i] != x[i]
            request[i] = x[i]
        if changed:
            at = self._read_context(x, False)
            for arm in range(int(x[ARMS])):
                self._names[arm] = x[at + KEY]
                at = self.arm.read(x, at, False)
                self._means[arm], self._spreads[arm], self._promises[arm] = self._predict()

    def _read_context(self, x: Floats, learn: bool) -> int:
        self.chance.new_context()
        self.size.new_context()
        return self.context.read(x, ENTRY, learn)

    @outlined
    def _predict(self) -> tuple[float, float, float]:
        """The mean, the spread and the promise."""
        sizes, odds, size = self.sizes, (0.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 0.0)
        uncertain, unit = self.zeros > 0.0 or not sizes.vary(), sizes.unit(self.zeros > 0.0)
        if uncertain:
            odds = self.chance.predict(self.table, self.context, self.arm)
        if sizes.vary():
            size = self.size.predict(self.table, self.context, self.arm)
        chance = logistic(log_odds(odds[0], odds[1])) if uncertain else 1.0
        amount = size[0] + (sizes.first if sizes.weight else 1.0)
        spread = _spread(odds[0], odds[1], odds[2], chance, amount, unit * unit * size[2])
        return chance * amount, spread, _spread(odds[0], odds[1], odds[3], chance, amount, unit * unit * size[3])

    @outlined
    def update(self, x: Floats, arm: int, reward: float) -> None:
        at = self._read_context(x, True)
        for _ in range(arm):
            at = self.arm.read(x, at, False)
        self.arm.read(x, at, True)
        self._request[LENGTH] = 0.0
        count, reward = self._record(x[at + KEY], reward), self._held(reward)
        self.square_error += ((reward - self._predict()[0]) ** 2 - self.square_error) / min(self.rewards + 1.0, 1000.0)
        self.chance.time = self.size.time = self.rewards = self.rewards + 1.0
        self.zeros += reward == 0.0
        if self.zeros > 0.0 or self.rewards < _FIRST_REWARDS:
            mean, variance, _, _ = self.chance.predict(self.table, self.context, self.arm)
            self._surprise.of_chance(reward != 0.0, mean, variance)
            self.chance.learn(self.table, self.context, self.arm, self._surprise)
        if reward != 0.0:
            self.sizes.add(reward, 1.0 / math.sqrt(count))  # So that one much-played arm does not set the scale.
            if self.sizes.vary():
                self._learn_size(reward)

    def _held(self, reward: float) -> float:
        """A wild reward among the first shows only later, and then what was learned of sizes is dropped."""
        reward = self.fence.hold(reward)
        wild, held = self.fence.look_back() if self.fence.due() else (0.0, 0.0)
        if wild != held:
            self.sizes.clear()
            self.size.start_afresh()
        return held if reward == wild else reward

    def _learn_size(self, reward: float) -> None:
        mean, variance, _, _ = self.size.predict(self.table, self.context, self.arm)
        error, whole, unit = (
            reward - self.sizes.first - mean,
            variance + self.sizes.noise,
            self.sizes.unit(self.zeros > 0.0),
        )
        self._surprise.of_size(error, whole, max(unit, 1e-100))
        self.size.learn(self.table, self.context, self.arm, self._surprise)
        self.sizes.correct_noise(error / max(unit, 1e-100), whole)

    def _record(self, name: float, reward: float) -> float:
        """Returns the arm's count."""
        record = self.table.records[self.table.claim(np.uint64(name))]
        record[_COUNT], record[TIME] = record[_COUNT] + 1.0, self.rewards + 1.0
        record[_MEAN], square = welford(record[_MEAN], record[_COUNT], reward)
        record[_SQUARES] += square
        return float(record[_COUNT])

    def record(self, arm: int) -> tuple[float, float, float]:
        return self.record_of(self._names[arm])

    def record_of(self, name: float) -> tuple[float, float, float]:
        slot = self.table.find(np.uint64(name))
        record = self.table.records[max(slot, 0)]
        return (0.0, 0.0, 0.0) if slot == ABSENT else (record[_COUNT], record[_MEAN], record[_SQUARES])

    def crowded(self) -> bool:
        return self.table.crowded(self._most_slots)

    def identity(self, arm: int) -> int:
        return int(self._names[arm])

    def mean(self, arm: int) -> float:
        return float(self._means[arm])

    def spread(self, arm: int) -> float:
        return float(self._spreads[arm])

    def promise(self, arm: int) -> float:
        return float(self._promises[arm])

    def noise(self) -> float:
        return math.sqrt(self.square_error) if self.square_error > 1e-200 else 1.0

    def width(self, arm: int) -> float:
        return self.spread(arm) / self.noise()

    def count(self, arm: int) -> float:
        return self.record(arm)[0]


def _spread(mean: float, variance: float, doubt: float, chance: float, amount: float, amount_doubt: float) -> float:
    """Of chance × amount. The chance's is taken on the side of a higher reward, which is what exploring is for."""
    hoped = logistic(log_odds(mean + math.copysign(math.sqrt(doubt), amount), variance)) if doubt > 0.0 else chance
    return math.sqrt(((hoped - chance) * amount) ** 2 + chance * chance * amount_doubt)
