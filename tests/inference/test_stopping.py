"""The stopping rule. benchmarks/service/stopping.py measures its error rates under the real default policy."""

import numpy as np
import pytest
from scipy.optimize import brentq

from polyarm.inference.bets import LOG_PRIOR, STAKES, lower_bound
from polyarm.inference.stopping import Evidence, Observations

BOTH = np.arange(2)


def evidence_of(arms, **settings):
    evidence = Evidence(**settings)
    evidence.add_arms(arms)
    return evidence


def observe(random, shares, draw, size):
    shares = np.asarray(shares)
    arms = random.choice(len(shares), size, p=shares)
    return Observations(arms, draw(arms) * 1.0, shares[arms], np.full(size, shares.min()), np.full(size, len(shares)))


def follow_the_leader(random, draw, batches, size, **settings):
    """The most adaptive allocation there is, with a look after every batch."""
    evidence, shares = evidence_of(2, **settings), [0.5, 0.5]
    for batch in range(batches):
        evidence.add(observe(random, shares, lambda arms, batch=batch: draw(arms, batch), size))
        yield evidence
        shares = np.roll([0.95, 0.05], np.argmax(evidence.moments[:, 1] / np.maximum(evidence.counts, 1)))


def winner(looks):
    return next((found.leader for each in looks if (found := each.compare(BOTH)).verdict == "winner"), None)


def test_the_bound_is_where_the_average_wealth_reaches_one_over_the_error():
    x = np.random.default_rng(0).uniform(-0.5, 0.9, 300)
    wealth = np.log1p(x[:, None] * STAKES).sum(axis=0)
    root = brentq(lambda bound: np.exp(LOG_PRIOR + wealth - STAKES * bound).sum() - 20, 0, 300)
    assert lower_bound(wealth, STAKES, 0.05) == pytest.approx(root)


@pytest.mark.parametrize(
    "rate", [lambda batch: 0.1, lambda batch: 0.1 + 0.04 * batch], ids=["steady", "rising for both arms"]
)
def test_identical_arms_seldom_give_a_winner(rate):
    random = np.random.default_rng(0)

    def draw(arms, batch):
        return random.random(len(arms)) < rate(batch)

    assert sum(winner(follow_the_leader(random, draw, 20, 100)) is not None for _ in range(100)) <= 5


def test_identical_arms_with_rare_large_rewards_seldom_give_a_winner():
    random = np.random.default_rng(0)

    def draw(arms, batch):
        return (random.random(len(arms)) < 0.02) * random.lognormal(4, 1, len(arms))

    assert sum(winner(follow_the_leader(random, draw, 15, 300)) is not None for _ in range(60)) <= 3


@pytest.mark.parametrize(
    ("scale", "shift", "settings"), [(1, 0, {}), (500, -900, {}), (4, 1, {"reward_range": (1, 5)})]
)
def test_the_better_arm_wins_on_any_scale(scale, shift, settings):
    random = np.random.default_rng(0)

    def draw(arms, batch):
        return shift + scale * (random.random(len(arms)) < np.array([0.1, 0.2])[arms])

    assert [winner(follow_the_leader(random, draw, 40, 500, **settings)) for _ in range(10)] == [1] * 10


def test_intervals_cover_the_truth_at_every_look():
    random, rates, missed = np.random.default_rng(0), np.array([0.2, 0.5]), np.zeros(3)
    for _ in range(60):
        evidence, misses = evidence_of(2, explore=0.2), np.zeros(3, dtype=bool)
        for _ in range(10):
            evidence.add(observe(random, [0.1, 0.9], lambda arms: random.random(len(arms)) < rates[arms], 100))
            comparison = evidence.compare(BOTH)
            # An even split earns 0.35, and this one 0.47.
            truths = rates, 0.12, rates - rates[comparison.leader]
            found = evidence.values(), evidence.gain(), comparison.gaps
            misses |= [
                ((truth < each.low) | (each.high < truth)).any() for truth, each in zip(truths, found, strict=True)
            ]
        missed += misses
    assert missed.max() <= 3
    assert evidence.gain().value == pytest.approx(0.12, abs=0.06)


@pytest.mark.parametrize(("rates", "verdict"), [([0.5, 0.5, 0.5], "equivalent"), ([0.4, 0.52, 0.52], "running")])
def test_equivalence_needs_every_pair_within_the_margin(rates, verdict):
    random, evidence = np.random.default_rng(0), evidence_of(3)
    evidence.add(observe(random, [1 / 3] * 3, lambda arms: random.random(len(arms)) < np.array(rates)[arms], 20_000))
    assert evidence.compare(np.arange(3), margin=0.06).verdict == verdict


def test_how_observations_are_split_makes_no_difference():
    random = np.random.default_rng(0)
    seen = observe(random, [0.2, 0.8], lambda arms: random.random(len(arms)), 200)
    whole, pieces = evidence_of(2), evidence_of(2)
    whole.add(seen)
    for start, end in ((0, 1), (1, 1), (1, 77), (77, 200)):
        pieces.add(Observations._make(column[start:end] for column in seen))
    for read in (Evidence.values, Evidence.gain, lambda each: each.compare(BOTH).gaps):
        assert np.array(read(pieces)) == pytest.approx(np.array(read(whole)))


@pytest.mark.parametrize(("counts", "flagged"), [((0, 500, 500), True), ((320, 345, 335), False)])
def test_an_even_split_that_was_not_delivered_is_a_mismatch(counts, flagged):
    evidence, third = evidence_of(3), np.full(1000, 1 / 3)
    evidence.add(Observations(np.repeat(np.arange(3), counts), np.zeros(1000), third, third, np.full(1000, 3)))
    assert (0 in evidence.mismatched(np.arange(3))) == flagged


def test_an_arm_that_is_sent_the_best_visitors_does_not_win_by_them():
    random, evidence, size = np.random.default_rng(0), evidence_of(2), 40_000
    keen = random.random(size) < 0.5
    # Keen visitors mostly get arm 0, though arm 1 is better for everyone.
    arms = np.where(random.random(size) < 0.95, ~keen, keen).astype(int)
    rewards = (random.random(size) < 0.1 + 0.5 * keen + 0.15 * arms) * 1.0
    evidence.add(
        Observations(arms, rewards, np.where(arms == ~keen, 0.95, 0.05), np.full(size, 0.05), np.full(size, 2))
    )
    assert evidence.values().value.argmax() == 0
    assert evidence.compare(BOTH)[:2] == ("winner", 1)
