"""The gradient bandit."""

import math

from polyarm.core.arrays import Floats, Ints
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import add_gumbel, add_scaled
from polyarm.core.problem import Problem
from polyarm.core.schedules import Schedule, as_schedule, check_schedule
from polyarm.models.statistics.reward_scale import RewardScale
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.preferences import PreferenceLearner
from polyarm.rules.base.rule import Rule

# One row of a log, however unlikely, may not move the preferences further than this many rows would.
_MOST_WEIGHT = 20.0


class Gradient(Rule):
    """π = softmax(H), and H(a) += α (R - R̄)(1[a = A] - π(a)) (Sutton and Barto, equations 2.11 and 2.12).

    R̄ is the mean of the earlier rewards, with R̄₁ = R₁, or 0 without the `baseline`. With no `step_size`,
    α is 0.3 over the size of a large R - R̄. A reward with a propensity is weighted by π(A) / propensity.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], Gradient(0.1, baseline=False))
    >>> bandit.update("a", 1)
    >>> round(bandit.probabilities()["a"], 5)
    0.52498
    """

    step_size: float | Schedule | None = None
    baseline: bool = True

    def check(self) -> None:
        if self.step_size is not None:
            check_schedule(self, "step_size")
        self.check_kind("baseline", bool, "True or False")

    def start(self, problem: Problem) -> Learner:
        return GradientLearner(self, problem)


class GradientLearner(PreferenceLearner):
    def __init__(self, rule: Gradient, problem: Problem) -> None:
        super().__init__(rule.estimator, problem)
        self.step_size = as_schedule(rule.step_size or 0.3)
        self.scaled = rule.step_size is None
        self.baseline = rule.baseline
        self.mean_reward = 0.0
        self.scale = RewardScale(problem.arms)

    def learn(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.refresh()
        policy = self._policy
        baseline = (self.mean_reward if self.steps > 0 else reward) if self.baseline else 0.0
        step = self.step_size.at(self.model.count(arm) + 1.0) * (reward - baseline)
        if self.scaled:
            self.scale.update(arm, reward)
            step /= math.hypot(self.scale.large_deviation(), self.scale.mean - baseline)
        if propensity > 0.0:
            step *= min(policy[arm] / propensity, _MOST_WEIGHT)
        add_scaled(self.preferences, -step, policy, policy.size)
        self.preferences[arm] += step
        self.mean_reward += (reward - self.mean_reward) / (self.steps + 1.0)
        self._current = False

    def slate_keys(self, x: Floats, arms: Ints, out: Floats, rng: Random) -> float:
        self.preferences_of(arms, out)
        add_gumbel(out, arms.size, 1.0, rng)
        return 0.0
