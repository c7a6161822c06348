"""Logs with a row for each position of a slate."""

import json

import numpy as np
import polars as pl
import pytest

import polyarm as pa
from polyarm.evaluation.log.folds import split
from polyarm.evaluation.log.reading import Columns, read_log

MEANS, SEEN = {"a": 0.2, "b": 0.3, "c": 0.4, "d": 0.5}, (1.0, 0.46)
# The best slate is d, then c.
BEST = (0.5 + 0.46 * 0.4) / 2


def taught(policy, means=MEANS):
    bandit = pa.Bandit(list(means), policy, seed=0)
    bandit.update_many(list(means), list(means.values()))
    return bandit


def logged(draw, slates=4000):
    random = np.random.default_rng(0)
    rows = [
        (arm, position, propensity, random.random() < SEEN[position - 1] * MEANS[arm])
        for _ in range(slates)
        for position, (arm, propensity) in enumerate(draw(), 1)
    ]
    return pl.DataFrame(rows, ["arm", "position", "propensity", "reward"], orient="row")


@pytest.fixture(scope="module")
def log():
    logger = taught(pa.Floor(pa.Softmax(0.2), 0.2))
    return logged(lambda: logger.decide_slate(n=2))


@pytest.mark.parametrize("estimator", ["dr", "ips", "snips"])
def test_a_log_of_decide_slate_gives_the_true_value_within_its_interval(log, estimator):
    report = pa.evaluate(log, [taught(pa.Greedy()), pa.Greedy()], position="position", estimator=estimator, seed=0)
    for low, high in report.summary()["low", "high"].rows()[1:]:
        assert low < BEST < high < low + 0.08
    assert not any("chained" in note for note in report.notes)


def test_a_bandit_is_judged_by_the_slates_that_it_would_draw(log):
    bandit = taught(pa.Split({"a": 6, "b": 2, "c": 1, "d": 1}))
    drawn = pl.DataFrame(
        [(arm, place) for _ in range(20_000) for place, (arm, _) in enumerate(bandit.decide_slate(n=2), 1)],
        ["arm", "position"],
        orient="row",
    )
    rows = log.join(drawn.group_by("arm", "position").len(), ["arm", "position"])
    by_hand = (rows["len"] / 20_000 * rows["reward"] / rows["propensity"]).mean()
    found = pa.evaluate(log, [bandit, bandit.policy], position="position", estimator="ips").summary()["value"]
    assert found[1:].to_list() == pytest.approx([by_hand] * 2, abs=0.003)


def test_chained_propensities_are_named_and_get_no_verdict():
    logger = taught(pa.Floor(pa.Softmax(0.2), 0.2))

    def chained():
        first = logger.decide()
        return first, logger.decide(arms=[arm for arm in MEANS if arm != first[0]])

    report = pa.evaluate(logged(chained), taught(pa.Greedy()), position="position", seed=0)
    assert any("chained calls of decide" in note for note in report.notes)
    assert report.summary()["verdict"][1] == "cannot tell"


def test_a_learner_is_not_misled_by_the_positions_that_arms_were_shown_in():
    """The worse arm is nearly always on top, where it earns more than the better one does below."""
    random = np.random.default_rng(0)
    swapped = np.repeat(random.random(6000) < 0.1, 2)
    position = np.tile([1, 2], 6000)
    better = (position == 2) != swapped
    reward = random.random(12_000) < np.where(better, 0.6, 0.4) * np.where(position == 1, 1, 0.3)
    log = {"arm": 1 * better, "position": position, "reward": reward, "propensity": np.where(swapped, 0.1, 0.9)}
    assert pa.evaluate(log, pa.Auto(), position="position", seed=0).best.greedy().choose() == 1


def units(position, **more):
    log = {"arm": ["a"] * len(position), "reward": [0] * len(position), "place": position, **more}
    names = {"context": ["x"] if "x" in more else None, "unit": "user" if "user" in more else None}
    return read_log(log, Columns(propensity=1, position="place", slate="page" if "page" in more else None, **names))


