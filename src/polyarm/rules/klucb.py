"""Upper confidence bounds from the Bernoulli divergence."""

import math

from polyarm.core.errors import InputError
from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.models.tabular.average import Average
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule
from polyarm.rules.base.scorer import Scorer


class KLUCB(Rule):
    """The highest q with N(a) · kl(Q(a), q) ≤ ln t + c ln ln t (Garivier and Cappé, 2011).

    Rewards lie from 0 to 1. The paper proves its bound for c = 3, and advises c = 0.

    >>> round(upper_bound(0.0, math.log(4)), 9)  # kl(0, q) = -ln(1 - q)
    0.75
    """

    c: float = 0
    model: Model = Average()

    def check(self) -> None:
        self.check_number("c", least=0)
        if self.model.contextual:
            raise InputError(f"KLUCB counts each arm's rewards, so it cannot use {self.model!r}. Use UCB.")

    @property
    def reward_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    def start(self, problem: Problem) -> Learner:
        return KLUCBLearner(self, problem)


class KLUCBLearner(Scorer):
    def __init__(self, rule: KLUCB, problem: Problem) -> None:
        super().__init__(rule.model, problem)
        self.c = float(rule.c)
        self._level = 0.0

    def prepare(self) -> None:
        log_t = math.log(self.steps + 1.0)
        self._level = log_t + self.c * math.log(max(log_t, 1.0))

    def score(self, arm: int) -> float:
        count = self.model.count(arm)
        return upper_bound(self.model.mean(arm), self._level / count) if count > 0.0 else math.inf


def upper_bound(mean: float, divergence: float) -> float:
    """The q above `mean` with kl(mean, q) = `divergence`, by Newton's method on s = -ln(1 - q)."""
    if mean >= 1.0 or divergence < 1e-14:
        return min(mean, 1.0)
    if mean <= 0.0:
        return -math.expm1(-divergence)
    target = divergence - mean * math.log(mean) - (1.0 - mean) * math.log1p(-mean)
    # The divergence is convex in s, and both of these lie above the root, so the steps only go down.
    s, above = target / (1.0 - mean), mean + divergence + math.sqrt(divergence * (divergence + 2.0 * mean))
    s = min(s, -math.log1p(-above)) if above < 1.0 else s
    for _ in range(50):
        q = -math.expm1(-s)
        step = ((1.0 - mean) * s - mean * math.log(q) - target) / (1.0 - mean / q)
        s -= step
        if step < 1e-4 * (q - mean):
            break
    return -math.expm1(-s)
