import math

import pytest

import polyarm as pa


def posterior(bandit):
    beliefs = bandit._state.learner.beliefs(bandit._state._x, bandit._state._all)
    return [(beliefs.mean(arm), beliefs.spread(arm)) for arm in range(len(bandit.arms))]


@pytest.mark.parametrize("clicks", [(20, 10), (990, 980)])
def test_a_rate_has_the_binomial_error_of_one_near_the_best(taught, clicks):
    bandit = taught(pa.Greedy(pa.Pooled()), **{f"arm {n}": [1] * n + [0] * (1000 - n) for n in clicks})
    best, other = (n / 1000 for n in clicks)
    near = other + 0.9 * (best - other)
    expected = [(best, math.sqrt(best * (1 - best) / 1000)), (other, math.sqrt(near * (1 - near) / 1000))]
    for found, wanted in zip(posterior(bandit), expected, strict=True):
        assert found == pytest.approx(wanted, rel=0.01)


def test_a_lucky_start_counts_for_less_among_arms_that_have_been_alike(taught):
    alike = {f"arm {n}": [1, 0, 0, 0] * 100 for n in range(20)}
    assert taught(pa.Greedy(pa.Pooled()), new=[1, 1], **alike).values()["new"] < 0.5
    apart = {f"arm {n}": [n % 2] * 399 + [1 - n % 2] for n in range(20)}
    assert taught(pa.Greedy(pa.Pooled()), new=[1, 1], **apart).values()["new"] > 0.75
