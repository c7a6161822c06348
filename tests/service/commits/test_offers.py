"""Offers and slates: what is answered, what is learned, and what is refused."""

from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import polyarm as pa
from polyarm.service import limits
from polyarm.service.state.learner import Learner

OFFER = {"boot": {"price": 95, "tags": ["sale"], "photo": [0.5, 1]}, "cap": {"price": 12}, "hat": None}


@pytest.fixture
def lessons(monkeypatch):
    """The arm, reward, features and position of each row that a Bandit is taught from a log."""
    taught, update_many = [], pa.Bandit.update_many

    def spy(bandit, arms, rewards, contexts=None, propensities=None, features=None, positions=None):
        update_many(bandit, arms, rewards, contexts, propensities, features, positions)
        if propensities is not None:
            taught.extend(
                zip(arms, rewards, features or [None] * len(arms), positions or [None] * len(arms), strict=True)
            )

    monkeypatch.setattr(pa.Bandit, "update_many", spy)
    return taught


def test_an_offer_is_names_a_dict_or_a_table_and_names_keep_their_type(store):
    shop, table = store.create("shop"), {"arm": [7, 8], "price": [1.5, None], "photo": [[1, 2], [3, 4]]}
    assert shop.decide(arms=np.array([7])).arm == 7
    assert shop.decide(arms={"7": {"photo": np.ones(2)}}).arm == "7"
    for offer in {7: {"price": 1}, 8: None}, pl.DataFrame(table), pd.DataFrame(table), [{"arm": 7}, {"arm": 8}]:
        assert {each.arm for each in shop.decide(arms=offer, n=2)} == {7, 8}
    assert shop.decide(arms=["a"]).position is None


def test_a_slate_has_an_id_for_each_position_and_a_repeat_logs_nothing(store):
    shop = store.create("shop")
    slate = shop.decide({"likes": ["hats"], "taste": [0.1, 0.2]}, OFFER, n=3, id="page")
    assert [each.position for each in slate] == [1, 2, 3]
    assert ({each.arm for each in slate}, len({each.id for each in slate})) == (set(OFFER), 3)
    assert shop.decide({}, ["other"], n=1, id="page") == slate
    assert shop.decide_many([{}, {}], OFFER, ids=["page", "page"], n=3) == [slate, slate]
    single = shop.decide({}, OFFER, id="one")
    assert shop.decide({}, ["other"], id="one") == single
    for name, n in ("page", None), ("one", 2), (slate[1].id, None):
        with pytest.raises(pa.InputError, match="belongs to a"):
            shop.decide({}, OFFER, id=name, n=n)
    with pytest.raises(pa.InputError, match="id of a slate"):
        shop.reward("page", 1)
    assert [shop.reward(slate[1].id, 1), shop.reward(slate[1].id, 1)] == ["accepted", "duplicate"]
    assert shop.log()["reward"].to_list() == [None, 1, None, None]


def test_a_returning_unit_gets_a_fresh_recommendation(embedded):
    shop = embedded.create("shop")
    first, again = (shop.decide(arms=["old"], unit="ann") for _ in range(2))
    assert (first.id != again.id, shop.decide(arms=["new"], unit="ann").arm) == (True, "new")
    listed = embedded.create("listed", 3)
    slates = [listed.decide(unit="ann", n=2) for _ in range(2)]
    kept = listed.decide(unit="ann")
    assert len({each.id for each in [*slates[0], *slates[1], kept]}) == 5
    assert listed.decide(unit="ann") == kept


def test_each_row_is_learned_with_its_features_and_position(embedded, clock, lessons):
    shop, when = embedded.create("shop", wait="1h"), datetime(2030, 1, 1, tzinfo=UTC)
    offer = {"a": {"since": when, "photo": [1, 2]}, 7: {"tags": ["x"]}}
    slate = shop.decide(arms=offer, n=2)
    shop.decide(arms=["plain"])
    shop.reward(slate[1].id, 1)
    clock.advance(3600)
    shop.bandit()
    top, second = (each.arm for each in slate)
    assert lessons == [(top, 0, offer[top], 1), (second, 1, offer[second], 2), ("plain", 0, None, None)]


