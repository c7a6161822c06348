"""The report, the log and the changes of experiments with offers and slates."""

import json
from contextlib import closing
from datetime import date

import numpy as np
import polars as pl
import pytest

import polyarm as pa
from polyarm.service.commits import group_committer
from polyarm.service.management import eligible_column
from polyarm.service.state import item_records
from polyarm.service.storage import offers
from polyarm.service.storage.schema import BY_DECISION, BY_EXPERIMENT, open_database

SEEN = [1.0, 0.5, 0.2]
RATES = {"a": 0.7, "b": 0.5, "c": 0.2, "d": 0.1, "e": 0.1, "f": 0.2}


def show(experiment, rates, rounds, arms=None):
    """Rounds of 100 slates of three. Gives the mean chance of a click on what was shown."""
    luck, chances = np.random.default_rng(0), []
    for _ in range(rounds):
        shown = [each for slate in experiment.decide_many(100, arms, n=3) for each in slate]
        chances.append([rates[each.arm] * SEEN[each.position - 1] for each in shown])
        experiment.reward_many([each.id for each in shown], luck.random(300) < chances[-1])
    return np.mean(chances)


def test_the_report_covers_the_true_gain_and_lists_the_leaders(embedded):
    shop = embedded.create("shop", explore=0.2)
    empty = shop.report()
    assert (empty.gain.value, empty.table.height, "not known yet" in str(empty)) == (None, 0, True)
    earned, baseline = show(shop, RATES, 30, list(RATES)), 0.3 * np.mean(SEEN)
    report = shop.report()
    assert 0 < report.gain.low < earned - baseline < report.gain.high
    assert 0 < report.relative_gain.low < earned / baseline - 1 < report.relative_gain.high
    assert (report.verdict, report.winner, report.arms, report.settled, report.waiting) == (None, None, [], 9000, 0)
    assert "more than a random choice" in report.explanation
    assert report.table["arm"].to_list()[:2] == ["a", "b"]
    for item in report.items:
        rows = shop.log().filter(arm=item.arm)
        top = rows.filter(position=1)["reward"]
        assert (item.decisions, item.earned, item.count) == (rows.height, rows["reward"].sum(), len(top))
        assert item.low <= RATES[item.arm] <= item.high
        assert item.value == pytest.approx(top.mean())


def test_position_bias_is_no_gain_and_makes_no_winner(embedded):
    same = dict.fromkeys(RATES, 0.4)
    shop, listed = embedded.create("shop"), embedded.create("listed", list(same), pa.Greedy())
    show(shop, same, 20, list(same))
    show(listed, same, 20)
    for report in shop.report(), listed.report():
        assert report.gain.low < 0 < report.gain.high
        assert (report.winner, report.alarms, report.settled, report.table["count"].sum()) == (None, [], 6000, 2000)
        assert report.table.filter((pl.col("low") > 0.4) | (pl.col("high") < 0.4)).is_empty()


def test_slates_of_listed_arms_find_the_winner(embedded):
    listed = embedded.create("listed", ["a", "c", "d"], explore=0.5)
    show(listed, RATES, 10)
    assert listed.report().winner == "a"


def test_a_slate_counts_once_it_is_whole_and_every_replica_reports_alike(database, reach, monkeypatch):
    monkeypatch.setattr(group_committer, "SNAPSHOT_EVERY", 500)
    monkeypatch.setattr(item_records, "MOST_ITEMS", 4)
    shop = reach(database).create("shop", policy=pa.Greedy())
    show(shop, RATES, 3, list(RATES))
    top, second = shop.decide(arms=["a", "b"], n=2, unit="ann")
    shop.reward(top.id, 1)
    assert (shop.report().settled, shop.report().compared) == (901, 299)
    shop.reward(second.id, 0)
    report = shop.report()
    assert (report.compared, len(report.items) <= 4) == (300, True)
    restarted = reach(database).experiment("shop").report()
    shop.forget(shop.decide(arms=["a"], unit="bob") and "bob")
    for other in restarted, shop.report():
        assert other.gain.model_dump() == pytest.approx(report.gain.model_dump())
        assert other.table.drop("low", "high").equals(report.table.drop("low", "high"))


