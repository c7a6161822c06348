"""Logs whose arms have features, or come and go."""

import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow
import pytest

import polyarm as pa
from polyarm.evaluation.log.reading import Columns, read_log

OPTIONS = {"eligible": "offer", "context": "likes", "seed": 0}
KINDS = ["hat", "hat", "shoe", "shoe"]
NEW = {"new hat": {"kind": "hat"}, "new shoe": {"kind": "shoe"}}


def visits(rows=2400, items=None, seed=0):
    """Four items on offer, one shown at random. The two of the kind that the visitor likes pay 0.7, the others 0.1.

    So a random choice is worth 0.4, and the best policy 0.7. Without a count of `items`, none is offered twice.
    """
    random, found = np.random.default_rng(seed), []
    for row in range(rows):
        numbers = 4 * (row if items is None else random.integers(items // 4, size=4)) + np.arange(4)
        offer = {f"i{numbers[place]}": {"kind": KINDS[place]} for place in random.permutation(4)}
        likes, arm = KINDS[random.integers(4)], list(offer)[random.integers(4)]
        reward = int(random.random() < (0.7 if offer[arm]["kind"] == likes else 0.1))
        found.append({"likes": likes, "offer": offer, "arm": arm, "reward": reward, "propensity": 0.25})
    return found


def by_name(log):
    return [row | {"offer": list(row["offer"])} for row in log]


def kinds_of(log):
    return {name: features for row in log for name, features in row["offer"].items()}


def covers(report, row, value):
    return report.summary()["low"][row] < value < report.summary()["high"][row]


def fitted(log, arms=None):
    bandit = pa.Bandit(arms, pa.Greedy(pa.Sparse()), seed=0)
    for row in log:
        bandit.update(row["arm"], row["reward"], {"likes": row["likes"]}, features=row["offer"][row["arm"]])
    return bandit


@pytest.mark.parametrize("items", [None, 40])
def test_the_usual_candidates_are_a_random_choice_and_auto_which_ships_for_new_items(items):
    report = pa.evaluate(visits(items=items), **OPTIONS)
    assert report.summary()["policy"].to_list() == ["logged", "Uniform()", "Auto()"]
    assert covers(report, 1, 0.4)
    assert covers(report, 2, 0.7)
    shipped = pa.Bandit.from_bytes(report.best.to_bytes()).greedy()
    assert [shipped.choose({"likes": kind}, NEW) for kind in ("hat", "shoe")] == list(NEW)


@pytest.mark.parametrize("items", [None, 40])
def test_a_fitted_open_bandit_gets_the_value_worked_out_by_hand(items):
    log, bandit = visits(600, items), fitted(visits(400, items, seed=1))
    chances = [bandit.probabilities({"likes": row["likes"]}, row["offer"])[row["arm"]] for row in log]
    by_hand = np.mean([chance * row["reward"] / 0.25 for chance, row in zip(chances, log, strict=True)])
    assert pa.evaluate(log, bandit, estimator="ips", **OPTIONS).summary()["value"][1] == pytest.approx(by_hand)
    apart = pa.evaluate(by_name(log), bandit, estimator="ips", arm_features=kinds_of(log), **OPTIONS)
    assert apart.summary()["value"][1] == pytest.approx(by_hand)


def test_a_bandit_that_learned_from_features_is_refused_on_a_log_without_them():
    with pytest.raises(pa.InputError, match="learned from the arms' 'kind'"):
        pa.evaluate(by_name(visits(50)), fitted(visits(10)), **OPTIONS)


@pytest.mark.parametrize("learns", [True, False])
def test_a_logger_that_learns_is_noticed_though_no_item_is_shown_twice(learns):
    random = np.random.default_rng(0)
    chances, pays = np.where(random.random(1000) < 0.85, 0.85, 0.05), np.linspace(0.4 - 0.3 * learns, 0.4, 1000)
    log = pl.DataFrame(by_name(visits(1000))).with_columns(propensity=chances, reward=random.random(1000) < pays)
    assert any("adaptive" in note for note in pa.evaluate(log, pa.Uniform(), **OPTIONS).notes) == learns


def test_the_reward_model_uses_the_features_of_items_that_it_never_saw():
    report = pa.evaluate(visits(), fitted(visits(400, seed=1)), estimator="dm", **OPTIONS)
    assert report.summary()["value"][1] == pytest.approx(0.7, abs=0.06)


@pytest.mark.parametrize("items", [120, 40])
def test_a_policy_that_cannot_use_features_goes_by_names_with_a_note(items):
    log = [row | {"reward": int(int(row["arm"][1:]) % 4 == 0)} for row in visits(1800, items)]
    report = pa.evaluate(log, pa.Greedy(), **OPTIONS)
    assert report.summary()["value"][1] > 0.8
    assert "Greedy() cannot use the arms' features, and went by their names alone." in report.notes
    assert report.best.values(arms=["i0", "i1", "never met"])["i0"] == 1


def test_always_and_a_table_are_judged_in_a_wide_log():
    log = by_name(visits(300, items=200))
    offers_it = np.array(["i0" in row["offer"] for row in log])
    shows_it, reward = np.array([row["arm"] == "i0" for row in log]), np.array([row["reward"] for row in log])
    chances = np.where(offers_it, shows_it, 0.25)
    table = {
        name: [(name == "i0") if "i0" in row["offer"] else 0.25 * (name in row["offer"]) for row in log]
        for name in {name for row in log for name in row["offer"]}
    }
    candidates = [pa.Always("i0"), pl.DataFrame(table, strict=False)]
    values = pa.evaluate(log, candidates, estimator="ips", **OPTIONS).summary()["value"]
    assert values[1:].to_list() == pytest.approx([np.mean(chances * reward) / 0.25] * 2)


def test_memory_follows_the_offers_and_not_the_catalogue():
    log = pl.DataFrame(by_name(visits(12_000)))
    tracemalloc.start()
    report = pa.evaluate(log, pa.Uniform(), estimator="snips", **OPTIONS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert report.summary()["value"][1] == pytest.approx(log["reward"].mean())
    assert peak < 12_000 * 48_000 / 10


def test_wrong_propensities_raise_the_alarm_though_no_item_is_shown_twice():
    report = pa.evaluate(visits(600), pa.Uniform(), propensity=0.1, **OPTIONS)
    assert "the average arm appears 2.50 times" in report.notes[0]


def test_an_executor_gives_the_same_result():
    log = [row | {"position": 1 + index % 2} for index, row in enumerate(visits(600))]
    options = OPTIONS | {"position": "position", "policies": [pa.Auto(), pa.Greedy(), pa.Uniform()]}
    with ThreadPoolExecutor(2) as threads:
        assert pa.evaluate(log, executor=threads, **options).summary().equals(pa.evaluate(log, **options).summary())


@pytest.mark.parametrize("options", [{"estimator": "replay"}, {"propensity": "estimate"}])
def test_what_needs_a_column_for_each_arm_is_refused_on_a_large_catalogue(options):
    with pytest.raises(pa.InputError, match="takes 10,000 arms, and the table has 12,000"):
        pa.evaluate(visits(3000), pa.Auto(), **OPTIONS, **options)


def test_replay_refuses_features():
    with pytest.raises(pa.InputError, match="Replay cannot use the arms' features"):
        pa.evaluate(visits(50), pa.Auto(), estimator="replay", **OPTIONS)


OFFERS = [{"a": {"price": 1.5, "tags": ["x"]}, "7": {"price": 2.0, "tags": ["y"]}}, {"b": {"price": 3.0, "tags": []}}]
LISTED = [[{"arm": name, **features} for name, features in offer.items()] for offer in OFFERS]


def written(rows, form, folder):
    frame, path = pl.DataFrame(rows, infer_schema_length=None), folder / "log"
    if form == "csv":
        frame.with_columns(Offer=pl.Series([json.dumps(row["Offer"]) for row in rows])).write_csv(path)
    elif form == "csv of pandas":
        pd.DataFrame(rows).to_csv(path, index=False)
    elif form in ("jsonl", "json"):
        path.write_text(json.dumps(rows) if form == "json" else "\n".join(map(json.dumps, rows)))
    elif form == "parquet":
        frame.write_parquet(path)
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    frames = {"rows": rows, "columns": columns, "pandas": pd.DataFrame(rows), "polars": frame}
    return (frames | {"arrow": frame.to_arrow()}).get(form, path)


def offers_in(source):
    log = read_log(source, Columns(propensity=0.5, eligible="offer"))
    names = ([log.arms[arm] for arm in log.offer(row)] for row in range(len(log)))
    return [dict(zip(each, log.offers.features(row), strict=True)) for row, each in enumerate(names)]


@pytest.mark.parametrize("cells", [OFFERS, LISTED], ids=["by name", "listed"])
@pytest.mark.parametrize(
    "form", ["rows", "columns", "pandas", "polars", "arrow", "csv", "csv of pandas", "jsonl", "json", "parquet"]
)
def test_offers_are_read_from_every_kind_of_table(cells, form, tmp_path):
    rows = [{"arm": arm, "reward": 1, "Offer": cell} for arm, cell in zip("ab", cells, strict=True)]
    assert offers_in(written(rows, form, tmp_path)) == OFFERS


def test_null_is_padding_where_offers_were_structs_and_otherwise_an_arm_with_no_features():
    frame = pl.DataFrame([{"arm": arm, "reward": 1, "offer": cell} for arm, cell in zip("ab", OFFERS, strict=True)])
    assert offers_in(frame.to_dicts()) == OFFERS
    offer = {"a": {"price": 1}, "b": None}
    assert offers_in({"arm": ["a", "b"], "reward": [0, 0], "offer": [offer] * 2}) == [offer] * 2


def test_offers_may_be_maps_or_hold_numpy_values():
    kind = pyarrow.map_(pyarrow.string(), pyarrow.struct([("x", pyarrow.int64())]))
    maps = pyarrow.array([[("7", {"x": 1}), ("b", {"x": 2})]], kind)
    assert offers_in(pyarrow.table({"arm": ["b"], "reward": [0], "offer": maps})) == [{"7": {"x": 1}, "b": {"x": 2}}]
    offer = {np.int64(7): {"photo": np.array([1.0, 2.0]), "score": np.float32(0.5)}}
    assert offers_in([{"arm": 7, "reward": 0, "offer": offer}]) == [{"7": {"photo": [1, 2], "score": 0.5}}]


def test_json_lines_may_name_more_items_than_a_table_has_columns(tmp_path):
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, visits(3000))))
    assert len(read_log(tmp_path / "log.jsonl", Columns(eligible="offer")).arms) == 12_000


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ({}, "is not among"),
        ('{"a": ', "not JSON"),
        ([{"price": 1}], "does not name an arm"),
        ([{"arm": "a"}, {"arm": "a"}], "more than once"),
        ({"a": {"photo": [1, 2, 3]}}, "The arm 'a': .*'photo'"),
        ({"a": {"photo": "none"}}, "The arm 'a': .*'photo'"),
        ({"a": 3}, "The arm 'a'"),
    ],
)
def test_a_bad_offer_is_refused_with_its_row(cell, message):
    log = {"arm": ["a", "a"], "reward": [0, 1], "offer": [{"a": {"photo": [1, 2]}}, cell]}
    with pytest.raises(pa.InputError, match=f"row 1: .*{message}"):
        pa.evaluate(log, propensity=1, eligible="offer")


