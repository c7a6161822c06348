import numpy as np
import pytest
from scipy import special, stats

import polyarm as pa


def ridge_oracle(contexts, rewards, weights, ridge, x):
    rows, x = np.column_stack([np.ones(len(contexts)), contexts]), np.append(1, x)
    precision = ridge * np.eye(x.size) + rows.T @ (rows * weights[:, None])
    return x @ np.linalg.solve(precision, rows.T @ (weights * rewards)), x @ np.linalg.solve(precision, x)


def widths(bandit, x):
    """Each arm's sqrt(xᵀA⁻¹x), but for a factor that all share."""
    summary = bandit.summary(x)
    return (summary["high"] - summary["low"]).to_numpy()


@pytest.mark.parametrize(("arms", "features"), [(3, 1), (3, 3), (4, 21)])
@pytest.mark.parametrize("forgetting", [{}, {"discount": 0.97}, {"window": 25}])
def test_linucb_chooses_as_a_naive_one_does(rng, arms, features, forgetting):
    bandit = pa.Bandit(arms, pa.UCB(1.5, pa.Linear(ridge=2, **forgetting)), seed=0)
    contexts, rewards, played = rng.normal(1, 2, (120, features)), rng.normal(size=120), np.zeros(120, int)
    for t, x in enumerate(contexts):
        age = np.arange(t)[::-1]
        weights = forgetting.get("discount", 1.0) ** age * (age < forgetting.get("window", np.inf))
        mean, variance = np.transpose(
            [ridge_oracle(contexts[:t], rewards[:t], weights * (played[:t] == a), 2, x) for a in range(arms)]
        )
        assert list(bandit.values(x).values()) == pytest.approx(mean, abs=1e-9)
        played[t] = bandit.choose(x)
        scores = mean + 1.5 * np.sqrt(variance)
        assert scores[played[t]] == pytest.approx(scores.max())
        bandit.update(played[t], rewards[t], x)


@pytest.mark.parametrize("model", [pa.Linear(), pa.Logistic(), pa.Neural()])
def test_a_unix_time_or_cents_are_as_good_as_standardised_features(rng, model):
    contexts, arms = rng.normal(size=(400, 2)), rng.integers(2, size=400)
    rewards = rng.random(400) < special.expit(np.where(arms, 2, -2) * contexts.sum(axis=1))
    raw = contexts * [86_400, 25_000] + [1.8e9, 100_000]
    values = []
    for rows in contexts, raw:
        bandit = pa.Bandit(2, pa.Greedy(model))
        bandit.update_many(arms, rewards, rows)
        values.append(bandit.values_many(rows))
    assert values[1] == pytest.approx(values[0], abs=1e-5)
    assert np.mean(values[0].argmax(axis=1) == (contexts.sum(axis=1) > 0)) > 0.9


@pytest.mark.parametrize(("factor", "shift"), [(0.001, 0), (1000, 0), (1, 1e6)])
def test_the_rewards_units_do_not_matter(rng, factor, shift):
    contexts, arms = rng.normal(size=(300, 3)), rng.integers(2, size=300)
    rewards = contexts[:, 0] * arms + rng.normal(size=300)
    plain, other = (pa.Bandit(2, pa.Thompson(pa.Linear())) for _ in range(2))
    plain.update_many(arms, rewards, contexts)
    other.update_many(arms, rewards * factor + shift, contexts)
    assert other.probabilities_many(contexts) == pytest.approx(plain.probabilities_many(contexts), abs=1e-4)


@pytest.mark.parametrize("model", [pa.Linear(), pa.Linear(ridge=1), pa.Linear(ridge=1e-9)])
def test_identical_and_constant_features_keep_variances_positive_for_a_million_steps(model):
    x = np.random.default_rng(0).normal(size=20_000) * 1000
    table = {"x": x, "same": x, "constant": np.full(x.size, 7.0), "label": np.where(x > 0, "up", "down")}
    result = pa.simulate(pa.Thompson(model), pa.LabelledTable(table), 1_000_000, 1, seed=0, last=1000)
    assert result.summary()["optimal"][0] > 0.97
    bandit, rows = pa.Bandit(1, pa.Thompson(model)), np.column_stack([x, x, np.full(x.size, 7.0)])
    for _ in range(50):
        bandit.update_many(np.zeros(x.size, int), x + np.sin(x), rows)
    assert 0 < widths(bandit, [500.0, 500.0, 7.0])[0] < 0.1
    assert bandit.values([500.0, 500.0, 7.0])[0] == pytest.approx(500, abs=0.1)


