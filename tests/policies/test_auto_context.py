"""What `Auto()` does with a context, on made-up problems."""

import numpy as np
import pytest

import polyarm as pa
from polyarm.core.problem import Problem


def play(contexts, rewards, bandit=None):
    bandit = bandit or pa.Bandit(rewards.shape[1], seed=0)
    choices = []
    for context, paid in zip(contexts, rewards, strict=True):
        choices.append(bandit.choose(context))
        bandit.update(choices[-1], paid[choices[-1]], context)
    return np.array(choices), bandit


def restarts(bandit):
    return bandit._state.learner.inner.restarts


def checkerboard(rng, rows):
    """Two of five features decide which of two arms is right, in a way that no line can."""
    contexts = rng.normal(size=(rows, 5))
    return contexts, (contexts[:, 0] * contexts[:, 1] > 0).astype(int)


@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (0.001, 0), (1000, 0), (1, 100)])
def test_it_learns_what_no_line_can_whatever_the_units(rng, factor, shift):
    contexts, right = checkerboard(rng, 1500)
    choices, _ = play(contexts * [86400, 0.01, 1, 1, 1] + [1.7e9, 0, 0, 0, 0], np.eye(2)[right] * factor + shift)
    assert np.mean(choices[1000:] == right[1000:]) > 0.93


def test_a_linear_problem_gets_linear_estimates(rng):
    contexts, weights = rng.normal(size=(3000, 10)), rng.normal(size=(10, 3))
    _, bandit = play(contexts, contexts @ weights + rng.normal(size=(3000, 3)))
    far = 10 * contexts[:5]
    assert bandit.values_many(far) == pytest.approx(far @ weights, abs=4)


def test_features_of_pure_noise_leave_the_estimates_flat(rng):
    _, bandit = play(rng.normal(size=(4000, 20)), (rng.random((4000, 3)) < [0.2, 0.4, 0.6]).astype(float))
    values = bandit.values_many(rng.normal(size=(200, 20)))
    assert (values.argmax(axis=1) == 2).all()
    assert values[:, 2].std() < 0.02


@pytest.mark.parametrize("shift", [0, 100])
def test_swapped_labels_are_noticed(rng, shift):
    contexts, right = checkerboard(rng, 3500)
    right[3000:] = 1 - right[3000:]
    choices, bandit = play(contexts, np.eye(2)[right] + shift)
    assert restarts(bandit) == 1
    assert np.mean(choices[3300:] == right[3300:]) > 0.85


def test_learning_from_rare_clicks_is_not_taken_for_a_change(rng):
    contexts = rng.normal(size=(20_000, 6))
    rates = np.where(np.eye(6)[contexts.argmax(axis=1)], 0.1, 0.02)
    choices, bandit = play(contexts, (rng.random(rates.shape) < rates).astype(float))
    assert restarts(bandit) == 0
    assert np.mean(choices[-5000:] == contexts.argmax(axis=1)[-5000:]) > 0.65


def test_a_new_mix_of_familiar_contexts_is_not_taken_for_a_change(rng):
    night = np.concatenate([rng.random(3000) < 0.2, np.ones(1000, bool)])
    rates = np.where(night[:, None], [0.1, 0.2], [0.9, 0.7])
    _, bandit = play(night[:, None].astype(float), (rng.random(rates.shape) < rates).astype(float))
    assert restarts(bandit) == 0


def test_what_was_learned_without_a_context_is_kept_when_one_comes(rng):
    rewards = 100 + rng.normal(size=(600, 2)) + [0, 1]
    _, bandit = play([None] * 500, rewards[:500])
    choices, _ = play(rng.normal(size=(100, 2)), rewards[500:], bandit)
    assert choices.mean() > 0.9
    assert bandit.values([0, 0])[1] == pytest.approx(101, abs=0.2)


def test_a_saved_bandit_resumes_exactly_after_merges_and_new_categories(rng):
    numbers, right = checkerboard(rng, 1200)
    contexts = [{"x": x, "y": y, "town": f"town {step // 100}"} for step, (x, y, *_) in enumerate(numbers)]
    _, bandit = play(contexts[:750], np.eye(2)[right[:750]])
    loaded = pa.Bandit.from_bytes(bandit.to_bytes())
    for each in bandit, loaded:
        play(contexts[750:], np.eye(2)[right[750:]], each)
    assert loaded.values(contexts[0]) == bandit.values(contexts[0])


@pytest.mark.parametrize(("arms", "budget"), [(10, 192), (100, 100), (10_000, 10), (100_000, 8)])
def test_many_arms_get_smaller_kernels(arms, budget):
    policy = pa.Auto().resolve(Problem(tuple(range(arms)), features=1))
    assert policy.estimator.model.second.second == pa.Kernel(budget)


def test_a_batch_of_choices_spreads_over_similar_arms_with_features(rng):
    bandit = pa.Bandit({arm: {"price": arm} for arm in range(10)}, seed=0)
    bandit.update_many(np.arange(10), rng.normal(size=10))
    assert len(set(bandit.choose_many(1000))) > 1


def test_arms_with_features_follow_a_reversal(rng):
    rewards = np.arange(5) + rng.normal(size=(1500, 5))
    rewards[1000:] = rewards[1000:, ::-1].copy()
    choices, _ = play([None] * 1500, rewards, pa.Bandit({arm: {"price": arm} for arm in range(5)}, seed=0))
    assert np.mean(choices[1100:] == 0) > 0.9
