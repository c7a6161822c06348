import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import polyarm as pa
from polyarm.core.jit.memory import Memory
from polyarm.core.numerics.maths import SqrtLogCache, exp, log
from polyarm.core.numerics.vectors import pick, pick_largest, race, winner


class Probe(pa.State):
    def __init__(self):
        self.rng, self.root_log = pa.Random(0), SqrtLogCache()

    def root_log_at(self, t):
        return self.root_log.at(t)

    def best(self, values):
        return pick_largest(values, values.size, self.rng)

    def apply(self, values, logs):
        for i in range(values.size):
            values[i] = log(values[i]) if logs else exp(values[i])

    def race_all(self, values):
        first = last = -np.inf
        for i in range(values.size):
            first, last = race(first, last, values[i], i)
        return winner(first, last)

    def draw(self, chances):
        return pick(chances, chances.size, self.rng)


def test_exp_and_log_agree_with_numpy(rng):
    apply = Memory(Probe()).method("apply", np.zeros(1), False)
    powers = np.concatenate([rng.uniform(-707, 709, 100_000), rng.normal(size=100_000), [0.0]])
    values = powers.copy()
    apply(values, False)
    np.testing.assert_allclose(values, np.exp(powers), rtol=1e-15)
    logs = values.copy()
    apply(logs, True)
    np.testing.assert_allclose(logs, np.log(values), rtol=1e-15)
    tiny = np.array([-709.0, -1e300, -np.inf])
    apply(tiny, False)
    assert tiny.tolist() == [0, 0, 0]


@given(st.lists(st.floats(allow_nan=False) | st.sampled_from([0.0, 1.0, -1.0, np.inf]), min_size=1, max_size=40))
def test_a_race_names_the_sole_largest_or_no_one(values):
    values = np.array(values)
    found = Memory(Probe()).method("race_all", values)(values)
    assert found == -1 or np.flatnonzero(values == values.max()).tolist() == [found]


def test_a_race_with_a_clear_winner_is_called(rng):
    run = Memory(Probe()).method("race_all", np.zeros(1))
    for size in range(1, 70):
        values = rng.normal(size=size) - size % 2 * 10
        assert run(values) == values.argmax()


@pytest.mark.parametrize("chances", [[0.3, 0.0, 0.0], [0.0, 0.5, 0.0]])
def test_an_arm_with_no_probability_is_never_drawn_even_if_the_sum_falls_short(chances):
    chances = np.array(chances)
    draw = Memory(Probe()).method("draw", chances)
    assert {draw(chances) for _ in range(100)} == {chances.argmax()}


def test_the_root_of_the_logarithm_is_right_in_any_order():
    at, times = Memory(Probe()).method("root_log_at", 0), [*range(1, 4300), 10**11, 5000, 3]
    np.testing.assert_allclose([at(t) for t in times], np.sqrt(np.log(times)), rtol=1e-15)


@pytest.mark.parametrize("ties", [1, 3, 60, 1000])
def test_ties_among_many_values_split_evenly(rng, ties):
    values, tied = np.full(1000, 1 - 1e-15), rng.choice(1000, ties, replace=False)
    values[tied] = 1
    best = Memory(Probe()).method("best", values)
    seen = np.bincount([best(values) for _ in range(20_000)], minlength=1000)[tied]
    assert seen.sum() == 20_000
    assert ties == 1 or stats.chisquare(seen).pvalue > 0.001
