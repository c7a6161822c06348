import numpy as np
import pytest
from scipy import integrate, special, stats

import polyarm as pa
from polyarm.models.sparse.surprise import Surprise


@pytest.mark.parametrize(("paid", "mean", "variance"), [(True, -5, 1), (False, -5, 0.1), (True, 0, 16), (False, 2, 4)])
def test_a_click_moves_the_log_odds_to_their_exact_posterior(paid, mean, variance):
    def moment(power):
        def density(f):
            return stats.norm.pdf(f, mean, variance**0.5) * special.expit(f if paid else -f) * f**power

        return integrate.quad(density, mean - 10 * variance**0.5, mean + 10 * variance**0.5)[0]

    surprise, (mass, first, second) = Surprise(), map(moment, range(3))
    surprise.of_chance(paid, mean, variance)
    gain = variance / surprise._whole
    assert mean + gain * surprise._error == pytest.approx(first / mass, abs=1e-4)
    assert variance * (1 - gain) == pytest.approx(second / mass - (first / mass) ** 2, rel=1e-4)


def fitted(rows, model=None):
    """From (arm, reward, context, features)."""
    arms, rewards, contexts, features = zip(*rows, strict=True)
    bandit = pa.Bandit(policy=pa.Greedy(model or pa.Sparse()))
    bandit.update_many(arms, rewards, None if contexts[0] is None else contexts, features=features)
    return bandit


def test_it_finds_the_pair_of_fields_that_matters_among_others():
    random = np.random.default_rng(0)

    def row(city, kind):
        context = {"city": f"c{city}"} | {f"n{j}": f"v{random.integers(5**j + 1)}" for j in range(5)}
        features = {"kind": f"k{kind}", "noise": random.normal(), "shelf": f"s{random.integers(30)}"}
        return random.integers(10**6), random.random() < (0.6 if city % 3 == kind else 0.1), context, features

    bandit = fitted([row(random.integers(9), random.integers(3)) for _ in range(8000)])
    for city, kind in np.ndindex(9, 3):
        _, _, context, features = row(city, kind)
        assert bandit.values(context, {"x": features})["x"] == pytest.approx(0.6 if city % 3 == kind else 0.1, abs=0.12)


def test_a_match_counts_for_values_that_it_has_never_seen():
    def row(step, same):
        return step, same, {"wants": f"v{step}"}, {"tags": [f"v{step if same else -1 - step}", "other"]}

    bandit = fitted([row(step, step % 2 == 0) for step in range(600)])
    values = bandit.values({"wants": "new"}, {"a": {"tags": ["new", "other"]}, "b": {"tags": ["newer", "other"]}})
    assert values["a"] > 0.8 > 0.4 > values["b"]


@pytest.mark.parametrize(
    "pair",
    [
        lambda wanted, item: (f"i{item}", {"query": f"W{wanted}"}, {"title": f"A fine w{item}"}),
        lambda wanted, item: (item, {"last": wanted}, None),
        lambda wanted, item: (f"i{item}", {"seen": [str(wanted), "x"]}, {"id": item}),
    ],
    ids=["case", "name", "numeral"],
)
def test_values_match_however_they_are_spelled(pair):
    numbers, bandit = np.random.default_rng(0).integers(10**9, size=(601, 2)).tolist(), pa.Bandit()
    for step, (wanted, other) in enumerate(numbers[1:]):
        arm, context, features = pair(wanted, other if step % 2 else wanted)
        bandit.update(arm, step % 2 == 0, context, features=features)
    asked = [pair(numbers[0][0], item) for item in numbers[0]]
    same, other = (bandit.values(context, {arm: features})[arm] for arm, context, features in asked)
    assert same > 0.8 > 0.2 > other


