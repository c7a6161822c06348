import numpy as np
import pytest

import polyarm as pa


def test_each_row_has_the_propensity_of_its_own_turn():
    """Untried arms take turns, so three tie, then two, and then one is left."""
    arms, propensities = pa.Bandit(["a", "b", "c"], pa.AdaptiveUCB(), seed=0).decide_many(3)
    assert sorted(arms) == ["a", "b", "c"]
    assert propensities == pytest.approx([1 / 3, 1 / 2, 1])


def test_a_batch_that_spreads_out_is_logged_as_it_was_drawn(taught):
    rewards = {arm: [1] * wins + [0] * (100 - wins) for arm, wins in {"a": 12, "b": 11, "c": 9}.items()}
    bandit = taught(pa.Floor(pa.AdaptiveUCB()), **rewards)
    stated = bandit.probabilities()["b"]
    arms, propensities = bandit.decide_many(30_000)
    shown = np.array(arms)[:, None] == bandit.arms
    assert stated == pytest.approx(0.1 / 3)
    assert shown[:, 1].mean() > 1.5 * stated
    assert np.unique(propensities.round(9)) == pytest.approx([0.1 / 3, 0.9 + 0.1 / 3])
    # Weighted by true propensities, every arm stands for the whole batch. The standard error is at most 0.031.
    assert (shown / propensities[:, None]).mean(axis=0) == pytest.approx([1, 1, 1], abs=0.1)


@pytest.mark.parametrize(
    "text",
    ["Floor(AdaptiveUCB())", "Thompson()", "Floor(AdaptiveUCB(Linear()))", "Thompson(Kernel())", "PerContext(Exp3())"],
)
def test_a_batch_is_the_same_as_row_by_row(rng, text):
    bandit = pa.Bandit(["gone", "a", "b", "c"], text, seed=0)
    contexts = [{"size": int(size)} for size in rng.integers(5, size=150)] if bandit.policy.contextual else None
    bandit.update_many(rng.choice(bandit.arms, 150), rng.random(150) < 0.3, contexts)
    bandit.remove_arm("gone")
    single = pa.Bandit.from_bytes(bandit.to_bytes())
    arms, propensities = bandit.decide_many(contexts or 150)
    for context, arm, propensity in zip(contexts or [None] * 150, arms, propensities, strict=True):
        assert single.probabilities(context)[arm] == pytest.approx(propensity, abs=1e-6)
        assert single.decide(context)[0] == arm


def test_a_batch_may_be_empty():
    arms, propensities = pa.Bandit(2, pa.AdaptiveUCB()).decide_many(0)
    assert (arms, propensities.shape) == ([], (0,))


@pytest.mark.parametrize("asked", [-1, 2.5, None, "many", [{"age": 1}, {"age": float("inf")}]], ids=repr)
def test_a_refused_batch_changes_nothing(asked):
    bandit = pa.Bandit(2, pa.AdaptiveUCB(pa.Linear()), seed=0)
    before = bandit.to_bytes()
    with pytest.raises(pa.InputError):
        bandit.decide_many(asked)
    assert bandit.to_bytes() == before
