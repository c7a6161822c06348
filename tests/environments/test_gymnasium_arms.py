import functools
import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import polyarm as pa


class Doors(gymnasium.Env):
    """Each episode is one step. The door that the sign shows pays 1, and the other 0."""

    action_space = spaces.Discrete(2, start=1)
    observation_space = spaces.Discrete(2)

    def __init__(self, tell=False, noise=0.0):
        self.tell, self.noise = tell, noise

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sign = self.observation_space.sample()
        return self.sign, {"expected_rewards": np.eye(2)[self.sign]} if self.tell else {}

    def step(self, action):
        return self.sign, (action - 1 == self.sign) + self.noise * self.np_random.normal(), True, False, {}


class Scripted(gymnasium.Env):
    action_space = spaces.Discrete(2)
    observation_space = spaces.Box(-1, 1, (2,))

    def __init__(self, observation=(0, 0), reward=1.0, first=None, later=None):
        self.observation, self.reward, self.first, self.later = observation, reward, first or {}, later or {}

    def reset(self, *, seed=None, options=None):
        return self.observation, self.first

    def step(self, action):
        return self.observation, self.reward, False, False, self.later


def simulated(env, policies="Uniform", steps=20, runs=3, **options):
    return pa.simulate(policies, pa.GymnasiumArms(env), steps, runs, seed=0, **options)


def test_a_policy_learns_from_observations_across_episodes():
    result = simulated(Doors, ["PerContext(UCB(c=0.1))", "UCB(0.1, Linear())", "Always(2)"], steps=200, last=100)
    assert result.summary()["reward"].to_list() == [1, 1, pytest.approx(0.5, abs=0.1)]


def test_without_expected_rewards_regret_and_optimal_are_null():
    result = simulated(Doors, ["Always(1)", "Always(2)"])
    assert result.summary().null_count().row(0) == (0, 0, 2, 2, 2, 2, 2)
    assert result.curves().null_count().row(0) == (0, 0, 0, 40, 40)
    assert np.isnan([result.each_run("optimal"), result.each_run("regret")]).all()
    assert result.gains()["gain"][1] == pytest.approx(20 * result.summary()["reward"].diff()[1])
    assert [axes.get_ylabel() for axes in result.plot().axes] == ["Average reward"]
    with pytest.raises(pa.InputError, match="does not tell its expected rewards"):
        result.plot("regret")


def test_expected_rewards_in_info_give_the_regret():
    row = simulated(Doors(tell=True)).summary().row(0, named=True)
    assert 0 < row["reward"] < 1
    assert (row["optimal"], row["regret"]) == pytest.approx((row["reward"], 20 * (1 - row["reward"])))


def test_regret_is_null_from_the_first_step_without_expected_rewards():
    result = simulated(Scripted(first={"expected_rewards": [1, 3]}), "Always(0)", steps=3)
    assert result.curves()["regret", "optimal"].rows() == [(2, 0), (None, None), (None, None)]
    assert result.summary()["regret", "optimal"].row(0) == (None, None)


def test_the_key_can_be_named_or_ignored():
    env = Scripted(first={"q": [1, 3]}, later={"q": [1, 3], "expected_rewards": "junk"})
    regrets = [pa.simulate("Always(0)", pa.GymnasiumArms(env, key), 5, 2).summary()["regret"][0] for key in ("q", None)]
    assert regrets == [10, None]


def test_a_round_trip_keeps_the_regret():
    env = pa.to_gymnasium(pa.GaussianArms([1, 3], sd=0))
    assert simulated(env, "Always(0)").summary()["reward", "regret", "optimal"].row(0) == (1, 40, 0)


def test_a_phase_without_expected_rewards_makes_a_switching_regret_null():
    environment = pa.Switching([pa.LinearArms(2, 2), pa.GymnasiumArms(Scripted)], every=2)
    assert pa.simulate("Uniform", environment, runs=2).curves()["regret"].is_null().to_list() == [0, 0, 1, 1]


@pytest.mark.parametrize("env", [Doors(noise=1.0), functools.partial(Doors, noise=1.0), "Blackjack-v1"], ids=type)
def test_a_seed_fixes_the_result_on_any_number_of_threads(env):
    def rewards(**options):
        return simulated(env, ["Thompson", "Thompson"], steps=150, runs=4, **options).each_run("reward").tolist()

    alone = rewards(threads=1)
    with ThreadPoolExecutor(2) as pool:
        assert alone == rewards(threads=4) == rewards(executor=pool)
    assert alone[0] == alone[1]
    assert len(set(alone[0])) > 1


def test_the_given_environment_is_left_alone_and_each_one_made_is_closed():
    living = set()

    class Closing(Doors):
        def __init__(self):
            super().__init__()
            living.add(self)

        def close(self):
            living.discard(self)

    env = Doors()
    simulated(env)
    simulated(Closing)
    gc.collect()
    assert not hasattr(env, "sign")
    assert not living


def test_text_names_an_id_and_imports_nothing():
    assert repr(pa.parse_environment("GymnasiumArms('CartPole-v1')")) == "GymnasiumArms('CartPole-v1')"
    with pytest.raises(pa.InputError, match="not registered"):
        pa.parse_environment("GymnasiumArms('this:CartPole-v1')")
    assert "this" not in sys.modules


def changed(**attributes):
    env = Doors()
    vars(env).update(attributes)
    return env


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ("Pendulum-v1", "arms need a Discrete one"),
        ("CartPol-v1", "not registered"),
        (7, "a registered id"),
        (dict, "must make a gymnasium.Env"),
        (functools.cache(Doors), "one environment twice"),
        (changed(lock=threading.Lock()), "Give a function that makes it"),
        (changed(observation_space=spaces.Sequence(spaces.Discrete(2))), "no fixed length"),
        (Scripted(observation=[0, np.nan]), "as the observation, which must be 2 finite numbers"),
        (Scripted(observation=[0]), "as the observation"),
        (Scripted(reward=None), "as the reward"),
        (Scripted(reward=[1, 2]), "as the reward"),
        (Scripted(first={"expected_rewards": 1.0}), "must be 2 finite numbers"),
        (Scripted(later={"expected_rewards": [1, 2]}), "from step but not from reset"),
    ],
)
def test_what_cannot_be_a_bandit_is_refused_with_the_cause(env, message):
    with pytest.raises(pa.InputError, match=message):
        simulated(env)
