"""What models make of the encoder's dates."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import polyarm as pa

MODELS = pytest.mark.parametrize("model", [pa.Linear(), pa.Logistic(), pa.Neural()], ids=repr)
HOUR, DAY, YEAR = timedelta(hours=1), timedelta(days=1), timedelta(days=365)
START = datetime(2024, 1, 1, 11, 30)


def times(start, span, count, seed=0):
    return pl.Series([start + span * share for share in np.random.default_rng(seed).random(count).tolist()])


def taught(model, seen, rewards):
    bandit = pa.Bandit(["a"], pa.Greedy(model))
    bandit.update_many(["a"] * len(seen), np.asarray(rewards, float), contexts=pl.DataFrame({"t": seen}))
    return lambda asked: bandit.values_many(pl.DataFrame({"t": asked}))[:, 0]


@MODELS
@pytest.mark.parametrize("span", [HOUR, 3 * DAY, YEAR], ids=str)
def test_any_other_date_and_a_missing_one_are_valued_near_the_rewards_seen(model, span):
    seen = times(START, span, 500).sort()
    others = pl.concat([times(START - reach, 2 * reach, 500, 1) for reach in (30 * DAY, 3 * YEAR, 200 * YEAR)])
    for rewards in seen.dt.hour() > 12, seen > START + span / 2, np.random.default_rng(2).random(500) < 0.5:
        values = taught(model, seen, rewards)(others.extend_constant(None, 1))
        assert values.min() > -0.5
        assert values.max() < 1.5


@MODELS
@pytest.mark.parametrize(
    ("span", "truth"),
    [
        (3 * DAY, lambda t: t.dt.hour() >= 12),
        (60 * DAY, lambda t: t.dt.weekday() == 3),
        (3 * YEAR, lambda t: t.dt.month().is_between(7, 9)),
        (-70 * YEAR, lambda t: (2024 - t.dt.year()) / 70),
    ],
    ids=["hour", "weekday", "season", "birth"],
)
def test_each_part_of_a_date_can_be_learned(model, span, truth):
    seen, asked = times(START, span, 1000), times(START, span, 500, 1)
    expected = truth(asked).cast(float).to_numpy()
    errors = taught(model, seen, truth(seen))(asked) - expected
    assert np.mean(errors**2) < 0.1 * expected.var()


def test_a_time_of_day_is_not_extrapolated_either():
    seen = times(START, HOUR, 500).dt.time()
    values = taught(pa.Linear(), seen, seen.dt.hour() == 12)(times(START, DAY, 100).dt.time())
    assert (values.min(), values.max()) == pytest.approx((0, 1), abs=0.02)