def catalogue(rows=5000, items=60):
    """No column of offers. Even items are on sale and pay 0.6, and the others 0.1."""
    random = np.random.default_rng(0)
    item = random.integers(items, size=rows)
    log = {"item": item, "reward": random.random(rows) < np.where(item % 2, 0.1, 0.6)}
    return log, {"item": list(range(items + 1)), "sale": [number % 2 == 0 for number in range(items + 1)]}


@pytest.mark.parametrize("policy", [pa.Auto(), pa.Greedy(pa.Linear())])
def test_arm_features_are_learned_from_and_shipped(policy):
    log, features = catalogue()
    report = pa.evaluate(log, policy, arm="item", propensity=1 / 60, arm_features=features, seed=0)
    assert covers(report, 1, 0.6)
    assert not any("names alone" in note for note in report.notes)
    bandit = report.best
    bandit.add_arm("new", {"sale": True})
    bandit.add_arm("old", {"sale": False})
    values = bandit.values()
    assert values["new"] > values["old"] + 0.2
    assert 0 in values


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (pl.DataFrame({"name": [1], "sale": [0]}), "called 'arm' or 'item'"),
        ({"arm": [1]}, "only the arms' names"),
        ({"arm": [1, 1], "sale": [0, 1]}, "row 1: The arm '1' is repeated"),
        ({"x": {"sale": 1}}, "shows none of those"),
        ({1: {"sale": 1}, 2: {"sale": "yes"}}, "arm_features: The arm '2'"),
        (3, "Expected a table"),
    ],
)
def test_bad_arm_features_are_refused(features, message):
    with pytest.raises(pa.InputError, match=message):
        pa.evaluate(catalogue()[0], arm="item", propensity=1 / 60, arm_features=features)
