import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import polyarm as pa

TABLE = {"size": [1.0, 2.0, 3.0], "colour": ["red", "blue", "red"], "label": ["b", "a", "b"]}
ENVIRONMENTS = [
    pa.GaussianArms(3, drift=0.1),
    pa.BernoulliArms([0.2, 0.7]),
    pa.CountArms({"arm": ["a", "b"], "trials": [50, 50], "successes": [5, 20]}),
    pa.LinearArms(3, 2),
    pa.LogisticArms(3, 2),
    pa.LabelledTable(TABLE),
    pa.Switching([pa.BernoulliArms([0, 1]), pa.BernoulliArms([1, 0])], every=2),
]


class Countdown(pa.Environment):
    def start(self):
        return CountdownWorld()


class CountdownWorld(pa.World):
    def __init__(self):
        super().__init__(2)
        self.left = list(range(100))

    def reward(self, arm, rng):
        return self.left.pop() + rng.uniform()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("environment", [*ENVIRONMENTS, Countdown(), pa.GymnasiumArms("FrozenLake-v1")], ids=repr)
def test_passes_gymnasiums_checker_without_a_warning(environment):
    check_env(pa.to_gymnasium(environment))


def test_episodes_are_the_runs_of_a_simulation_with_that_seed():
    result = pa.simulate(pa.Always(1), pa.LinearArms(3, 2), steps=20, runs=3, seed=7)
    env = pa.to_gymnasium(pa.LinearArms(3, 2), steps=20)
    for run in range(3):
        env.reset(seed=None if run else 7)
        steps = [env.step(1) for _ in range(20)]
        assert np.mean([step[1] for step in steps]) == pytest.approx(result.each_run("reward")[0, run])
        assert sum(step[4]["regret"] for step in steps) == pytest.approx(result.each_run("regret")[0, run])
        assert [step[2:4] for step in steps] == [(False, False)] * 19 + [(False, True)]


def test_info_describes_the_observation_that_it_comes_with():
    env = pa.to_gymnasium(pa.LabelledTable(TABLE, shuffle=False))
    first, info = env.reset()
    second, reward, _, _, later = env.step(0)
    assert env.arms == ["a", "b"]
    assert (info["expected_rewards"].tolist(), reward, later["regret"]) == ([0, 1], 0, 1)
    assert later["expected_rewards"].tolist() == [1, 0]
    assert (first.tolist(), second.tolist()) == ([1, 1, 0], [0, 2, 1])


def test_a_reset_leaves_nothing_of_the_last_episode():
    env = pa.to_gymnasium(pa.GaussianArms(3, drift=0.1))
    first = env.reset(seed=1)[1]["expected_rewards"]
    env.step(0)
    assert env.reset(seed=1)[1]["expected_rewards"].tolist() == first.tolist()
    assert env.reset()[1]["expected_rewards"].tolist() != first.tolist()


@pytest.mark.parametrize("environment", [pa.LinearArms(3, 2), pa.LabelledTable(TABLE), Countdown()], ids=repr)
def test_a_copy_goes_on_as_the_original_does_and_apart_from_it(environment):
    env = pa.to_gymnasium(environment)
    env.reset(seed=3)
    env.step(0)
    twins = [copy.deepcopy(env)] + [pickle.loads(pickle.dumps(env))] * (not isinstance(environment, Countdown))
    rewards = [[each.step(1)[1] for _ in range(9)] for each in [env, *twins]]
    assert all(each == rewards[0] for each in rewards)


def test_works_in_a_vector_environment():
    envs = gymnasium.make_vec(pa.to_gymnasium(pa.LinearArms(3, 2)).spec, 2, "sync")
    assert envs.reset(seed=0)[0].shape == (2, 2)
    assert envs.step(np.array([0, 2]))[4]["expected_rewards"].shape == (2, 3)


@pytest.mark.parametrize("action", [-1, 2, 0.5, "a", None, True, np.array([0, 1])], ids=repr)
def test_an_action_that_is_no_arm_is_refused(action):
    env = pa.to_gymnasium("BernoulliArms([0.2, 0.7])")
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset()
    with pytest.raises(pa.InputError, match="from 0 to 1"):
        env.step(action)


def test_without_gymnasium_the_rest_works_and_the_extra_is_named():
    program = """
import sys
sys.modules["gymnasium"] = None
import polyarm as pa
for call in lambda: pa.to_gymnasium("GaussianArms(2)"), lambda: pa.GymnasiumArms("CartPole-v1"):
    try:
        call()
    except ImportError as error:
        print(error)
"""
    out = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert out.count('".[gymnasium]"') == 2
