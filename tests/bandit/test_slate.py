import collections
import itertools
import math

import numpy as np
import pytest
from scipy import stats

import polyarm as pa


class Shy(pa.Rule):
    """A scorer that chooses in its own way: the lowest score."""

    def start(self, problem):
        return ShyLearner(self.estimator, problem)


class ShyLearner(pa.Scorer):
    def score(self, arm):
        return self.model.mean(arm)

    def choose(self, x, arms, rng):
        self.scores(x, arms, self._work)
        return arms[np.argmin(self._work[: arms.size])]


@pytest.mark.parametrize(
    "text",
    ["Uniform()", "Greedy()", "EpsilonGreedy(0.4)", "Softmax(0.5)", "Gradient(1)", "Floor(UCB(1), 0.5)", "Exp3(0.5)"],
)
def test_a_slate_is_a_choice_among_the_arms_left_for_each_place(taught, text):
    bandit = taught(text, a=[1], b=[0.5], c=[0.5], d=[0], e=[1])

    def chance(slate):
        left = [[arm for arm in "abcd" if arm not in slate[:place]] for place in range(3)]
        return math.prod(bandit.probabilities(arms=arms)[arm] for arm, arms in zip(slate, left, strict=True))

    possible = {slate: chance(slate) for slate in itertools.permutations("abcd", 3) if chance(slate) > 0}
    seen = collections.Counter(tuple(bandit.rank(n=3, arms=list("abcd"))) for _ in range(10_000))
    assert seen.keys() <= possible.keys()
    assert stats.chisquare([seen[slate] for slate in possible], 10_000 * np.array([*possible.values()])).pvalue > 0.001


def test_thompson_sampling_orders_one_draw_of_each_arm(taught):
    bandit = taught(pa.Thompson(pa.Normal(mean=0, sd=1, noise=1)), a=[2], b=[0], c=[1])
    draws = np.random.default_rng(0).normal([1, 0, 0.5], 0.5**0.5, (400_000, 3))
    expected = collections.Counter(map(tuple, np.array(list("abc"))[np.argsort(-draws)].tolist()))
    seen = collections.Counter(tuple(bandit.rank()) for _ in range(10_000))
    assert stats.chisquare([seen[slate] for slate in expected], np.array([*expected.values()]) / 40).pvalue > 0.001


def test_a_slate_of_many_arms_is_sorted(rng):
    bandit, rewards = pa.Bandit(50_000, pa.Greedy()), rng.normal(size=50_000)
    bandit.update_many(np.arange(50_000), rewards)
    assert bandit.rank() == np.argsort(-rewards).tolist()


def test_a_rule_with_its_own_choice_is_asked_for_each_place(taught):
    assert taught(Shy(), a=[2], b=[1], c=[3]).rank() == ["b", "a", "c"]
