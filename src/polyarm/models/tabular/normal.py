"""The normal posterior, for any real reward."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.intrinsics import greater
from polyarm.core.numerics.random import Random
from polyarm.core.problem import Problem
from polyarm.core.spec import EachArm
from polyarm.models.model import Beliefs, Model
from polyarm.models.statistics.forgetting import check_forgetting
from polyarm.models.statistics.reward_scale import RewardScale
from polyarm.models.tabular.arm_totals import ArmTotals


class Normal(Model):
    """A prior N(mean, sd²) on each arm's value, and rewards that scatter about it with sd `noise`.

    After n rewards the posterior has precision 1/sd² + n/noise², and its mean is the precision-weighted
    average of the prior's and the rewards'. A small `sd` makes a strong prior. Left out, `mean` and `sd`
    come from how the arms have differed so far, and `noise` is each arm's own.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], pa.Greedy(Normal(mean=0, sd=1, noise=1)))
    >>> bandit.update("a", 3)
    >>> bandit.values()
    {'a': 1.5, 'b': 0.0}
    """

    mean: EachArm | None = None
    sd: EachArm | None = None
    noise: EachArm | None = None
    discount: float | None = None
    window: int | None = None

    posterior = True

    def check(self) -> None:
        self.check_number("mean", optional=True, each=True)
        self.check_number("sd", least=1e-50, optional=True, each=True)
        self.check_number("noise", least=1e-50, optional=True, each=True)
        check_forgetting(self)

    def start(self, problem: Problem) -> Beliefs:
        return NormalBeliefs(self, problem)


class NormalBeliefs(Beliefs):
    axes = {"prior_means": "arms", "unplaced": "arms", "prior_variances": "arms", "noise_variances": "arms"}

    def __init__(self, model: Normal, problem: Problem) -> None:
        # A variance that is to come from the data stands as 0, and such a mean is `unplaced`.
        self.prior_means = problem.each(model.mean, default=0.0)
        self.unplaced = np.isnan(problem.each(model.mean, default=math.nan)) * 1.0
        self.prior_variances = problem.each(model.sd, default=0.0) ** 2
        self.noise_variances = problem.each(model.noise, default=0.0) ** 2
        self.data = ArmTotals(problem.arms, model.discount, model.window)
        self.scale = RewardScale(problem.arms)
        self.doubt = 1.0

    def update(self, x: Floats, arm: int, reward: float) -> None:
        self.data.add(x, arm, reward, 1.0)
        scale = self.scale
        scale.update(arm, reward)
        self.doubt = scale.variance
        # Once a few arms are known, an arm is expected to lie about as near their centre as they do. That
        # prior is twice as wide as they suggest, and never worth more than half of an even share of the data.
        if scale.tried > 2.0 and scale.within > 0.0 and self.data.horizon == math.inf:
            least = 2.0 * scale.within_variance * self.prior_means.size / scale.count
            self.doubt = max(2.0 * scale.between / (scale.tried - 1.0), least)

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        self.data.correct(arm, shift, efficiency)

    def bell(self, arm: int) -> tuple[float, float]:
        """The conjugate update: the posterior's mean and standard deviation, after n rewards with this total."""
        prior_mean, prior_variance, noise_variance = self.prior(arm)
        n, total = self.data.count(arm), self.data.total(arm)
        gain = prior_variance / (noise_variance + n * prior_variance)
        mean = prior_mean + gain * (total - n * prior_mean)
        variance = gain * noise_variance  # 1 / (1 / prior_variance + n / noise_variance)
        return mean, math.sqrt(variance)

    def prior(self, arm: int) -> tuple[float, float, float]:
        """The prior's mean and variance, and the noise's variance: as given, or else from the rewards so far."""
        mean, variance, noise = self.prior_means[arm], self.prior_variances[arm], self.noise_variances[arm]
        centre, known = self.scale.centre, self.scale.known
        if self.unplaced[arm] > 0.0:
            mean = centre
        usual_variance, usual_noise = self.doubt + (mean - centre) ** 2, self.scale.arm_variance(arm)
        if known == 0.0:  # While the rewards have shown no scale, one that the user gave stands in for it.
            usual_variance = usual_noise = greater(variance, noise) or 1.0
        return mean, variance or usual_variance, noise or usual_noise

    def draws(self, arms: Ints, out: Floats, rng: Random) -> None:
        if arms.size < self.prior_means.size:
            self.draw_each(arms, out, rng)
            return
        rng.normals(out[: arms.size])
        for arm in range(arms.size):
            centre, deviation = self.bell(arm)
            out[arm] = centre + deviation * out[arm]

    def count(self, arm: int) -> float:
        return self.data.count(arm)

    def mean(self, arm: int) -> float:
        return self.bell(arm)[0]

    def spread(self, arm: int) -> float:
        return self.bell(arm)[1]
