"""Rewards that are any smooth function of the context."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.problem import Problem
from polyarm.core.state import Copies
from polyarm.models.kernel.covariance import Covariance
from polyarm.models.kernel.gaussian_process import SparseGaussianProcess
from polyarm.models.model import Beliefs, Model
from polyarm.models.statistics.forgetting import Sums, check_forgetting
from polyarm.models.statistics.scaler import Scaler

# The kernel is reviewed whenever the data have grown by this share, or by so many rewards.
_GROWTH, _LONGEST_GAP = 0.15, 2000.0
# Forgetting changes the whole posterior, so it is done in this many stages for each window or horizon.
_STAGES = 8.0


class Kernel(Model):
    """A Gaussian process for each arm: contexts that are close have rewards that are close.

    What counts as close, which features matter and how noisy rewards are is learned from all arms' data,
    by their evidence (Rasmussen and Williams, 2006). An arm keeps fewer than `budget` points, and merges the
    closest when it runs out of room, so a step's time and memory go as arms · budget² however long it runs.
    `discount` and `window` take effect in stages, eight to a window or to 1 / (1 − discount) updates.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a"], pa.Greedy(Kernel()))
    >>> bandit.update_many(["a"] * 90, [4, 0, 4] * 30, contexts=[[-2], [0], [2]] * 30)
    >>> [round(abs(bandit.values([x])["a"])) for x in (-2, 0, 2)]
    [4, 0, 4]
    """

    budget: int = 192
    discount: float | None = None
    window: int | None = None

    posterior = True
    contextual = True

    def check(self) -> None:
        self.check_number("budget", least=4, most=2048, whole=True)
        check_forgetting(self)

    def start(self, problem: Problem) -> Beliefs:
        return KernelBeliefs(self, problem)


class Processes(Sums):
    """Every arm's process, and the prior that they share. Forgetting is put off until `catch_up`."""

    axes = {"arms": "arms"}

    def __init__(self, model: Kernel, problem: Problem) -> None:
        super().__init__(model.discount, model.window, problem.features)
        self.arms = Copies(SparseGaussianProcess(model.budget, problem.features), problem.arms)
        self.prior = Covariance(problem.features, shrinks=self.horizon == math.inf)
        self.owed = 1.0

    def accumulate(self, x: Floats, arm: int, reward: float, weight: float) -> None:
        if weight > 0.0:
            self.arms[arm].add(self.prior, x, reward)

    def fade(self, factor: float) -> None:
        self.owed *= factor
        if self.owed == 0.0:
            self._pay()

    @outlined
    def _pay(self) -> None:
        for arm in range(len(self.arms)):
            self.arms[arm].clusters.fade(self.owed)
            self.arms[arm].outdate()
        self.owed = 1.0

    @outlined
    def catch_up(self) -> None:
        """A merged reward cannot be taken out again, so a window is clustered afresh."""
        self._pay()
        self._forgetting.sum_afresh(self)


class KernelBeliefs(Beliefs):
    axes = {"_means": "arms"}

    def __init__(self, model: Kernel, problem: Problem) -> None:
        self.data = Processes(model, problem)
        self.rewards = Scaler(1)
        # Until the next review, processes measure rewards from the centre, in units of the scale.
        self.centre, self.scale = 0.0, 1.0
        self.noise_variance = 1.0
        self.next_review = 1.0
        self._place = np.zeros(problem.features)
        self._means = np.zeros(problem.arms)

    def consider(self, x: Floats, arms: Ints) -> None:
        prior = self.data.prior
        prior.place(x, self._place)
        for arm in arms:
            process = self.data.arms[arm]
            process.solve(prior, self.centre, self.scale)
            self._means[arm] = self.centre + self.scale * process.predict(prior, self._place)

    def update(self, x: Floats, arm: int, reward: float) -> None:
        self.data.prior.features.update(x)
        jumped = self.rewards.update_only(reward)
        self.data.add(x, arm, reward, 1.0)
        if jumped:
            self._refit()
        if self.rewards.count >= self.next_review:
            self._review()

    @outlined
    def _review(self) -> None:
        """One step toward the kernel that makes the data most likely."""
        data, seen = self.data, self.rewards.count
        self.next_review = seen + min(seen * _GROWTH, _LONGEST_GAP, data.horizon / _STAGES)
        if self.rewards.scale[0] > 0.0:
            self._measure_noise()
            for arm in range(self._means.size):
                data.arms[arm].report_slopes(data.prior, self.scale, self.noise_variance)
            data.prior.climb()
        self._refit()

    @outlined
    def _refit(self) -> None:
        self.rewards.settle()
        self.centre = self.rewards.origin[0] + self.rewards.centre[0]
        self.scale = math.sqrt(self.rewards.variance(0)) if self.rewards.variance(0) > 0.0 else 1.0
        self.data.prior.settle()
        self.data.catch_up()
        self._measure_noise()

    @outlined
    def _measure_noise(self) -> None:
        # Two imagined rewards say that half of the variance is noise.
        unexplained, count = 1.0, 2.0
        for arm in range(self._means.size):
            process = self.data.arms[arm]
            process.solve(self.data.prior, self.centre, self.scale)
            unexplained += process.misfit(self.data.prior, self.scale)
            count += process.clusters.total
        self.noise_variance = unexplained / count

    def mean(self, arm: int) -> float:
        return float(self._means[arm])

    def width(self, arm: int) -> float:
        return math.sqrt(self.data.arms[arm].variance(self.data.prior))

    def noise(self) -> float:
        return self.scale * math.sqrt(self.noise_variance)

    def count(self, arm: int) -> float:
        return self.data.arms[arm].clusters.total