@pytest.mark.parametrize(("item", "user"), [(8, 6), (200, 200), (1500, 5)])
def test_it_learns_the_product_of_two_embeddings(item, user):
    random = np.random.default_rng(0)
    images = [random.normal(size=(2, size)) for size in (user, item)]

    def row(step):
        tastes, traits = random.normal(size=(2, 2))
        return step, tastes @ traits, {"taste": tastes @ images[0]}, {"photo": traits @ images[1]}

    bandit, rows = fitted([row(step) for step in range(1200)]), [row(-1) for _ in range(100)]
    predicted = [bandit.values(context, {"x": features})["x"] for _, _, context, features in rows]
    assert np.corrcoef(predicted, [reward for _, reward, _, _ in rows])[0, 1] > 0.9


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e4, -1e9)])
def test_a_hump_is_learned_in_any_units(scale, offset):
    random = np.random.default_rng(0)
    rows = [
        (step, offset + scale * (np.sin(x) + random.normal(0, 0.3)), None, {"x": x * scale + offset})
        for step, x in enumerate(random.uniform(0, np.pi, 3000))
    ]
    points = [0.3, 1.0, 1.6, 2.2, 2.8]
    values = fitted(rows).values(arms={x: {"x": x * scale + offset} for x in points})
    assert (np.array(list(values.values())) - offset) / scale == pytest.approx(np.sin(points), abs=0.12)


def clicks_by_score(steps=2000):
    random = np.random.default_rng(0)
    return [[step, float(random.random() < x), None, {"x": x}] for step, x in enumerate(random.random(steps).tolist())]


@pytest.mark.parametrize("row", [0, 3, 500])
@pytest.mark.parametrize("wild", ["reward", "feature"])
def test_one_wild_value_does_no_lasting_harm(wild, row):
    rows = clicks_by_score()
    rows[row][1 if wild == "reward" else 3] = 1e6 if wild == "reward" else {"x": 999999.0}
    values = fitted(rows).values(arms={"low": {"x": 0.2}, "high": {"x": 0.8}})
    assert values == pytest.approx({"low": 0.2, "high": 0.8}, abs=0.08)


def test_a_number_that_starts_in_a_narrow_range_is_scaled_afresh():
    start = [[-step, 0.0, None, {"x": step * 1e-6}] for step in range(1, 50)]
    values = fitted(start + clicks_by_score()).values(arms={"low": {"x": 0.2}, "high": {"x": 0.8}})
    assert values == pytest.approx({"low": 0.2, "high": 0.8}, abs=0.08)


@pytest.mark.parametrize("model", [pa.Sparse(), pa.Sparse(discount=0.998)], ids=repr)
def test_it_forgets_what_has_changed(model):
    random = np.random.default_rng(0)
    rates = [(0.5, 0.1)] * 20_000 + [(0.1, 0.5)] * 2000
    rows = [("ab"[step % 2], random.random() < rate[step % 2], None, None) for step, rate in enumerate(rates)]
    assert fitted(rows, model).values(arms=["a", "b"]) == pytest.approx({"a": 0.1, "b": 0.5}, abs=0.1)


def test_an_arms_interval_is_about_as_wide_as_its_count_says():
    random = np.random.default_rng(0)
    rates = {"a": 0.1, "b": 0.3, "c": 0.6, "d": 0.4}
    rows = [(arm, random.random() < rate, None, None) for _ in range(1000) for arm, rate in rates.items()]
    summary, rate = fitted(rows, pa.Sparse(discount=1)).summary(arms=list(rates)), np.array(list(rates.values()))
    assert summary["count"].to_list() == [1000] * 4
    assert (summary["high"] - summary["low"]).to_list() == pytest.approx(
        3.92 * (rate * (1 - rate) / 1000) ** 0.5, rel=0.3
    )


def test_auto_does_not_settle_on_the_first_price_that_sells():
    prices, random, earned = np.arange(5, 65, 5), np.random.default_rng(0), []
    chances = special.expit(1.5 - 0.06 * prices)
    for seed in range(8):
        bandit = pa.Bandit({arm: {"price": price} for arm, price in enumerate(prices)}, seed=seed)
        for _ in range(2000):
            arm = bandit.choose()
            bandit.update(arm, prices[arm] * (random.random() < chances[arm]))
        earned.append((prices * chances)[bandit.greedy().choose()])
    assert min(earned) > 0.85 * (prices * chances).max()


def test_it_runs_on_plain_vectors_in_a_simulation():
    policies = [pa.UCB(model=pa.Sparse()), pa.Uniform()]
    sparse, uniform = pa.simulate(policies, pa.LogisticArms(4, 3), 2000, 4, seed=0).summary()["regret"]
    assert sparse < uniform / 5
