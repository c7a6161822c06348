"""Linear arms that learn once what they share."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.vectors import add_scaled, dot, fill
from polyarm.core.problem import Problem
from polyarm.models.linear.inverse_cholesky import InverseCholesky
from polyarm.models.linear.linear import LinearBeliefs
from polyarm.models.model import Beliefs, Model


class Hierarchical(Model):
    """Q(x, a) = (w + uₐ) · (1, x): weights w that all arms share, and each arm's own uₐ (Lindley and Smith, 1972).

    How large each kind is comes from the data. Where the context moves all arms alike, as it does when keen
    visitors buy whatever they are shown, each uₐ is held near 0, and small differences between arms show sooner.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b", "new"], pa.Greedy(Hierarchical()))
    >>> bandit.update_many(["a", "b"] * 66, [10, 20, 30] * 44, contexts=[[1], [2], [3]] * 44)
    >>> round(bandit.values([3])["new"])
    30
    """

    posterior = True
    contextual = True
    linear = True

    def start(self, problem: Problem) -> Beliefs:
        return HierarchicalBeliefs(problem)


class HierarchicalBeliefs(LinearBeliefs):
    """Each arm's regression is on rewards less the shared part. An error in that part is the same for all arms."""

    axes = {"shared": "features"}

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, None, None)
        size = 1 + problem.features
        self.shared, self.shared_strength = np.zeros(size), 1.0
        self._level = 0.0
        self._curvature, self._root = np.zeros((2, size, size))
        self._penalties, self._slope, self._step = np.zeros((3, size))
        self._cholesky = InverseCholesky(size)

    def _shared_part(self, x: Floats) -> float:
        result = self.shared[0]
        for j in range(x.size):
            result += self.shared[1 + j] * (x[j] - self.features.origin[j])
        return float(result)

    def consider(self, x: Floats, arms: Ints) -> None:
        self.prepare(x, arms)
        self._level = self._shared_part(x)

    def mean(self, arm: int) -> float:
        return self.offset + self._level + self.prediction(arm)

    def target(self, x: Floats, reward: float) -> float:
        return reward - self.offset - self._shared_part(x)

    def imagined_strength(self) -> float:
        """Halfway to the data's, so that arms can turn out to hardly differ."""
        return math.sqrt(self.strength)

    @outlined
    def keep_up(self, outgrown: bool, due: bool) -> None:
        self.update_prior(outgrown, due)
        for _ in range(2 if due and self.rewards.scale[0] > 0.0 else 0):
            self._find_step()
            self._take_step()
            self.noise_variance = self.fit.noise_variance(self.rewards.variance(0))
            self.weigh_evidence()
            self.scale_prior()

    @outlined
    def _find_step(self) -> None:
        """To the most likely shared weights, with the arms' own integrated out. That is one Newton step.

        With Λ the penalties and A an arm's precision, the slope is Σ Λu and the curvature Σ (Λ − ΛA⁻¹Λ).
        """
        fit, curvature, slope, penalties = self.fit, self._curvature, self._slope, self._penalties
        size, pinned, squares = slope.size, 2.0, 2.0 / math.sqrt(self.shared_strength)
        for j in range(size):
            fill(curvature[j], size, 0.0)
            # The intercept is each arm's own, and a feature that has never varied has no weight.
            self._step[j] = fit.penalties[j] if j > 0 and fit.penalties[j] < math.inf else 0.0
            penalties[j] = self._step[j] * self.shared_strength / self.strength if self._step[j] > 0.0 else math.inf
            slope[j] = -penalties[j] * self.shared[j] if self._step[j] > 0.0 else 0.0
        for arm in range(fit.counts.size):
            if fit.count(arm) > 0.0:
                fit.ready(arm)
                for i in range(size):
                    row = fit.roots[arm, i]
                    for j in range(i + 1):
                        add_scaled(curvature[j], -row[j], row, j + 1)
                    curvature[i, i] += 1.0 / self._step[i] if self._step[i] > 0.0 else 0.0
                    slope[i] += self._step[i] * fit.weights[arm, i]
        for i in range(size):
            for j in range(i + 1):
                curvature[i, j] = curvature[j, i] = curvature[i, j] * self._step[i] * self._step[j]
        self._cholesky.make(self._root, curvature, penalties, slope, 0.0)
        fill(self._step, size, 0.0)
        for i in range(size):
            add_scaled(self._step, dot(self._root[i], slope, i + 1), self._root[i], i + 1)
        for j in range(size):  # The evidence's step, as for the arms' own weights.
            if penalties[j] < math.inf:
                pinned += max(1.0 - penalties[j] * dot(self._root[:, j], self._root[:, j], size), 0.0)
                weight = self.shared[j] + self._step[j]
                squares += penalties[j] * weight * weight / self.shared_strength / self.noise_variance
        self.shared_strength = pinned / squares

    @outlined
    def _take_step(self) -> None:
        """The shared part stays 0 at the average context."""
        step, size = self._step, self._step.size
        step[0] = -dot(self.shared, self.fit.anchor, size) - dot(step, self.fit.anchor, size)
        add_scaled(self.shared, 1.0, step, size)
        self.fit.subtract(step)