@pytest.mark.parametrize("ridge", [1, None])
@pytest.mark.parametrize("forgetting", [{"discount": 0.99}, {"window": 100}])
def test_a_silent_features_uncertainty_returns_to_the_priors_and_stops(rng, ridge, forgetting):
    bandit = pa.Bandit(["used", "never"], pa.Thompson(pa.Linear(ridge, **forgetting)))

    def share_of_prior(rows, loud):
        contexts = rng.normal(size=(rows, 2)) * [1, loud]
        bandit.update_many(["used"] * rows, contexts.sum(axis=1) + rng.normal(size=rows), contexts)
        used, never = widths(bandit, [0.0, 1000.0])
        return used / never, never

    assert share_of_prior(500, loud=1)[0] < 0.3
    share, prior = share_of_prior(100_000, loud=0)
    assert share == pytest.approx(1, abs=0.01)
    assert share_of_prior(100_000, loud=0) == pytest.approx((1, prior), rel=0.5)


def test_a_feature_that_appears_late_spoils_nothing(rng):
    bandit, sizes = pa.Bandit(["a"], pa.Greedy(pa.Linear())), rng.normal(size=300)
    bandit.update_many(["a"] * 300, 3 * sizes, [{"size": size} for size in sizes])
    bandit.update_many(["a"] * 300, 3 * sizes + 5, [{"size": size, "sale": "yes"} for size in sizes])
    assert bandit.values({"size": 1})["a"] == pytest.approx(3, abs=0.05)
    assert bandit.values({"sale": "yes", "size": 1})["a"] == pytest.approx(8, abs=0.05)


@pytest.mark.parametrize("level", [0, -5])
def test_logistic_recovers_the_true_rates_even_when_clicks_are_rare(rng, level):
    contexts = rng.normal(size=(100_000, 2))
    rates = special.expit(level + contexts @ [1.0, -0.5])
    bandit = pa.Bandit(1, pa.Greedy(pa.Logistic()))
    bandit.update_many(np.zeros(100_000, int), rng.random(100_000) < rates, contexts)
    assert np.median(np.abs(bandit.values_many(contexts[:500])[:, 0] / rates[:500] - 1)) < 0.07


@pytest.mark.parametrize("features", [1, 14, 40, 150])
@pytest.mark.parametrize("rows", [7, 33, 100])
def test_many_rows_at_once_give_the_textbook_posterior(rng, features, rows):
    """Sizes on either side of the blocks in which products are taken."""
    contexts, arms, rewards = rng.normal(size=(500, features)), rng.integers(2, size=500), rng.normal(size=500)
    bandit = pa.Bandit(2, pa.Thompson(pa.Linear(ridge=3)))
    bandit.update_many(arms, rewards, contexts)
    asked = rng.normal(size=(rows, features))
    asked[3] = asked[2]
    z, ones = np.column_stack([np.ones(500), contexts]), np.column_stack([np.ones(rows), asked])
    means, variances, unexplained = [], [], rewards.var()
    for arm in range(2):
        own, paid = z[arms == arm], rewards[arms == arm]
        inverse = np.linalg.inv(3 * np.eye(features + 1) + own.T @ own)
        weights = inverse @ own.T @ paid
        means.append(ones @ weights)
        variances.append(np.einsum("ij,jk,ik->i", ones, inverse, ones))
        unexplained += np.sum((paid - own @ weights) ** 2) + 3 * weights @ weights
    expected = stats.norm.cdf((means[0] - means[1]) / np.sqrt(sum(variances) * unexplained / 501))
    np.testing.assert_allclose(bandit.probabilities_many(asked)[:, 0], expected, atol=2e-5)


@pytest.mark.parametrize("text", ["Floor(Thompson(Linear()))", "Fenced(Restarting(Thompson(Logistic())))"])
def test_a_batch_of_questions_equals_its_rows_and_leaves_nothing_behind(rng, text):
    bandit, contexts = pa.Bandit(3, text), rng.normal(size=(96, 20))
    bandit.update_many(rng.integers(3, size=96), rng.integers(2, size=96), contexts)
    rows = [list(bandit.probabilities(context).values()) for context in contexts]
    np.testing.assert_allclose(bandit.probabilities_many(contexts), rows, atol=1e-9)
    assert list(bandit.probabilities(contexts[-1]).values()) == rows[-1]
