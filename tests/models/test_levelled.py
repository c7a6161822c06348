import numpy as np
import pytest

import polyarm as pa


def lead(model, arms, rewards, batch):
    """How far arm 1 is thought to be ahead, with a choice between batches."""
    bandit = pa.Bandit(2, pa.Greedy(model))
    for start in range(0, len(arms), batch):
        bandit.choose()
        bandit.update_many(arms[start : start + batch], rewards[start : start + batch])
    return bandit.values()[1] - bandit.values()[0]


@pytest.mark.parametrize("batch", [10, 1000])
@pytest.mark.parametrize("level", [np.linspace(0, 2, 6000), np.repeat([0.0, 1.5], 3000)], ids=["ramp", "jump"])
def test_an_arm_that_is_played_more_as_the_level_rises_gains_nothing_by_it(rng, level, batch):
    arms = (rng.random(6000) < np.repeat([0.5, 0.02], 3000)).astype(int)
    rewards = level + 0.3 * arms + rng.normal(size=6000)
    assert lead(pa.Pooled(), arms, rewards, batch) < 0
    assert lead(pa.Levelled(), arms, rewards, batch) == pytest.approx(0.3, abs=0.12)


def test_a_still_level_changes_nothing(rng):
    arms = rng.integers(2, size=4000)
    rewards = 0.3 * arms + rng.normal(size=4000)
    assert lead(pa.Levelled(), arms, rewards, 10) == pytest.approx(lead(pa.Pooled(), arms, rewards, 10), abs=0.002)


def test_a_batch_counts_before_the_next_choice_as_it_does_after(rng):
    bandit = pa.Bandit(2, pa.Greedy(pa.Levelled()))
    for arms, level in ([0, 1] * 500, 0), ([0] * 1000, 5):
        bandit.update_many(arms, level + rng.normal(size=1000))
        before = bandit.values()
        bandit.choose()
        assert bandit.values() == pytest.approx(before)
    assert before == pytest.approx({0: 5, 1: 5}, abs=0.2)


def test_a_model_with_bounded_rewards_is_refused():
    with pytest.raises(pa.InputError, match="any real reward"):
        pa.Levelled(pa.Beta())
