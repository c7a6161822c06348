"""A model that compares arms at the same time."""

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.intrinsics import greater
from polyarm.core.jit.options import outlined
from polyarm.core.problem import Problem
from polyarm.models.model import Beliefs, Model
from polyarm.models.statistics.level import LocalLevel
from polyarm.models.statistics.moments import ArmMoments
from polyarm.models.statistics.reward_scale import RewardScale
from polyarm.models.tabular.pooled import Pooled


class Levelled(Model):
    """Q(a) = a level that all arms share + the model's estimate, which it learns from rewards less that level.

    How fast the level wanders comes from the data, and may be 0. A move that all arms share, such as a weekend's,
    then changes nothing that was learned about them.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], pa.Greedy(Levelled()))
    >>> bandit.in_order = True
    >>> bandit.update_many(["a", "b"] * 200, [10, 11, 12, 13] * 100)
    >>> bandit.update_many(["a"] * 400, [20, 22] * 200)  # A sale starts, and only a is played.
    >>> round(bandit.values()["a"]), round(bandit.values()["b"])
    (21, 22)
    """

    model: Model = Pooled()

    posterior = True

    def check(self) -> None:
        inner = self.model
        if not (isinstance(inner, Model) and inner.posterior and inner.reward_range == Model.reward_range):
            raise self.refuse("model", "a model with a posterior for any real reward, such as Pooled() or Linear()")

    @property
    def contextual(self) -> bool:  # type: ignore[override]
        return self.model.contextual

    @property
    def linear(self) -> bool:  # type: ignore[override]
        return self.model.linear

    def start(self, problem: Problem) -> Beliefs:
        return LevelledBeliefs(self.model.start(problem), problem.arms)


class LevelledBeliefs(Beliefs):
    """The level moves a block of rewards at a time. A block ends with a batch, so the order within one is free."""

    axes = {"expected": "arms", "corrections": "arms", "scale": "pooled"}
    wraps = "inner"

    def __init__(self, inner: Beliefs, arms: int) -> None:
        self.inner, self.filter = inner, LocalLevel(arms)
        # The open block's errors of prediction, and how many there are.
        self.errors, self.size = ArmMoments(arms), 0.0
        self.expected, self.corrections = np.zeros(arms), np.zeros(arms)
        # The scatter of errors within blocks, which the level's moves do not add to.
        self.scale, self.squares, self.degrees = RewardScale(1), 0.0, 0.0
        # The filter as it will be once a long block has ended, and that block's size, or 0.
        self._preview, self._previewed = LocalLevel(arms), 0.0
        self._only = np.zeros(1, np.int64)

    def update(self, x: Floats, arm: int, reward: float) -> None:
        reward -= self.filter.level
        if x.size or self.errors.counts[arm] == 0.0:
            self._only[0] = arm
            self.inner.consider(x, self._only)
            self.expected[arm] = self.inner.mean(arm)
        if self.filter.counts[arm] > 0.0:
            self.squares += self.errors.add(arm, reward - self.expected[arm])
            self.degrees += self.errors.counts[arm] > 1.0
        else:
            self.errors.counts[arm] += 1.0
        self.size += 1.0
        self.scale.update(0, reward)
        self.inner.update(x, arm, reward)

    def _blocks(self) -> float:
        """A block is long enough for its mean to be about normal, and to pay for a pass over the arms."""
        return self.scale.known * self.size / (4.0 * self.scale.kurtosis + self.expected.size)

    def _noise(self) -> float:
        imagined = self.scale.kurtosis
        return (self.squares + imagined * self.scale.variance) / (self.degrees + imagined)

    def close_batch(self) -> None:
        if self._blocks() >= 1.0:
            self._close_block()

    @outlined
    def _close_block(self) -> None:
        errors = self.errors
        self.filter.follow(self.filter, errors, self.size, self._noise())
        for arm in range(self.expected.size):
            errors.counts[arm] = errors.means[arm] = errors.squares[arm] = 0.0
        self.size = self._previewed = 0.0

    def foresee(self, contexts: Floats) -> None:
        self.inner.foresee(contexts)

    @outlined
    def consider(self, x: Floats, arms: Ints) -> None:
        self.inner.consider(x, arms)
        if self._blocks() < 2.0:
            self._previewed = 0.0
        elif self._previewed != self.size:
            self._preview.follow(self.filter, self.errors, self.size, self._noise())
            self._previewed = self.size

    def arms_changed(self) -> None:
        self._previewed = 0.0

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        """Once the level moves, propensities show the bias that it has already taken out. Older bias remains."""
        count, still = self.filter.counts[arm] + self.errors.counts[arm], self.filter.moving() < 0.5
        if still:
            self.corrections[arm] = shift * count
        self.inner.correct(arm, self.corrections[arm] / greater(count, 1.0), efficiency if still else 1.0)

    def mean(self, arm: int) -> float:
        count = greater(self.filter.counts[arm] + self.errors.counts[arm], 1.0)
        settled = self.filter.level - self.filter.debts[arm] / count
        previewed = self._preview.level - self._preview.debts[arm] / count
        return float(self.inner.mean(arm) + (previewed if self._previewed > 0.0 else settled))

    def spread(self, arm: int) -> float:
        return self.inner.spread(arm)

    def width(self, arm: int) -> float:
        return self.inner.width(arm)

    def noise(self) -> float:
        return self.inner.noise()

    def count(self, arm: int) -> float:
        return self.inner.count(arm)
