import numpy as np
import pytest

import polyarm as pa


def error(model, rng, own):
    """Of the estimates, where 20 arms share 10 weights and have their own of this size."""
    weights = rng.normal(size=(10, 1)) + own * rng.normal(size=(10, 20))
    contexts, arms, asked = rng.normal(size=(520, 10)), rng.integers(20, size=520), rng.normal(size=(200, 10))
    bandit = pa.Bandit(20, pa.Greedy(model))
    bandit.update_many(arms, (contexts @ weights)[np.arange(520), arms] + rng.normal(size=520), 5 + 3 * contexts)
    return np.sqrt(np.mean((bandit.values_many(5 + 3 * asked) - asked @ weights) ** 2))


@pytest.mark.parametrize(("own", "most"), [(0, 0.6), (3, 1.1)])
def test_what_arms_share_is_learned_once_and_what_they_do_not_is_no_worse(own, most):
    shared, apart = (error(model, np.random.default_rng(0), own) for model in (pa.Hierarchical(), pa.Linear()))
    assert shared < most * apart


def test_with_much_data_it_is_least_squares(rng):
    contexts, arms = rng.normal(size=(20_000, 3)), rng.integers(2, size=20_000)
    rewards = 100 + contexts @ [3, 2, 0] + arms * (1 + contexts[:, 2]) + rng.normal(size=20_000)
    bandit = pa.Bandit(2, pa.Greedy(pa.Hierarchical()))
    bandit.update_many(arms, rewards, contexts)
    rows = np.column_stack([np.ones(20_000), contexts])
    fitted = [rows[:5] @ np.linalg.lstsq(rows[arms == arm], rewards[arms == arm])[0] for arm in range(2)]
    np.testing.assert_allclose(bandit.values_many(contexts[:5]).T, fitted, atol=0.01)
