import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LassoCV, PoissonRegressor, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import polyarm as pa


def exclusive_or(rng, rows):
    contexts, arms = rng.normal(size=(rows, 2)), rng.integers(2, size=rows)
    return contexts, arms, (contexts.prod(axis=1) > 0).astype(int)


@pytest.mark.parametrize(
    "model",
    [
        pa.Neural(),
        pa.Regressor(KNeighborsRegressor(n_neighbors=15)),
        pa.Regressor(make_pipeline(PolynomialFeatures(), Ridge())),
    ],
)
def test_it_learns_what_no_linear_model_can(rng, model):
    contexts, arms, best = exclusive_or(rng, 1700)
    bandit = pa.Bandit(2, pa.Greedy(model))
    bandit.update_many(arms[200:], (arms == best)[200:], contexts[200:])
    assert np.mean(bandit.choose_many(contexts[:200]) == best[:200]) > 0.88


@pytest.mark.parametrize("forgetting", [{"window": 500}, {"discount": 0.995}])
def test_a_network_that_forgets_follows_a_reversal(rng, forgetting):
    contexts, arms, best = exclusive_or(rng, 4000)
    best[2500:] = 1 - best[2500:]
    bandit = pa.Bandit(2, pa.Greedy(pa.Neural(**forgetting)))
    bandit.update_many(arms, arms == best, contexts)
    assert np.mean(bandit.choose_many(contexts[-300:]) == best[-300:]) > 0.85


def test_a_forest_resumes_exactly_from_its_bounded_rows(rng):
    contexts, arms, best = exclusive_or(rng, 333)
    bandit = pa.Bandit(2, pa.Greedy(pa.Regressor(RandomForestRegressor(n_estimators=3), budget=100)))
    for piece in np.split(np.arange(333), [250, 330]):
        bandit.update_many(arms[piece], (arms == best)[piece], contexts[piece])
        values = bandit.values_many(contexts[:9])
    assert len(bandit.to_bytes()) < 8000
    assert (pa.Bandit.from_bytes(bandit.to_bytes()).values_many(contexts[:9]) == values).all()


def test_an_estimator_that_text_cannot_spell_is_not_saved():
    with pytest.raises(pa.InputError, match="cannot be saved"):
        pa.Bandit(2, pa.Greedy(pa.Regressor(make_pipeline(Ridge())))).to_bytes()


def test_a_regressor_simulates_alike_on_any_number_of_threads():
    policy, world = pa.UCB(model=pa.Regressor(Ridge())), pa.LinearArms(2, 2, sd=0.1)
    one, two = (pa.simulate(policy, world, 150, 3, seed=0, threads=threads, last=50) for threads in (1, 2))
    assert one.summary().equals(two.summary())
    assert one.summary()["optimal"][0] > 0.8


@pytest.mark.parametrize(
    "estimator", [KNeighborsRegressor(20), make_pipeline(KNeighborsRegressor(20)), LassoCV(cv=15)], ids=repr
)
def test_a_regressor_that_needs_many_rows_gives_way_to_the_mean_until_it_has_them(estimator):
    bandit, values = pa.Bandit(1, pa.Greedy(pa.Regressor(estimator))), []
    for step in range(60):
        bandit.update(0, step % 2, [step % 2])
        values.append(bandit.values([1])[0])
    assert (values[11], values[-1]) == pytest.approx((0.5, 1), abs=0.01)


def test_a_regressor_that_can_never_be_fitted_is_named():
    bandit = pa.Bandit(1, pa.Greedy(pa.Regressor(PoissonRegressor())))
    bandit.update_many([0] * 20, [-1] * 20, [[x] for x in range(20)])
    with pytest.raises(pa.PolyarmError, match=r"PoissonRegressor.*cannot be fitted"):
        bandit.values([1])
