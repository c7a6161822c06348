import numpy as np
import pytest
from scipy import stats

import polyarm as pa


def test_one_success_against_one_failure_is_five_to_one(taught):
    for rule in pa.Thompson, pa.ProbabilityMatching:
        bandit = taught(rule(pa.Beta()), a=[1], b=[0])
        assert bandit.probabilities()["a"] == pytest.approx(5 / 6, abs=1e-6)
        assert bandit.choose_many(40_000).count("a") / 40_000 == pytest.approx(5 / 6, abs=0.007)


def test_a_discount_fades_every_arms_data_and_leaves_the_prior_whole(taught):
    values = taught(pa.Greedy(pa.Beta(discount=0.5)), a=[1], b=[1, 1]).values()
    assert values == pytest.approx({"a": (1 + 0.25) / (2 + 0.25), "b": (1 + 1.5) / (2 + 1.5)})
    assert taught(pa.Greedy(pa.Beta(2, 6, discount=0.5)), a=[1], b=[0] * 5000).values()["a"] == 0.25


@pytest.mark.parametrize("rows", [3, 7, 8, 30])
def test_a_window_holds_the_last_updates_of_all_arms(rng, rows):
    arms, rewards = rng.integers(3, size=rows), rng.normal(size=rows)
    bandit = pa.Bandit(3, pa.Greedy(pa.Normal(mean=1, sd=2, noise=3, window=7)))
    bandit.update_many(arms, rewards)
    for arm, value in bandit.values().items():
        kept = rewards[-7:][arms[-7:] == arm]
        assert value == pytest.approx((1 / 4 + kept.sum() / 9) / (1 / 4 + kept.size / 9))


def test_a_window_follows_its_arms_when_one_is_removed(taught):
    bandit = taught(pa.Greedy(pa.Beta(window=3)), a=[1], b=[1], c=[1])
    bandit.remove_arm("a")
    bandit.update_many(["c", "c"], [1, 1])
    assert bandit.values() == {"b": 0.5, "c": 0.8}


def test_a_strong_prior_moves_less_than_a_weak_one(taught):
    assert taught(pa.Greedy(pa.Beta([1, 100], [1, 100])), a=[1] * 8, b=[1] * 8).values() == {"a": 0.9, "b": 108 / 208}


def test_a_posterior_variance_of_a_hundredth_draws_with_sd_a_tenth():
    bandit = pa.Bandit(2, pa.Thompson(pa.Normal(mean=[0, 0.1], sd=[0.1, 1e-9], noise=1)), seed=0)
    assert bandit.choose_many(40_000).count(0) / 40_000 == pytest.approx(stats.norm.sf(1), abs=0.007)


def test_the_summary_holds_the_posteriors_own_interval(taught):
    row = taught(pa.Thompson(pa.Beta()), a=[1, 0, 0, 0], b=[]).summary().row(0, named=True)
    low, high = stats.beta(2, 4).interval(0.95)
    assert row == pytest.approx(
        {"arm": "a", "count": 4, "value": 1 / 3, "low": low, "high": high, "probability_best": 1 / 3}, abs=1e-5
    )


def chances_by_quantiles(laws):
    """The mean, over each arm's quantiles, of the chance that all the others lie below."""
    grid = (np.arange(40_000) + 0.5) / 40_000
    return [np.prod([b.cdf(a.ppf(grid)) for b in laws if b is not a], axis=0).mean() for a in laws]


@pytest.mark.parametrize(
    ("alphas", "betas"),
    [
        ([1, 1, 1], [1, 1, 1]),
        ([35, 50, 54, 24, 1], [3045, 2968, 3007, 3014, 1]),
        ([0.05, 0.5, 2], [3, 40, 900]),
        ([3e7, 3.0005e7, 3], [7e7, 7e7, 9]),
        ([5e8, 5.0004e8], [5e8, 5e8]),
        ([1, 1, 2], [1e6, 10, 1e3]),
    ],
)
def test_beta_chances_of_being_best_match_brute_force(alphas, betas):
    chances = pa.Bandit(len(alphas), pa.ProbabilityMatching(pa.Beta(alphas, betas))).probabilities()
    assert list(chances.values()) == pytest.approx(chances_by_quantiles(list(map(stats.beta, alphas, betas))), abs=3e-5)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_normal_chances_of_being_best_match_brute_force(rng, offset):
    for _ in range(8):
        means, sds = offset + rng.normal(size=6) * 10 ** rng.uniform(-3, 0), 10 ** rng.uniform(-4, 1, size=6)
        chances = pa.Bandit(6, pa.ProbabilityMatching(pa.Normal(means, sds, 1))).probabilities()
        assert list(chances.values()) == pytest.approx(
            chances_by_quantiles(list(map(stats.norm, means, sds))), abs=3e-5
        )


def test_one_wide_arm_among_thousands_of_narrow_ones():
    chances = pa.Bandit(5001, pa.ProbabilityMatching(pa.Normal(0, [3] + [1] * 5000, 1))).probabilities()
    highest = stats.norm.ppf(((np.arange(40_000) + 0.5) / 40_000) ** (1 / 5000))
    assert chances[0] == pytest.approx(stats.norm.sf(highest / 3).mean(), abs=3e-5)


def test_shapes_below_one_are_drawn_as_their_probabilities_say():
    bandit = pa.Bandit(3, pa.Thompson(pa.Beta([0.001, 0.002, 0.004], 0.001)), seed=0)
    shares = np.bincount(bandit.choose_many(60_000)) / 60_000
    assert shares == pytest.approx(list(bandit.probabilities().values()), abs=0.008)


@pytest.mark.parametrize("policy", [pa.Thompson(), pa.UCB(), pa.Auto()])
def test_a_steady_arm_does_not_lock_out_a_risky_better_one(policy, rng):
    bandit = pa.Bandit(["steady", "risky"], policy, seed=0)
    bandit.update("risky", 0)
    for _ in range(5000):
        arm = bandit.choose()
        bandit.update(arm, 0.5 if arm == "steady" else float(rng.random() < 0.7))
    assert bandit.summary()["count"][1] > 2500


@pytest.mark.parametrize("model", ["Linear(window=5)", "Linear(1, window=5)", "Logistic(window=5)", "Beta(window=5)"])
def test_arms_whose_rows_have_all_left_the_window_tie_exactly(rng, model):
    contextual = not model.startswith("Beta")
    for _ in range(30):
        bandit, asked = pa.Bandit(3, f"UCB(model={model})"), rng.normal(size=(20, 2)) if contextual else 1
        bandit.update_many([0, 1] * 3 + [2] * 6, rng.random(12), rng.normal(size=(12, 2)) if contextual else None)
        for table in bandit.values_many(asked), bandit.probabilities_many(asked):
            assert table[:, 0].tolist() == table[:, 1].tolist()
