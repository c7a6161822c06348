"""Parts written the way a NumPy user would write them."""

import numpy as np
import pytest

import polyarm as pa


class WholeArray(pa.Rule):
    def start(self, problem):
        return WholeArrayLearner(pa.Average(initial_value=0), problem)


class WholeArrayLearner(pa.Chooser):
    def probabilities(self, x, arms, out):
        self.values(x, arms, out)
        out[:] = np.exp(out) / np.exp(out).sum()


class Last(pa.Rule):
    def start(self, problem):
        return LastLearner(pa.Average(), problem)


class LastLearner(pa.Scorer):
    def score(self, arm):
        return arm


class Listed(pa.Model):
    def start(self, problem):
        return Lists(problem.arms)


class Lists(pa.Beliefs):
    def __init__(self, arms):
        self.history = [[] for _ in range(arms)]

    def update(self, x, arm, reward):
        self.history[arm].append(reward)

    def mean(self, arm):
        return np.median(self.history[arm] or [0])

    def count(self, arm):
        return len(self.history[arm])


class Coins(pa.Environment):
    def start(self):
        return CoinsWorld()


class CoinsWorld(pa.World):
    def __init__(self):
        super().__init__(2)
        self.means = np.array([0, 1])

    def reward(self, arm, rng):
        return rng.uniform() < self.means[arm]


def test_out_is_as_long_as_the_eligible_arms():
    bandit = pa.Bandit(10, pa.Floor(WholeArray(), 0), seed=0)
    assert bandit.probabilities(arms=[1, 2]) == {1: 0.5, 2: 0.5}
    assert bandit.decide(arms=[1, 2])[1] == 0.5
    assert [bandit.choose(arms=[1, 2]) for _ in range(1000)].count(1) == pytest.approx(500, abs=60)


def test_whole_numbers_and_booleans_serve_as_scores_means_and_rewards():
    assert pa.simulate(Last(), Coins(), 10, 2).summary().select("reward", "regret").row(0) == (1, 0)


def test_what_is_kept_in_a_list_is_never_lost_in_silence():
    bandit = pa.Bandit(2, pa.Greedy(Listed()))
    bandit.add_arm(2)
    bandit.update_many([0, 1, 2], [1, 2, 3])
    for call in lambda: bandit.add_arm(3), lambda: bandit.remove_arm(0), bandit.greedy, bandit.to_bytes:
        with pytest.raises(pa.InputError, match=r"Lists\.history"):
            call()
    assert bandit.values() == {0: 1, 1: 2, 2: 3}
