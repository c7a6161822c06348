"""The gain over a random choice, against a hand calculation and against simulations whose truth is known."""

import numpy as np
import pytest

from polyarm.inference.slate_gain import SlateGain

RATES, SEEN = np.array([0.1, 0.15, 0.2, 0.3, 0.5, 0.6]), np.array([1.0, 0.6, 0.3])


def test_a_slate_is_the_mean_of_its_positions():
    gain = SlateGain(explore=0.5)
    requests, positions = np.array([0, 0, 1, 1, 2]), np.array([0, 1, 0, 1, 0])
    gain.add(requests, positions, np.array([0, 1, 1, 0, 1.0]), np.array([0.5, 0.5, 0.5, 0.125, 0.625]), np.full(5, 4))
    # The first request only sets the forecasts. Then (1/2 · 1 + (−1) · (−1)) / 2, and 3/5 · 1/2.
    assert (gain.requests, gain.estimates().value[0]) == (2, pytest.approx((0.75 + 0.3) / 2))


def looks(seed, rates, scale, rounds=12, size=250, explore=0.2):
    """After each round: the estimates, and the true gain and relative gain so far.

    The policy shows the three arms with the best record. A visitor's mood, which drifts, moves all their rewards.
    """
    random, gain, arms = np.random.default_rng(seed), SlateGain(explore=explore), len(rates)
    record, earned, baseline = np.ones((2, arms)), 0.0, 0.0
    for turn in range(rounds):
        best = np.argsort(-record[0] / record[1])[:3]
        shuffled = random.random((size, arms)).argsort(axis=1)[:, :3]
        shown = np.where(random.random((size, 1)) < explore, shuffled, best)
        chances = explore / arms + (1 - explore) * (shown == best)
        mood = 1 - 0.04 * turn
        clicks = random.random((size, 1)) < mood * rates[shown] * SEEN
        np.add.at(record[0], shown, clicks)
        np.add.at(record[1], shown, np.tile(SEEN, (size, 1)))
        requests, positions = np.divmod(np.arange(3 * size), 3)
        gain.add(requests, positions, scale * clicks.ravel(), chances.ravel(), np.full(3 * size, arms))
        baseline += mood * rates.mean() * SEEN.mean()
        earned += mood * ((explore * rates.mean() + (1 - explore) * rates[best]) * SEEN).mean()
        yield gain.estimates(), np.array([scale * (earned - baseline) / (turn + 1), earned / baseline - 1])


@pytest.mark.parametrize("scale", [1.0, 40.0])
@pytest.mark.parametrize("rates", [RATES, np.full(6, 0.3)], ids=["a gain", "no gain"])
def test_the_bounds_hold_at_every_look_on_adaptive_slates(rates, scale):
    runs = [list(looks(seed, rates, scale)) for seed in range(100)]
    missed = [any((found.low > truth).any() or (found.high < truth).any() for found, truth in run) for run in runs]
    assert sum(missed) <= 5
    errors = [(found.value - truth) / [scale, 1] for *_, (found, truth) in runs]
    assert np.mean(errors, axis=0) == pytest.approx([0, 0], abs=0.02)
    if rates is RATES:
        assert all((found.low > 0).all() for *_, (found, _) in runs)


def test_it_is_unknown_without_exploration_and_has_no_share_of_costs():
    rows = np.arange(400), np.zeros(400, int), -np.arange(400.0) % 2 - 1, np.full(400, 0.4), np.full(400, 2)
    blind, costs = SlateGain(explore=0), SlateGain((-1, 0))
    for gain in blind, costs:
        gain.add(*rows)
    assert np.isnan(blind.estimates()).all()
    assert np.isnan(costs.estimates().value).tolist() == [False, True]
