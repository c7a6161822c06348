import pytest

import polyarm as pa


def test_values_match_their_formulas():
    assert [pa.InverseDecay(1, power=0.5).at(n) for n in (1, 4, 16)] == [1, 0.5, 0.25]
    assert [pa.ExponentialDecay(0.8, 0.5).at(n) for n in (1, 2, 3)] == [0.8, 0.4, 0.2]
    assert [pa.LinearDecay(1, 0.5, 3).at(n) for n in (1, 2, 3, 100)] == [1, 0.75, 0.5, 0.5]


@pytest.mark.parametrize(("power", "converges"), [(0, False), (0.5, False), (0.51, True), (1, True), (1.01, False)])
def test_robbins_monro_holds_for_powers_above_a_half_up_to_one(power, converges):
    assert pa.InverseDecay(1, power=power).converges is converges


def test_other_decays_do_not_converge():
    assert not pa.ExponentialDecay(1, 0.99).converges
    assert not pa.LinearDecay(1, 0, 10).converges


def test_a_step_size_counts_the_arms_updates_and_epsilon_counts_all(taught):
    model = pa.Average(step_size=pa.ExponentialDecay(0.5, 0.5), initial_value=0)
    bandit = taught(pa.EpsilonGreedy(pa.InverseDecay(1), model), a=[8, 8], b=[2])
    assert bandit.values() == {"a": 5, "b": 1}
    assert bandit.probabilities() == {"a": 0.875, "b": 0.125}