def test_the_log_has_a_row_for_each_position(store, tmp_path, monkeypatch):
    monkeypatch.setattr(offers, "PAGE_BYTES", 10)
    shop, offer = store.create("shop"), {"=a": {"photo": [1.0, 2.0], "tags": ["x"]}, "é": {}}
    shop.decide({"taste": [0.5, 1], "likes": ["x", "y"]}, [7, "b"])
    assert "position" not in shop.log().columns
    slate = shop.decide({"taste": [], "likes": None}, offer, n=2, id="page")
    shop.decide({}, ["c"], n=1)
    log = shop.log()
    assert list(map(json.loads, log["eligible"])) == [[7, "b"], offer, offer, ["c"]]
    assert log[1:3].select("id", "arm", "propensity", "position").to_dicts() == [each.model_dump() for each in slate]
    assert (log["position"].to_list(), log["slate"].to_list()[:3]) == ([None, 1, 2, 1], [None, "page", "page"])
    assert log.select("context.taste", "context.likes").rows() == [([0.5, 1], ["x", "y"]), *[(None, None)] * 3]
    shop.export(tmp_path / "log.csv")
    assert pl.read_csv(tmp_path / "log.csv")["eligible"].equals(log["eligible"])


def test_registered_features_are_in_the_log_unless_they_would_swamp_it(embedded, monkeypatch):
    listed = embedded.create("listed", {"a": {"size": 1, "kind": "x"}, "b": {"size": 2}})
    listed.decide()
    listed.add_arm("c", {"size": 3})
    listed.decide(arms={"a": {"size": 9}, "c": None})
    assert list(map(json.loads, listed.log()["eligible"])) == [
        {"a": {"size": 1, "kind": "x"}, "b": {"size": 2}},
        {"a": {"size": 9, "kind": "x"}, "c": {"size": 3}},
    ]
    monkeypatch.setattr(eligible_column, "MOST_REGISTERED_BYTES", 10)
    assert list(map(json.loads, listed.log()["eligible"])) == [["a", "b"], {"a": {"size": 9}, "c": {}}]


def test_an_open_bandit_starts_an_open_catalogue(embedded):
    bandit = pa.Bandit()
    bandit.add_arm("known", {"photo": [1, 2], "since": date(1970, 1, 2)})
    shop = embedded.create("shop", bandit=bandit)
    shop.decide(arms={"known": None, "new": {"since": date(1970, 1, 1)}})
    assert json.loads(shop.log()["eligible"][0]) == {
        "known": {"photo": [1, 2], "since": "1970-01-02T00:00:00+00:00"},
        "new": {"since": "1970-01-01T00:00:00+00:00"},
    }


def test_changes_to_arms_are_refused_with_advice(store):
    shop = store.create("shop")
    for change in shop.add_arm, shop.pause_arm, shop.resume_arm, shop.retire_arm, shop.conclude:
        with pytest.raises(pa.InputError, match="open catalogue"):
            change("a")
    for change in shop.conclude, shop.reopen:
        with pytest.raises(pa.InputError, match="no winner, and serves"):
            change()
    assert len(shop.events()) == 1


def test_forget_backup_and_delete_take_the_offers_along(database, reach, tmp_path, monkeypatch):
    monkeypatch.setattr(offers, "PAGE_BYTES", 10)
    store = reach(database)
    shop = store.create("shop")
    for unit in "ann", "bob", "ann", "cy":
        for each in shop.decide(arms={f"{unit}'s": {"x": 1}, "b": {"x": 2}}, n=2, unit=unit):
            shop.reward(each.id, 1)
    assert shop.forget("ann").details == {"units": 1, "decisions": 4}
    assert {item.arm: item.decisions for item in shop.report().items} == {"b": 2, "bob's": 1, "cy's": 1}
    assert shop.bandit().summary(arms=["ann's", "b"])["count"].to_list() == [0, 2]
    store.backup(tmp_path / "copy.db")
    assert reach(tmp_path / "copy.db").experiment("shop").log().equals(shop.log())
    with closing(open_database(database)) as connection:
        assert connection.run("SELECT number FROM polyarm_offers ORDER BY number") == [(3,), (7,)]
        store.delete("shop")
        assert not any(connection.run(f"SELECT 1 FROM {table}") for table in BY_DECISION + BY_EXPERIMENT)
