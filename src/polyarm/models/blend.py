"""Two models, each trusted as far as it has predicted well."""

import dataclasses
import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.problem import Problem
from polyarm.models.model import Beliefs, Model

# The record covers about the last 10,000 rewards, so a model that is slow to learn can still take over.
_KEPT = 1.0 - 1e-4
# The prior chance that an arm is not suited by the model that suits the others.
_ODD_ONE_OUT = 0.01
# Below this weight, a model's spread is not worth the time that it takes.
_NEGLIGIBLE = 1e-4
_MOST_MISSED = 100.0


class Blend(Model):
    """Bayesian averaging of two models, by their squared errors on rewards that they had not yet seen.

    A model's weight is ∝ exp(−Σ error² / 2σ²) (Dawid, 1984). All arms' errors count, but an arm whose own
    record disagrees strongly goes its own way. Means and spreads are averaged with these weights.
    `prior` is the second model's weight before any data, and `least` a weight that it keeps
    whatever its errors, once it has had most of the rewards.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a"], pa.Greedy(Blend(pa.Normal(), pa.Linear())))
    >>> bandit.update_many(["a"] * 90, [10, 20, 30] * 30, contexts=[[1], [2], [3]] * 30)
    >>> round(bandit.values([4])["a"])
    40
    """

    first: Model
    second: Model
    prior: float = 0.5
    least: float = 0.0

    posterior = True

    def check(self) -> None:
        for name in "first", "second":
            model = getattr(self, name)
            if not (isinstance(model, Model) and model.posterior):
                raise self.refuse(name, "a model with a posterior, such as Normal(), Linear() or Kernel()")
        self.check_number("prior", least=0.01, most=0.99)
        self.check_number("least", least=0, most=1)

    @property
    def contextual(self) -> bool:  # type: ignore[override]
        return self.first.contextual or self.second.contextual

    @property
    def linear(self) -> bool:  # type: ignore[override]
        return self.first.linear or self.second.linear

    @property
    def reward_range(self) -> tuple[float, float]:  # type: ignore[override]
        lows, highs = zip(self.first.reward_range, self.second.reward_range, strict=True)
        return max(lows), min(highs)

    def start(self, problem: Problem) -> Beliefs:
        return BlendBeliefs(self, problem)


class BlendBeliefs(Beliefs):
    axes = {"leads": "arms"}
    wraps = "first"

    def __init__(self, model: Blend, problem: Problem) -> None:
        problem = dataclasses.replace(problem, batches=False)
        self.first, self.second = model.first.start(problem), model.second.start(problem)
        self.head_start = math.log(model.prior / (1.0 - model.prior))
        # How much smaller the second model's squared errors have been, for each arm and in all.
        self.leads = np.zeros(problem.arms)
        self.lead = 0.0
        self.first_errors = self.scored = 0.0
        self.started = False
        # Rewards that only the first model has had. They hold the second back until it has some of its own.
        self.missed = 0.0
        self._least = float(model.least)
        self._shares = np.zeros(problem.arms)
        self._only = np.zeros(1, np.int64)

    @outlined
    def consider(self, x: Floats, arms: Ints) -> None:
        self.first.consider(x, arms)
        self.second.consider(x, arms)
        scale = 0.5 / self.noise() ** 2
        ready = self.scored / (self.scored + self.missed) if self.missed > 0.0 else 1.0
        for arm in arms:
            own, others = scale * self.leads[arm], self.head_start + scale * (self.lead - self.leads[arm])
            prior = _ODD_ONE_OUT + (1.0 - 2.0 * _ODD_ONE_OUT) / (1.0 + math.exp(min(-others, 50.0)))
            share = prior / (prior + (1.0 - prior) * math.exp(min(-own, 50.0)))
            least = self._least * min((self.second.count(arm) + 1.0) / (self.first.count(arm) + 1.0), 1.0)
            self._shares[arm] = (least + (1.0 - least) * share) * ready

    def update(self, x: Floats, arm: int, reward: float) -> None:
        if self.started:  # Before any reward, a model does not even know their size.
            self._score(x, arm, reward)
        self.started, self.missed = True, max(self.missed - 1.0, 0.0)
        self.first.update(x, arm, reward)
        self.second.update(x, arm, reward)

    def _score(self, x: Floats, arm: int, reward: float) -> None:
        self._only[0] = arm
        self.consider(x, self._only)
        error = (reward - self.first.mean(arm)) ** 2
        lead = error - (reward - self.second.mean(arm)) ** 2
        for other in range(self.leads.size):
            # Stop at 0, because arithmetic on the smallest floats is very slow.
            self.leads[other] *= _KEPT if abs(self.leads[other]) > 1e-200 else 0.0
        self.leads[arm] += lead
        self.lead = _KEPT * self.lead + lead
        self.first_errors = _KEPT * self.first_errors + error
        self.scored = _KEPT * self.scored + 1.0

    def features_added(self) -> None:
        if not self.started:
            self.missed = min(sum(map(self.first.count, range(self.leads.size))), _MOST_MISSED)

    def close_batch(self) -> None:
        self.first.close_batch()
        self.second.close_batch()

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        self.first.correct(arm, shift, efficiency)
        self.second.correct(arm, shift, efficiency)

    def mean(self, arm: int) -> float:
        first = self.first.mean(arm)
        return float(first + self._shares[arm] * (self.second.mean(arm) - first))

    @outlined
    def spread(self, arm: int) -> float:
        share = self._shares[arm]
        spread = (1.0 - share) * self.first.spread(arm) if share < 1.0 - _NEGLIGIBLE else 0.0
        return float(spread + share * self.second.spread(arm) if share > _NEGLIGIBLE else spread)

    def width(self, arm: int) -> float:
        return self.spread(arm) / self.noise()

    def noise(self) -> float:
        """The better model's typical error."""
        errors = max(self.first_errors - max(self.lead, 0.0), 1e-12 * self.first_errors)
        return math.sqrt(errors / self.scored) if errors > 1e-200 else 1.0

    def count(self, arm: int) -> float:
        return self.first.count(arm)
