"""Rewards from 0 to 1 whose log odds are linear in the context."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.intrinsics import greater
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.maths import exp, log
from polyarm.core.problem import Problem
from polyarm.models.linear.linear import LinearBeliefs
from polyarm.models.model import Beliefs, Model
from polyarm.models.statistics.forgetting import check_forgetting

_POINTS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(24)
# The prior variance of an arm's log odds at the average context.
_LEVEL_VARIANCE = 2.0


class Logistic(Model):
    """Q_w(x, a) = σ(wₐ · (1, x)), with an approximately normal posterior over each arm's weights.

    Each reward is replaced by the normal observation that moves the posterior's mean and variance just as the
    reward would (assumed density filtering: Opper, 1998). Features are scaled as in `Linear`.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a"], pa.Greedy(Logistic()))
    >>> bandit.update_many(["a"] * 800, [1, 1, 1, 0, 0, 0, 0, 0] * 100, contexts=[[5], [9]] * 400)
    >>> [round(bandit.values([x])["a"], 2) for x in (5, 9)]
    [0.5, 0.25]
    """

    discount: float | None = None
    window: int | None = None

    posterior = True
    contextual = True
    linear = True
    reward_range = (0.0, 1.0)

    def check(self) -> None:
        check_forgetting(self)

    def start(self, problem: Problem) -> Beliefs:
        return LogisticBeliefs(self, problem)


class LogisticBeliefs(LinearBeliefs):
    axes = {"counts": "arms"}

    def __init__(self, model: Logistic, problem: Problem) -> None:
        super().__init__(problem, model.discount, model.window)
        self.fit.anchor_penalty = 1.0 / _LEVEL_VARIANCE
        self.counts = np.zeros(problem.arms)

    def update(self, x: Floats, arm: int, reward: float) -> None:
        self._predictions.clear()
        self.keep_up(self.features.update(x), self.measure(reward))
        self.read(x)
        self.fit.ready(arm)
        centre, deviation = self.bell(arm)
        shift, shrink = _tilt(centre, deviation, reward)
        self.fit.add(self._row, arm, centre + deviation * shift / (1.0 - shrink), (1.0 / shrink - 1.0) / deviation**2)
        self.counts[arm] += 1.0

    @outlined
    def review(self) -> None:
        self.settle()
        for arm in range(self.counts.size):
            self.fit.ready(arm)
        self.weigh_evidence()
        rate = self._rate()
        self.set_prior(math.log(rate / (1.0 - rate)), _LEVEL_VARIANCE)

    def _rate(self) -> float:
        rewards = self.rewards
        return float((rewards.count * (rewards.origin[0] + rewards.means[0]) + 0.5) / (rewards.count + 1.0))

    def bell(self, arm: int) -> tuple[float, float]:
        return self.prediction(arm), math.sqrt(self.variance(arm))

    def mean(self, arm: int) -> float:
        """The posterior mean of σ, by MacKay's (1992) approximation."""
        centre, deviation = self.bell(arm)
        return _sigmoid(centre / math.sqrt(1.0 + math.pi / 8.0 * deviation * deviation))

    def spread(self, arm: int) -> float:
        centre, deviation = self.bell(arm)
        return 0.5 * (_sigmoid(centre + deviation) - _sigmoid(centre - deviation))

    def width(self, arm: int) -> float:
        return self.spread(arm) / self.noise()

    def noise(self) -> float:
        return math.sqrt(self._rate() * (1.0 - self._rate()))

    def count(self, arm: int) -> float:
        return float(self.counts[arm])


def _sigmoid(value: float) -> float:
    return 1.0 / (1.0 + exp(-max(value, -700.0)))


@outlined
def _tilt(centre: float, deviation: float, reward: float) -> tuple[float, float]:
    """The mean and variance of a standard normal u, given the reward at log odds centre + deviation · u."""
    top = -math.inf
    for point in _POINTS:
        top = max(top, _log_likelihood(centre + deviation * point, reward))
    mass = first = second = 0.0
    for i in range(_POINTS.size):
        weight = _WEIGHTS[i] * exp(_log_likelihood(centre + deviation * _POINTS[i], reward) - top)
        mass, first, second = mass + weight, first + weight * _POINTS[i], second + weight * _POINTS[i] ** 2
    shift = first / mass
    return shift, min(max(second / mass - shift * shift, 0.05), 1.0 - 1e-10)


def _log_likelihood(log_odds: float, reward: float) -> float:
    return reward * log_odds - greater(log_odds, 0.0) - log(1.0 + exp(-abs(log_odds)))
