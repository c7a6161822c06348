import numpy as np
import pytest

import polyarm as pa


class First(pa.Policy):
    def start(self, problem):
        return FirstLearner(problem)


class FirstLearner(pa.Learner):
    """Keeps no estimates."""

    def probabilities(self, x, arms, out):
        out[0] = 1.0

    def update(self, x, arm, reward, propensity):
        pass


class Blank(pa.Model):
    def start(self, problem):
        return BlankBeliefs()


class BlankBeliefs(pa.Beliefs):
    def update(self, x, arm, reward):
        pass


class Blind(pa.Rule):
    def start(self, problem):
        return BlindLearner(Blank(), problem)


class BlindLearner(pa.Chooser):
    """Its model has no mean."""

    def probabilities(self, x, arms, out):
        out[0] = 1.0


def wrong_picks(*arguments, **options):
    return pa.simulate(*arguments, seed=0, **options).summary()["wrong_pick"].to_list()


def test_an_even_split_picks_the_highest_average():
    result = pa.simulate(pa.Uniform(), pa.GaussianArms([0.4, 0.5, 0.3]), 12, 300, seed=0, record=True)
    expected = []
    for run in result.records().partition_by("run"):
        averages = dict(run["arm", "reward"].group_by("arm").mean().rows())
        expected.append(max(averages, key=averages.get) != 1)
    assert result.each_run("wrong_pick")[0].tolist() == expected
    assert result.summary()["wrong_pick"][0] == pytest.approx(np.mean(expected))


def test_tied_estimates_count_in_equal_parts():
    world = pa.Switching([pa.BernoulliArms([1, 1, 1, 1]), pa.BernoulliArms([0, 0, 0, 1])], every=100)
    assert wrong_picks(pa.Uniform(), world, 101, 2, delay=100) == [0.75]


def test_an_untried_arm_is_not_picked_and_any_best_arm_is_right():
    assert wrong_picks([pa.Always(arm) for arm in range(3)], pa.GaussianArms([-2, -1, -1], sd=0), 5, 2) == [1, 0, 0]


def test_rewards_that_have_not_been_handed_over_do_not_count():
    world = pa.Switching([pa.GaussianArms([1, 0], sd=0), pa.GaussianArms([0, 1000], sd=0)], every=50)
    assert wrong_picks(pa.Uniform(), world, 99, 4, delay=50) == [1]
    assert wrong_picks(pa.Uniform(), world, 100, 4, delay=50) == [0]


def test_in_a_changing_world_the_best_arm_is_that_of_the_last_step():
    world = pa.Switching([pa.GaussianArms([1, 0], sd=0), pa.GaussianArms([0, 1], sd=0)], every=10)
    assert [wrong_picks(pa.Always(0), world, steps, 2)[0] for steps in (10, 11, 20, 21)] == [0, 1, 1, 0]


def test_a_pick_for_a_context_is_made_before_its_reward_is_seen():
    table = pa.LabelledTable({"x": [1, 2, 3], "label": ["a", "b", "c"]}, shuffle=False)
    policy = pa.PerContext(pa.Uniform())
    assert [wrong_picks(policy, table, steps, 5)[0] for steps in (1, 3, 300)] == pytest.approx([2 / 3, 2 / 3, 0])


def test_judging_a_pick_skips_no_context():
    table = pa.LabelledTable({"x": [1, 2, 3], "label": ["a", "b", "c"]}, shuffle=False)
    result = pa.simulate(pa.Always("a"), table, 4, 100, record=True)
    assert result.records()["reward"].to_list() == [1, 0, 0, 1] * 100


def test_it_is_null_without_estimates_or_without_known_means():
    assert wrong_picks([First(), pa.Floor(First()), Blind()], pa.BernoulliArms(2), 5, 2) == [None] * 3
    assert wrong_picks(pa.Uniform(), pa.GymnasiumArms("CartPole-v1"), 5, 2) == [None]
