"""The Beta posterior, for rewards from 0 to 1."""

import math

from polyarm.core.arrays import Floats, Ints
from polyarm.core.numerics.maths import exp, log
from polyarm.core.numerics.random import Random
from polyarm.core.problem import Problem
from polyarm.core.spec import EachArm, numbers_in
from polyarm.models.model import REACH, Beliefs, Model
from polyarm.models.statistics.forgetting import check_forgetting
from polyarm.models.tabular.arm_totals import ArmTotals
from polyarm.models.tabular.beta_sampler import BetaSampler


class Beta(Model):
    """Beta(alpha + successes, beta + failures). A reward r counts as r successes and 1 - r failures.

    Large `alpha` and `beta` make a strong prior. `discount` or `window` make the data fade, not the prior.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], pa.Greedy(Beta(alpha=1, beta=3)))
    >>> bandit.update("a", 1)
    >>> bandit.values()
    {'a': 0.4, 'b': 0.25}
    """

    alpha: EachArm = 1
    beta: EachArm = 1
    discount: float | None = None
    window: int | None = None

    posterior = True
    reward_range = (0.0, 1.0)

    def check(self) -> None:
        self.check_number("alpha", least=1e-6, most=1e10, each=True)
        self.check_number("beta", least=1e-6, most=1e10, each=True)
        check_forgetting(self)

    def start(self, problem: Problem) -> Beliefs:
        return BetaBeliefs(self, problem)

    def interval(self, mean: Floats, spread: Floats) -> tuple[Floats, Floats]:
        from scipy.special import betaincinv

        strength = mean * (1 - mean) / spread**2 - 1
        alpha, beta = mean * strength, (1 - mean) * strength
        return betaincinv(alpha, beta, 0.025), betaincinv(alpha, beta, 0.975)


class BetaBeliefs(Beliefs):
    axes = {"alphas": "arms", "betas": "arms"}

    def __init__(self, model: Beta, problem: Problem) -> None:
        self.alphas, self.betas = problem.each(model.alpha, default=1.0), problem.each(model.beta, default=1.0)
        self.data = ArmTotals(problem.arms, model.discount, model.window)
        self.separate = self.data.horizon == math.inf
        # A shape below 1 piles draws so close to 0 or 1 that only their log odds tell them apart.
        self._spiked = min(*numbers_in(model.alpha), *numbers_in(model.beta)) < 1.0
        # The sampler follows the first update after each draw. After more, it is shaped anew when next needed.
        self._sampler, self._shaped, self._drawn = BetaSampler(problem.arms), False, False

    def update(self, x: Floats, arm: int, reward: float) -> None:
        self.data.add(x, arm, reward, 1.0)
        self._shaped, self._drawn = self._drawn and self.separate, False
        if self._shaped:
            self._reshape(arm, self.alphas.size)

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        self.data.correct(arm, shift, efficiency)
        if self._shaped:
            self._reshape(arm, self.alphas.size)

    def shapes(self, arm: int) -> tuple[float, float]:
        successes = self.data.total(arm)
        failures = self.data.count(arm) - successes
        return self.alphas[arm] + max(successes, 0.0), self.betas[arm] + max(failures, 0.0)

    def count(self, arm: int) -> float:
        return self.data.count(arm)

    def mean(self, arm: int) -> float:
        alpha, beta = self.shapes(arm)
        return alpha / (alpha + beta)

    def spread(self, arm: int) -> float:
        alpha, beta = self.shapes(arm)
        return math.sqrt(alpha * beta / (alpha + beta + 1.0)) / (alpha + beta)

    def draw(self, arm: int, rng: Random) -> float:
        alpha, beta = self.shapes(arm)
        return rng.log_odds(alpha, beta) if self._spiked else rng.gamma(alpha) / rng.gamma(beta)

    def draws(self, arms: Ints, out: Floats, rng: Random) -> None:
        if self._spiked or arms.size < self.alphas.size:
            self.draw_each(arms, out, rng)
            return
        for arm in range(0 if self._shaped else arms.size):
            self._reshape(arm, arms.size)
        self._shaped = self._drawn = True
        self._sampler.draw(out[: arms.size], rng)

    def _reshape(self, arm: int, size: int) -> None:
        alpha, beta = self.shapes(arm)
        self._sampler.shape(arm, size, alpha, beta)

    def arms_changed(self) -> None:
        self._shaped = self._drawn = False

    # On the scale of log odds the density is smooth and has one peak, whatever the shapes.

    def outline(self, arm: int) -> tuple[float, float, float, float, float]:
        alpha, beta = self.shapes(arm)
        peak, reach, tail = (
            math.log(alpha / beta),
            REACH * math.sqrt(1.0 / alpha + 1.0 / beta),
            REACH**2 / 2.0,
        )
        constant = math.lgamma(alpha + beta) - math.lgamma(alpha) - math.lgamma(beta)
        return peak - reach - tail / alpha, peak + reach + tail / beta, alpha, beta, constant

    def density(self, value: float, first: float, second: float, third: float) -> float:
        shared = log(1.0 + exp(-abs(value)))
        return exp(third - first * (shared + max(-value, 0.0)) - second * (shared + max(value, 0.0)))
