"""Rewards that are linear in the context."""

import math

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined
from polyarm.core.problem import Problem
from polyarm.models.linear.ridge import RegressionBeliefs, RidgeBeliefs
from polyarm.models.model import Beliefs, Model
from polyarm.models.statistics.forgetting import check_forgetting
from polyarm.models.statistics.scaler import Scaler


class Linear(Model):
    """Q_w(x, a) = wₐ · (1, x), with a normal posterior over each arm's weights.

    With `ridge` this is the textbook's ridge regression on the features as given, A = ridge · I + Σ x xᵀ,
    so `UCB(c, Linear(ridge=1))` is LinUCB (Li, Chu, Langford and Schapire, 2010). With none, features and
    rewards are centred and scaled as they come, and the penalty is the one that the data support best.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a"], pa.Greedy(Linear(ridge=1)))
    >>> bandit.update("a", 6, context=[2])
    >>> round(bandit.values([2])["a"], 9)
    5.0
    """

    ridge: float | None = None
    discount: float | None = None
    window: int | None = None

    posterior = True
    contextual = True
    linear = True

    def check(self) -> None:
        self.check_number("ridge", above=0, optional=True)
        check_forgetting(self)

    def start(self, problem: Problem) -> Beliefs:
        if self.ridge is None:
            return LinearBeliefs(problem, self.discount, self.window)
        return RidgeBeliefs(problem, float(self.ridge), self.discount, self.window)


class LinearBeliefs(RegressionBeliefs):
    """A new scale changes only the prior. The data's sums stay as they are, so nothing learned is spoiled."""

    def __init__(self, problem: Problem, discount: float | None, window: int | None) -> None:
        super().__init__(problem, math.inf, discount, window)
        self.fit.penalties[0], self.fit.anchor[0], self.fit.anchor_penalty = 0.0, 1.0, 1.0
        # Under forgetting a feature that falls silent keeps its scale, and so its prior.
        self.features = Scaler(problem.features, shrinks=self.fit.horizon == math.inf)
        self.offset = 0.0
        self.noise_variance = 1.0
        # The penalty on a standardised weight, as a multiple of the number of features.
        self.strength = 1.0
        self.next_review = 1.0

    def read(self, x: Floats) -> None:
        row, origin = self._row[1:], self.features.origin
        for j in range(x.size):
            row[j] = x[j] - origin[j]

    def update(self, x: Floats, arm: int, reward: float) -> None:
        self._predictions.clear()
        outgrown, due = self.features.update(x), self.measure(reward)
        self.offset = self.rewards.origin[0]
        self.read(x)
        self.fit.add(self._row, arm, self.target(x, reward), 1.0)
        self.keep_up(outgrown, due)

    def target(self, x: Floats, reward: float) -> float:
        return reward - self.offset

    def measure(self, reward: float) -> bool:
        """True when the prior is due for review: less and less often, unless the rewards' scale jumps."""
        return self.rewards.update_only(reward) or self.rewards.count >= self.next_review

    def keep_up(self, outgrown: bool, due: bool) -> None:
        self.update_prior(outgrown, due)

    def update_prior(self, outgrown: bool, due: bool) -> None:
        if due:
            self.review()
        elif outgrown:
            self.features.settle()
            self.scale_prior()

    @outlined
    def review(self) -> None:
        first_difference = self.rewards.scale[0] == 0.0
        self.settle()
        variance = self.rewards.variance(0) if self.rewards.variance(0) > 0.0 else 1.0
        self.noise_variance = variance if first_difference else self.noise_variance
        self.set_prior(self.rewards.centre[0], variance)
        if self.rewards.scale[0] > 0.0:
            self.noise_variance = self.fit.noise_variance(variance)
            self.weigh_evidence()
            self.set_prior(self.rewards.centre[0], variance)

    def settle(self) -> None:
        self.features.settle()
        self.rewards.settle()
        self.next_review = self.rewards.count + min(self.rewards.count, 2.0 * self.fit.horizon)

    def set_prior(self, mean: float, variance: float) -> None:
        """At the average context, an arm's value has this mean and variance."""
        self.fit.anchor_value, self.fit.anchor_penalty = mean, min(self.noise_variance / variance, 1.0)
        self.scale_prior()

    @outlined
    def scale_prior(self) -> None:
        fit, penalty = self.fit, self.strength * self.features.varied()
        for j in range(self.features.scale.size):
            scale = self.features.scale[j]
            fit.anchor[1 + j] = self.features.centre[j]
            fit.penalties[1 + j] = penalty * scale * scale if scale > 0.0 else math.inf
        fit.outdate()

    @outlined
    def weigh_evidence(self) -> None:
        """One step toward the penalty that makes the data most likely (MacKay, 1992).

        It is the number of weights that the data pin down over the sum of their squares. Two imagined
        weights keep it sensible while there are few.
        """
        fit = self.fit
        pinned, squares = 2.0, 2.0 / self.imagined_strength()
        for arm in range(fit.squares.size):
            for j in range(1, fit.penalties.size):
                if fit.count(arm) > 0.0 and fit.penalties[j] < math.inf:
                    pinned += max(1.0 - fit.penalties[j] * fit.weight_variance(arm, j), 0.0)
                    squares += fit.penalties[j] * fit.weights[arm, j] ** 2 / self.strength / self.noise_variance
        self.strength = pinned / squares

    def imagined_strength(self) -> float:
        return 1.0

    def mean(self, arm: int) -> float:
        return self.offset + self.prediction(arm)

    def noise(self) -> float:
        return math.sqrt(self.noise_variance)
