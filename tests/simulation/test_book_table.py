"""Sutton and Barto's testbed, against an independent NumPy implementation with 20,000 runs."""

import pytest

import polyarm as pa

RUNS = 20_000


@pytest.mark.parametrize(
    ("policy", "shift", "mean", "late", "optimal"),
    [
        (pa.Greedy(), 0, 1.022, 1.030, 0.357),
        (pa.EpsilonGreedy(0.01), 0, 1.191, 1.309, 0.592),
        (pa.EpsilonGreedy(0.1), 0, 1.302, 1.365, 0.797),
        (pa.Greedy(pa.Average(0.1, 5)), 0, 1.294, 1.499, 0.857),
        (pa.EpsilonGreedy(0.1, pa.Average(0.1, 0)), 0, 1.249, 1.348, 0.755),
        (pa.UCB(c=2), 0, 1.387, 1.485, 0.854),
        (pa.Gradient(0.1), 4, 1.353, 1.499, 0.848),
        (pa.Gradient(0.4), 4, 1.378, 1.436, 0.719),
        (pa.Gradient(0.1, baseline=False), 4, 1.073, 1.199, 0.489),
        (pa.Gradient(0.4, baseline=False), 4, 0.750, 0.803, 0.283),
    ],
    ids=repr,
)
def test_the_testbed(policy, shift, mean, late, optimal):
    """Both sides have a standard error of up to 0.005 in reward, and 0.0035 in share."""
    curves = pa.simulate(policy, pa.GaussianArms(10, shift=shift), 1000, RUNS, seed=0).curves()
    assert curves["reward"].mean() - shift == pytest.approx(mean, abs=0.02)
    assert curves["reward"][-100:].mean() - shift == pytest.approx(late, abs=0.02)
    assert curves["optimal"][-100:].mean() == pytest.approx(optimal, abs=0.014)


def test_ucb_spikes_at_step_11():
    rewards = pa.simulate(pa.UCB(c=2), pa.GaussianArms(10), 12, RUNS, seed=0).curves()["reward"]
    assert rewards[9:].to_list() == pytest.approx([0, 1.09, 0.92], abs=0.04)


@pytest.mark.parametrize(
    ("make", "peak", "reward"),
    [
        (lambda value: pa.EpsilonGreedy(value), 1 / 16, 1.326),
        (lambda value: pa.Gradient(value), 1 / 4, 1.394),
        (lambda value: pa.Greedy(pa.Average(0.1, value)), 1, 1.451),
        (lambda value: pa.UCB(value), 1, 1.477),
    ],
)
def test_the_peaks_of_the_parameter_study(make, peak, reward):
    study = pa.sweep(make, value=[peak / 4, peak, peak * 4], environment=pa.GaussianArms(10), runs=8000, seed=0)
    assert study.best == make(peak)
    assert study.summary()["reward"][1] == pytest.approx(reward, abs=0.025)


@pytest.mark.parametrize(("step_size", "expected"), [(None, (0.710, 1.095, 0.442)), (0.1, (0.880, 1.368, 0.764))])
def test_drifting_arms(step_size, expected):
    policy, world = pa.EpsilonGreedy(0.1, pa.Average(step_size, 0)), pa.GaussianArms([0] * 10, drift=0.01)
    curves = pa.simulate(policy, world, 10_000, 2000, seed=0).curves()
    found = curves["reward"].mean(), curves["reward"][-100:].mean(), curves["optimal"][-100:].mean()
    assert found == pytest.approx(expected, abs=0.045)