def test_items_that_are_offered_once_are_chosen_by_their_features(store):
    shop, random = store.create("shop"), np.random.default_rng(0)
    for turn in range(30):
        offer = {f"{turn}-{kind}": {"kind": kind} for kind in random.permutation(["good", "poor", "bad"])}
        shown = [each for slate in shop.decide_many(10, offer, n=2) for each in slate]
        shop.reward_many([each.id for each in shown], [each.arm.endswith("good") for each in shown])
    assert shop.bandit().rank(arms={"x": {"kind": "bad"}, "y": {"kind": "good"}}) == ["y", "x"]
    assert (shop.report().alarms, shop.bandit().arms) == ([], [])


def test_the_explored_share_reaches_every_arm_at_every_position(embedded):
    shop = embedded.create("shop", policy=pa.Greedy(), explore=0.3)
    for reward, arm in enumerate("abcd"):
        shop.reward(shop.decide(arms=[arm]).id, reward)
    shown = [each for slate in shop.decide_many(3000, list("abcd"), n=2) for each in slate]
    counts = Counter((each.arm, each.position, round(each.propensity, 9)) for each in shown)
    expected = {(arm, place, 0.775 if arm == "dc"[place - 1] else 0.075) for arm in "abcd" for place in (1, 2)}
    assert counts == pytest.approx({key: 3000 * key[2] for key in expected}, abs=70)


BAD = [
    ({}, "open catalogue"),
    ({"arms": []}, "at least 1"),
    ({"arms": {}}, "at least 1"),
    ({"arms": ["a", "a"]}, "more than once"),
    ({"arms": [7, "7"]}, "more than once"),
    ({"arms": [{"arm": "a"}, {"arm": "a"}]}, "more than once"),
    ({"arms": [{"price": 1}]}, "needs 'arm'"),
    ({"arms": {"a": {"arm": 1}}}, "cannot be called 'arm'"),
    ({"arms": {"a": {"new": 1}, "b": {"photo": [1, 2, 3]}}}, "'b': Feature 'photo' has held 2-number vector"),
    ({"arms": {"a": {"new": 1}, "b": {"new": "one"}}}, "'b': Feature 'new' has held number"),
    ({"arms": {"a": {"tags": [1]}}}, "has held tag"),
    ({"arms": {"a": {"photo": [1, float("nan")]}}}, "'a': Feature 'photo'"),
    ({"arms": ["a"], "n": 2}, "only 1 are eligible"),
    ({"arms": ["a"], "n": 0}, "greater than or equal to 1"),
    ({"arms": range(200), "n": 101}, "less than or equal to 100"),
    ({"arms": range(20_001)}, "at most 20000"),
    ({"arms": {arm: {"text": "x" * 2000} for arm in range(4300)}}, "8 MiB"),
    ({"arms": {"a": {f"v{n}": np.ones(8000) for n in range(3)}}}, "shorter vectors"),
    (
        {"arms": {"a": dict.fromkeys(map(str, range(200)), 1)}, "context": dict.fromkeys(map(str, range(99)), 1)},
        "pairs",
    ),
    ({"arms": ["a"], "context": [1.0] * 40 + [None]}, "one vector"),
]


def test_a_bad_offer_is_refused_and_changes_nothing(store):
    shop = store.create("shop")
    first, events = shop.decide(arms=OFFER), shop.events()
    for request, words in BAD:
        with pytest.raises(pa.InputError, match=words):
            shop.decide(**request)
    with pytest.raises(pa.InputError, match="at most 10,000 decisions"):
        shop.decide_many(5001, OFFER, n=2)
    assert shop.events() == events
    shop.reward_many([first.id, shop.decide(arms={"a": {"new": ["tag"]}}).id], [1, 0])
    assert (shop.report().settled, shop.log().height, shop.report().alarms) == (2, 2, [])


def test_a_refused_batch_teaches_no_replica_a_kind(database, reach):
    one = reach(database).create("shop")
    one.reward(one.decide({"age": 1}, OFFER).id, 1)
    with pytest.raises(pa.InputError, match=r"decisions\.1"):
        one.decide_many([{"x": 1}, {"age": "old"}], {"a": {"y": [1, 2]}})
    other = reach(database).experiment("shop")
    request = {"x": "text"}, {"a": {"y": [1, 2, 3]}}
    other.reward(other.decide(*request).id, 1)
    one.reward(one.decide(*request).id, 1)
    with pytest.raises(pa.InputError, match="3-number vector"):
        one.decide({}, {"a": {"y": [1, 2]}})
    for replica in one, other:
        assert replica.bandit().summary(*request)["count"].to_list() == [2]
        assert replica.report().alarms == []


