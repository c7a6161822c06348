import numpy as np
import pytest

import polyarm as pa

GRID = np.linspace(-1.5, 1.5, 7)


def taught(model, contexts, rewards):
    bandit = pa.Bandit(["a"], pa.Greedy(model), seed=0)
    bandit.update_many(["a"] * len(rewards), rewards, contexts=contexts)
    return bandit


def wave(rows, features=1, noise=0.3):
    random = np.random.default_rng(0)
    contexts = random.uniform(-2, 2, (rows, features))
    return contexts, np.sin(2 * contexts[:, 0]) + noise * random.normal(size=rows)


def along_first_feature(bandit, features=1):
    return bandit.values_many(np.column_stack([GRID, np.zeros((GRID.size, features - 1))]))[:, 0]


def test_noise_averages_out_far_beyond_the_budget():
    bandit = taught(pa.Kernel(budget=32), *wave(40_000, noise=2))
    assert along_first_feature(bandit) == pytest.approx(np.sin(2 * GRID), abs=0.15)


def test_one_feature_is_found_among_twenty():
    bandit = taught(pa.Kernel(), *wave(1500, features=20))
    assert along_first_feature(bandit, 20) == pytest.approx(np.sin(2 * GRID), abs=0.2)


@pytest.mark.parametrize(("factor", "shift"), [(1e-40, 0), (1e40, 0), (3600, 1.7e9)])
def test_units_of_features_and_rewards_do_not_matter(factor, shift):
    contexts, rewards = wave(150)
    plain = along_first_feature(taught(pa.Kernel(), contexts, rewards))
    bandit = taught(pa.Kernel(), contexts * factor + shift, rewards * factor + shift)
    assert (bandit.values_many(GRID[:, None] * factor + shift)[:, 0] - shift) / factor == pytest.approx(plain, abs=1e-3)


def test_a_feature_that_never_varied_has_no_effect():
    contexts, rewards = wave(300)
    bandit = taught(pa.Kernel(), np.column_stack([contexts, np.full(300, 7.0)]), rewards)
    assert along_first_feature(bandit, 2) == pytest.approx(along_first_feature(taught(pa.Kernel(), contexts, rewards)))


def test_a_few_contexts_seen_over_and_over_get_their_own_means():
    random = np.random.default_rng(0)
    kinds = random.integers(3, size=60_000)
    rewards = (random.random(kinds.size) < np.array([0.1, 0.5, 0.2])[kinds]).astype(float)
    bandit = taught(pa.Kernel(budget=64), np.eye(3)[kinds], rewards)
    assert bandit.values_many(np.eye(3))[:, 0] == pytest.approx(
        [rewards[kinds == k].mean() for k in range(3)], abs=2e-3
    )


def test_one_enormous_reward_leaves_the_estimates_finite():
    contexts, rewards = wave(200)
    rewards[-1] = 1e50
    assert np.isfinite(along_first_feature(taught(pa.Kernel(), contexts, rewards))).all()


@pytest.mark.parametrize("forgetting", [{"discount": 0.99}, {"window": 200}])
def test_forgetting_follows_a_reversal(forgetting):
    contexts, rewards = wave(3000, noise=0.1)
    rewards[2400:] *= -1
    bandit = taught(pa.Kernel(**forgetting), contexts, rewards)
    assert along_first_feature(bandit) == pytest.approx(-np.sin(2 * GRID), abs=0.2)


@pytest.mark.parametrize("given", [{"budget": 3}, {"budget": 10.5}, {"budget": 10**6}, {"discount": 0.9, "window": 5}])
def test_bad_parameters_are_refused(given):
    with pytest.raises(pa.InputError, match=next(iter(given))):
        pa.Kernel(**given)
