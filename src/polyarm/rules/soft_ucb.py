"""The rule behind `Auto()`."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.intrinsics import greater, lesser
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import gumbel, largest, softmax
from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.models.tabular.pooled import Pooled
from polyarm.rules.adaptive_ucb import AdaptiveLearner, patience
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule
from polyarm.rules.base.scorer import Scorer

# Contexts, and arms' features, already spread an arm's trials over time.
_WITH_FEATURES = 0.4
_TEMPERATURE, _CAUTION = 0.2, 18.0
# Where arms come in offers. A higher z finds a better item sooner in a long run, and wastes more of a short one.
_OFFER_Z, _WITH_OFFERS, _WHILE_WAITING = 0.85, 0.6, 3.0


class SoftUCB(Rule):
    """P(a) ∝ exp((index(a) − the highest index) / (0.2 s · spread(a))), for an index like that of `AdaptiveUCB`.

    The softness s is 2 / √K among K arms, and at most 1; with a context or arms' features, 0.4 of that. As the
    draws explore too, the index is more cautious: z² = 3 L² / (L + 4 + 18 s²).

    Over `Sparse()`, where arms may pass by the million, z is 0.85 and s is 0.6 of that, or more while rewards are due.

    An index alone tries an arm in bursts, and so compares one arm's Sunday with another's Monday. Drawn at random,
    the arms that are in doubt are tried side by side.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], SoftUCB())
    >>> bandit.update_many(["a"] * 100 + ["b"] * 100, [1] * 30 + [0] * 70 + [1] * 29 + [0] * 71)
    >>> round(bandit.probabilities()["a"], 1)
    0.7
    """

    model: Model = Pooled()

    def start(self, problem: Problem) -> Learner:
        return (OfferLearner if problem.room else SoftLearner)(self.model, problem)


class SoftScorer(Scorer):
    """Draws by scores, which must leave each arm's spread in `_spreads`."""

    _spreads: Floats

    def softness(self, arms: Ints) -> float:
        raise NotImplementedError

    @outlined
    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.scores(x, arms, out)
        top = largest(out, arms.size)
        for i in range(arms.size):
            out[i] = (out[i] - top) / greater(lesser(self._spreads[arms[i]], 1e200), 1e-100)
        softmax(out, arms.size, _TEMPERATURE * self.softness(arms))

    def choose(self, x: Floats, arms: Ints, rng: Random) -> int:
        return self.decide(x, arms, rng)[0]

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        """A slate takes the arms in the order of their indexes, each with noise in proportion to its spread."""
        self.scores(x, arms, out)
        for i in range(arms.size):
            out[i] += _TEMPERATURE * self.softness(arms) * lesser(self._spreads[arms[i]], 1e200) * gumbel(rng)
        return 0.0


class SoftLearner(SoftScorer, AdaptiveLearner):
    def __init__(self, model: Model, problem: Problem) -> None:
        AdaptiveLearner.__init__(self, model, problem)
        self._most = 1.0 if not problem.features and problem.arm_features is None else _WITH_FEATURES
        self._spreads = np.zeros(problem.arms)

    def softness(self, arms: Ints) -> float:
        return self._softness()

    def _softness(self) -> float:
        return self._most * _among(self.waiting.size)

    def score(self, arm: int) -> float:
        self._spreads[arm] = spread = self.spread(arm)
        return self.index(arm, spread, _CAUTION * self._softness() ** 2)


class OfferLearner(SoftScorer):
    """Keeps nothing by arm. The model's `promise` already says how much an arm is worth exploring, so z is fixed."""

    slate_keys = SoftScorer.slate_keys

    def __init__(self, model: Model, problem: Problem) -> None:
        super().__init__(model, problem, spread=True)
        self._spreads, self.waiting = np.zeros(problem.arms), 0.0

    def chosen(self, x: Floats, arm: int) -> None:
        self.waiting += 1.0

    def unseen(self, x: Floats, arm: int) -> None:
        self.waiting = max(self.waiting - 1.0, 0.0)

    def learn(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.waiting = max(self.waiting - 1.0, 0.0) * patience(self.steps)

    def softness(self, arms: Ints) -> float:
        """Greater while many choices wait for their rewards, so that a batch spreads out."""
        waiting = math.sqrt(self.waiting / (self.waiting + self.steps + 10.0))
        return (_WITH_OFFERS + _WHILE_WAITING * waiting) * _among(arms.size)

    def score(self, arm: int) -> float:
        self._spreads[arm] = spread = self.model.promise(arm)
        return self.model.mean(arm) + _OFFER_Z * spread


def _among(arms: int) -> float:
    """Less among many arms, whose small probabilities add up."""
    return min(2.0 / math.sqrt(arms), 1.0)