def test_large_offers_are_served_and_drawn_outside_the_commit(file, serve, reach, monkeypatch):
    shop, random = reach(serve(file)).create("shop"), np.random.default_rng(0)
    vectors = {f"item {arm}": {"photo": random.normal(size=384)} for arm in range(100)}
    many = {arm: {"score": arm / 5000, "tags": ["a", str(arm % 9)]} for arm in range(5000)}
    shown = shop.decide({"taste": random.normal(size=384)}, vectors, n=10)
    draw, slow = Learner.draw, []
    monkeypatch.setattr(Learner, "draw", lambda self, *given: (slow.append(self.budget.slow), draw(self, *given))[1])
    shown += shop.decide({}, many, n=10)
    slow.clear()
    shown += shop.decide({}, many, n=10)
    shop.reward_many([each.id for each in shown], [1] * 30)
    shop.bandit()
    assert (slow, shop.report().settled, shop.report().alarms) == ([True], 30, [])


@pytest.mark.parametrize("arms", [None, list(OFFER)])
def test_a_policy_that_cannot_use_features_refuses_them_and_takes_names(embedded, arms):
    shop = embedded.create("shop", arms, pa.UCB())
    with pytest.raises(pa.InputError, match=r"UCB.* cannot use the features"):
        shop.decide(arms=OFFER, n=2)
    assert [event.kind for event in shop.events()] == ["create"]
    for each in shop.decide(arms=dict.fromkeys(OFFER), n=3):
        shop.reward(each.id, 1)
    assert shop.bandit().summary()["count"].to_list() == [1, 1, 1]
    shop.set_policy(pa.Auto())
    shop.reward(shop.decide(arms=OFFER).id, 1)
    with pytest.raises(pa.InputError, match="cannot use the features"):
        shop.set_policy(pa.UCB())
    shop.set_policy(pa.Greedy(pa.Sparse()))
    assert shop.bandit().summary(arms=OFFER)["count"].sum() == 4


def test_a_policy_that_names_arms_cannot_serve_an_open_catalogue(embedded):
    with pytest.raises(pa.InputError, match="cannot serve an open catalogue"):
        embedded.create("shop", policy=pa.Split({"a": 0.5, "b": 0.5}))


def test_a_bare_embedding_counts_as_one_feature(embedded):
    shop = embedded.create("shop")
    shop.reward(shop.decide(np.ones(384), {"a": dict.fromkeys(map(str, range(20)), 1)}).id, 1)
    assert shop.bandit().summary(arms=["a"])["count"].to_list() == [1]


def test_listed_arms_take_up_features_late_and_keep_their_log(store):
    listed = store.create("listed", [1, 2, 3])
    decisions = listed.decide_many([{"x": 1}] * 1200)
    listed.reward_many([each.id for each in decisions], [each.arm == 2 for each in decisions])
    listed.pause_arm(3)
    offer = {"1": {"score": 0.1}, "2": {"score": 0.2}, "3": {"score": 0.9}}
    assert {each.arm for each in listed.decide({"x": 1}, offer, n=2)} == {1, 2}
    assert listed.bandit().summary()["count"].sum() == 1200
    with pytest.raises(pa.InputError, match="no arm 'other'"):
        listed.decide({}, {"other": {"score": 1}})
    with pytest.raises(pa.InputError, match="'score' has held number"):
        listed.add_arm(4, {"score": "high"})


def test_an_offer_may_not_clash_with_registered_features(embedded):
    listed = embedded.create("listed", {"a": {"photo": [1, 2]}, "b": {}})
    with pytest.raises(pa.InputError, match="vector of 2 numbers"):
        listed.decide(arms={"b": {"photo": [1, 2, 3]}})
    assert len(listed.events()) == 1


def test_a_concluded_winner_tops_every_slate(embedded):
    listed = embedded.create("listed", ["a", "b", "c"])
    listed.conclude("b")
    top, second = listed.decide(n=2)
    assert (top.arm, top.propensity, second.arm in "ac") == ("b", 1, True)
    assert listed.log()["eligible"].to_list() == ['["b"]', '["a","c"]']


def test_a_long_vector_in_a_context_is_learned_or_refused_at_once(embedded):
    context = {"text": np.ones(limits.FEATURES + 1)}
    auto = embedded.create("auto", 2)
    auto.reward(auto.decide(context).id, 1)
    assert auto.bandit().summary()["count"].sum() == 1
    with pytest.raises(pa.InputError, match="shorter vectors"):
        embedded.create("linear", 2, pa.UCB(model=pa.Linear())).decide(context)
