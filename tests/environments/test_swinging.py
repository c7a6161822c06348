import numpy as np
import pytest

import polyarm as pa


class Own(pa.Environment):
    """Arm 0 pays `amount` at the rate `chance`, and arm 1 at twice that. Its rewards do not read its `means`."""

    amount: float = 1
    chance: float = 0.1

    def start(self):
        return OwnWorld(self)


class OwnWorld(pa.World):
    def __init__(self, own):
        super().__init__(arms=2)
        self.amount, self.chance = float(own.amount), own.chance
        self.means[:] = np.array([1, 2]) * own.chance * own.amount

    def reward(self, arm, rng):
        return self.amount if rng.uniform() < self.chance * (arm + 1) else 0.0


def played(world, steps, runs=1, arm=0):
    """Rewards and regrets, with a row for each run."""
    records = pa.simulate(pa.Always(arm), world, steps, runs, seed=0, record=True).records()
    return (records[name].to_numpy().reshape(runs, -1) for name in ("reward", "regret"))


@pytest.mark.parametrize(
    ("smooth", "factors"), [(False, [1, 1, 3, 3, 2, 2, 1, 1]), (True, [1, 2, 3, 2.5, 2, 1.5, 1, 2])]
)
def test_the_factors_cycle_and_regret_follows_them(smooth, factors):
    rewards, regrets = played(pa.Swinging(pa.GaussianArms([10, 14], sd=0), [1, 3, 2], 2, smooth), 8, runs=3)
    assert rewards.tolist() == [[10 * factor for factor in factors]] * 3
    assert regrets.tolist() == [[4 * factor for factor in factors]] * 3


@pytest.mark.parametrize(
    "inner", [pa.BernoulliArms([0.1, 0.2]), Own(), pa.Switching([pa.BernoulliArms([0.1, 0.2]), Own()], 2)], ids=repr
)
def test_clicks_stay_clicks_at_a_multiplied_rate_until_the_best_arms_is_1(inner):
    world = pa.Swinging(inner, [0.5, 1, 3, 50])
    rewards, regrets = played(world, 4, runs=40_000)
    assert set(rewards.ravel()) == {0, 1}
    assert rewards.mean(axis=0) == pytest.approx([0.05, 0.1, 0.3, 0.5], rel=0.06)
    assert regrets[0] == pytest.approx([0.05, 0.1, 0.3, 0.5])
    assert next(played(world, 4, runs=100, arm=1))[:, 3].all()


def test_revenue_keeps_its_zeros_and_its_amounts_are_multiplied():
    plain, _ = played(Own(amount=4), 500)
    swung, _ = played(pa.Swinging(Own(amount=4), [0.5, 2]), 500)
    assert (swung == plain * np.tile([0.5, 2], 250)).all()


def test_a_sale_too_rare_for_the_trial_is_not_taken_for_a_click_in_silence():
    rare = Own(amount=40, chance=1e-5)
    with pytest.raises(pa.InputError, match="clicks=False"):
        pa.simulate(pa.Always(0), pa.Swinging(rare, [2]), 10**6, 2, seed=0)
    assert set(next(played(pa.Swinging(rare, [2], clicks=False), 10**6))[0]) == {0, 80}


def test_contexts_pass_through_and_each_regret_is_multiplied():
    inner = pa.LinearArms(3, 2)
    plain, swung = (
        pa.simulate(pa.Always(0), world, 6, 1, seed=0, record=True).records()
        for world in (inner, pa.Swinging(inner, [2, 0.5], every=3))
    )
    assert swung["context_0", "context_1"].equals(plain["context_0", "context_1"])
    assert swung["regret"].to_numpy() == pytest.approx(plain["regret"].to_numpy() * np.repeat([2, 0.5], 3))


def test_a_table_keeps_its_names_and_a_run_lasts_a_cycle_at_least():
    table = pa.LabelledTable({"label": ["a", "b"]}, shuffle=False, rates=(0.5, 0.1))
    assert next(played(pa.Swinging(table, [2]), None, arm="a")).shape == (1, 2)
    _, regrets = played(pa.Swinging(table, [1, 0.5], every=2), None, arm="a")
    assert regrets[0] == pytest.approx([0, 0.4, 0, 0.2])


def test_a_rate_that_is_not_told_can_be_lowered_but_not_raised():
    untold = pa.GymnasiumArms("CartPole-v1")
    assert next(played(pa.Swinging(untold, [0.25]), 1000)).mean() == pytest.approx(0.25, abs=0.05)
    with pytest.raises(pa.InputError, match="factors up to 1"):
        played(pa.Swinging(untold, [2]), 5)


def test_an_even_split_loses_its_usual_regret_times_the_mean_factor():
    week = pa.Swinging(pa.BernoulliArms([0.05, 0.055, 0.05]), [1, 1, 1, 1, 1, 1.6, 1.6], every=4000)
    regret = pa.simulate(pa.Uniform(), week, runs=4, seed=0).summary()["regret"][0]
    assert regret == pytest.approx(4000 * 8.2 * 0.005 * 2 / 3, rel=0.01)


def test_its_text_reads_back_unless_the_factors_are_many():
    text = "Swinging(BernoulliArms(3), [1, 1.6], every=10, smooth=True)"
    assert repr(pa.parse_environment(text)) == text
    assert repr(pa.Swinging(pa.BernoulliArms(3), np.ones(5000))) == "Swinging(BernoulliArms(3), <5,000 factors>)"


@pytest.mark.parametrize(
    "changes",
    [{"environment": 3}, {"every": 0}, {"smooth": 1}, {"clicks": "yes"}]
    + [{"factors": factors} for factors in (2, [], [1, 0], [np.nan], [[1]])],
    ids=str,
)
def test_bad_parameters_are_refused(changes):
    with pytest.raises(pa.InputError, match=f"{next(iter(changes))} is"):
        pa.Swinging(**{"environment": pa.BernoulliArms(2), "factors": [1]} | changes)
