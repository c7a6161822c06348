"""Starts afresh when the world changes."""

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError
from polyarm.core.problem import Problem
from polyarm.core.state import Copies, State, overwrite
from polyarm.policies.change.cusum import Cusum
from polyarm.policies.change.reward_drop import RewardDropDetector
from polyarm.policies.wrapper import Wrapper, WrappingLearner
from polyarm.rules.base.learner import Learner


class Restarting(Wrapper):
    """The policy, with everything it learned dropped whenever an arm's rewards clearly shift.

    With a context, rewards rise as the policy learns, so only a fall that it did not predict counts.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a"], Restarting(pa.Greedy()))
    >>> for reward in [1, 0] * 100 + [9] * 50:
    ...     bandit.update(bandit.choose(), reward)
    >>> bandit.values()
    {'a': 9.0}
    """

    def check(self) -> None:
        if self.policy.keyed:
            raise InputError("Restarting cannot hold PerContext. Use PerContext(Restarting(...)).")

    def start(self, problem: Problem) -> Learner:
        return RestartingLearner(problem, self.copyable(problem), self.policy.contextual)


class Life(State):
    def __init__(self, learner: Learner, detector: Cusum | RewardDropDetector) -> None:
        self.learner, self.detector = learner, detector


class RestartingLearner(WrappingLearner):
    def __init__(self, problem: Problem, inner: Learner, contextual: bool) -> None:
        self._predicts = contextual and problem.features > 0
        super().__init__(problem, inner)
        self.restarts = 0
        self._played = np.zeros(1, np.int64)

    def keep(self, inner: Learner, problem: Problem) -> None:
        detector = RewardDropDetector(problem.arms) if self._predicts else Cusum(problem.arms)
        self.lives = Copies(Life(inner, detector), 2)  # The second stays new.

    def within(self, x: Floats) -> Learner:
        return self.lives[0].learner

    def foresee(self, contexts: Floats) -> None:
        self.lives[0].learner.foresee(contexts)

    def update(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        life, expected = self.lives[0], 0.0
        if self._predicts:
            self._played[0] = arm
            expected = life.learner.beliefs(x, self._played).mean(arm)
        life.detector.watch(arm, reward, expected)
        life.learner.update(x, arm, reward, propensity)

    def review(self, x: Floats) -> None:
        self.lives[0].learner.review(x)
        if self.lives[0].detector.review():
            self.renew()
            self.restarts += 1

    def renew(self) -> None:
        overwrite(self.lives, 0, 1)

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        if self.restarts == 0:  # The correction is for the whole history.
            self.lives[0].learner.correct(arm, shift, efficiency)