@pytest.mark.parametrize(
    ("position", "more", "expected"),
    [
        ([1, 2, 3, 1, 1, 2], {}, [0, 0, 0, 1, 2, 2]),
        ([2, 1, 2, 1, 2, 1], {}, [0, 0, 1, 1, 2, 2]),
        ([2, 1, 2, 1, 2], {"x": [5, 6, 6, 7, 7]}, [0, 1, 1, 2, 2]),
        ([1, 1, 1, 2, 2, 2], {"x": [5, 6, 7, 7, 5, 6]}, [0, 1, 2, 2, 0, 1]),
        ([1, 1, 2, 2], {"page": ["p", "q", "p", "q"]}, [0, 1, 0, 1]),
        ([1, 1, 2, 2], {"slate": ["p", "q", "p", "q"]}, [0, 1, 0, 1]),
        ([1, 2, 1, 2, 1, 2], {"user": ["u", "u", None, None, "u", "u"]}, [0, 0, 1, 1, 0, 0]),
    ],
)
def test_the_rows_of_a_slate_are_one_unit(position, more, expected):
    log = units(position, **more)
    assert (log.unit.tolist(), log.notes) == (expected, ())


def test_slates_that_cannot_be_found_get_a_note():
    assert "slate=" in units([1] * 10 + [2] * 10).notes[0]


def test_a_slate_stays_in_one_fold_and_counts_once_in_the_interval():
    reward = np.repeat(np.random.default_rng(0).normal(size=500), 4)
    log = {"arm": ["a"] * 2000, "reward": reward, "position": [1, 2, 3, 4] * 500}
    folds = split(read_log(log, Columns(propensity=1, position="position")), 0).of_row.reshape(-1, 4)
    assert (folds == folds[:, :1]).all()
    low, high = pa.evaluate(log, pa.Uniform(), propensity=1, position="position").summary()["low", "high"].row(1)
    assert high - low == pytest.approx(2 * 1.96 * reward.std() / np.sqrt(500), rel=0.1)


@pytest.mark.parametrize(("least", "quantile"), [(0.1, 1.96), (0.05, 2.24)])
def test_an_adaptive_log_of_slates_has_wider_intervals_only_without_an_even_share(least, quantile):
    reward = np.random.default_rng(0).normal(size=4000)
    log = {"arm": ["a"] * 4000, "reward": reward, "position": [1, 2] * 2000, "propensity": [least] + [1.0] * 3999}
    low, high = pa.evaluate(log, pa.Uniform(), position="position", adaptive=True).summary()["low", "high"].row(0)
    assert high - low == pytest.approx(2 * quantile / np.sqrt(4000), rel=0.05)


def test_an_experiments_slates_and_offers_need_no_names(tmp_path):
    random, rows = np.random.default_rng(0), []
    for visit in range(900):
        offer = {f"{kind}{visit}": {"kind": kind} for kind in MEANS}
        single = visit % 3 == 0
        for place, arm in enumerate(random.permutation(list(offer))[: 1 if single else 2]):
            row = {"unit": None, "eligible": json.dumps(offer), "arm": str(arm), "propensity": 0.25, "settled": True}
            slate = {"position": None if single else place + 1, "slate": None if single else f"s{visit}"}
            rows.append(row | slate | {"reward": int(arm[0] in "cd"), "context.device": "phone"})
    frame = pl.DataFrame(rows, infer_schema_length=None).cast({"unit": pl.String})
    frame.write_csv(tmp_path / "log.csv")
    for source in frame, tmp_path / "log.csv":
        log = read_log(source, Columns())
        assert (log.position[:5].tolist(), log.unit[:5].tolist()) == ([0, 0, 1, 0, 1], [0, 1, 1, 2, 2])
        best = pa.evaluate(source, seed=0).best
        assert best.choose({"device": "phone"}, {"x": {"kind": "a"}, "y": {"kind": "d"}}) == "y"
