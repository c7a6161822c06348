import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import polyarm as pa
from polyarm.bandit import changing_arms
from polyarm.bandit.arms import names as arms_module

USER = {"user": "u1", "age": 31}
OFFER = {
    "boot": {"kind": "shoe", "price": 95, "score": 0.7, "tags": ["sale", "winter"], "photo": np.array([1.0, 2, 3])},
    "cap": {"kind": "hat", "price": 12, "score": 0.2},
}


def taught(features, steps=600, bandit=None):
    """No name comes twice. `features(good, random)` describes an item that pays, or one that does not."""
    random, bandit = np.random.default_rng(0), bandit or pa.Bandit(seed=0)
    for step in range(steps):
        good = step % 2 == 0
        bandit.update(f"item {step}", float(random.random() < (0.8 if good else 0.1)), features=features(good, random))
    return bandit.values(arms={"good": features(True, random), "poor": features(False, random)})


def sentence(good, random):
    return {"title": f"{'Warm' if good else 'thin'} coat, number {random.integers(10**9)}"}


FEATURES = {
    "number": lambda good, random: {"score": 0.9 if good else 0.1},
    "whole number": lambda good, random: {"shelf": 7 if good else int(random.choice([6, 8]))},
    "category": lambda good, random: {"kind": "shoe" if good else "hat"},
    "tags": lambda good, random: {"tags": ["a" if good else "b", f"t{random.integers(50)}"]},
    "vector": lambda good, random: {"photo": random.normal(0, 0.3, 40) + good},
    "single precision": lambda good, random: {"photo": (random.normal(0, 0.3, 40) + good).astype(np.float32)},
    "bare vector": lambda good, random: random.normal(0, 0.3, 40) + good,
    "sentence": sentence,
    "time": lambda good, random: {"posted": datetime.datetime(2026, 5, 2, 9 if good else 21)},
}


@pytest.mark.parametrize("kind", FEATURES)
def test_a_new_item_is_judged_by_its_features(kind):
    assert taught(FEATURES[kind]) == pytest.approx({"good": 0.8, "poor": 0.1}, abs=0.15)


def test_a_bandit_with_a_list_of_arms_uses_offered_features_too():
    bandit, random = pa.Bandit(["a", "b"], seed=0), np.random.default_rng(0)
    for _ in range(300):
        offer = {name: {"score": random.random()} for name in "ab"}
        arm = bandit.choose(arms=offer)
        bandit.update(arm, float(random.random() < offer[arm]["score"]), features=offer[arm])
    assert bandit.choose(arms={"a": {"score": 0.1}, "b": {"score": 0.9}}) == "b"
    assert bandit.choose(arms={"a": {"score": 0.9}, "b": {"score": 0.1}}) == "a"
    with pytest.raises(pa.InputError, match="'c' is not an arm"):
        bandit.choose(arms={"c": {"score": 1}})


@pytest.mark.parametrize("policy", ["UCB()", "UCB(model=Linear())", "Uniform()", "AdaptiveUCB(Sparse())"])
def test_a_policy_that_cannot_use_offered_features_refuses_them(policy):
    for bandit in pa.Bandit(["a", "b"], policy), pa.Bandit(policy=policy):
        with pytest.raises(pa.InputError, match="cannot use the features"):
            bandit.choose(arms={"a": {"score": 0.1}, "b": {"score": 0.9}})
        with pytest.raises(pa.InputError, match="cannot use the features"):
            bandit.update("a", 1, features={"score": 0.1})
        assert bandit.choose(arms={"a": {}, "b": None}) in "ab"


def test_a_rule_of_ones_own_takes_offers_unless_it_keeps_something_by_arm():
    class Plain(pa.Scorer):
        def score(self, arm):
            return self.model.mean(arm)

    class Counting(Plain):
        def __init__(self, model, problem):
            super().__init__(model, problem)
            self.plays = np.zeros(problem.arms)

    class OverSparse(pa.Rule):
        counts: bool
        model: pa.Model = pa.Sparse()

        def start(self, problem):
            return (Counting if self.counts else Plain)(self.model, problem)

    assert (OverSparse(False).offers, OverSparse(True).offers) == (True, False)


def shop():
    bandit = pa.Bandit(seed=0)
    for step in range(20):
        arm, propensity = bandit.decide(USER, OFFER)
        bandit.update(arm, step % 3 == 0, USER, propensity, features=OFFER[arm])
    return bandit


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame, list, lambda rows: pd.DataFrame(rows).to_dict("list")])
def test_a_table_of_arms_is_the_same_offer(frame):
    rows = [{"arm": "boot", "kind": "shoe", "tags": ["sale"]}, {"arm": "cap", "kind": "hat", "tags": ["winter"]}]
    offer, bandit = {row["arm"]: {"kind": row["kind"], "tags": row["tags"]} for row in rows}, shop()
    assert bandit.values(USER, frame(rows)) == bandit.values(USER, offer)
    assert pa.Bandit(frame(rows)).arm_features == offer


def test_offered_features_add_to_the_registered_ones_and_override_them():
    bandit = shop()
    expected = [bandit.values(USER, {"new": {"kind": kind, "price": 12, "score": 0.7}}) for kind in ("hat", "shoe")]
    bandit.add_arm("new", {"kind": "hat", "price": 12})
    assert bandit.values(USER, {"new": {"score": 0.7}}) == pytest.approx(expected[0])
    assert bandit.values(USER, {"new": {"score": 0.7, "kind": "shoe"}}) == pytest.approx(expected[1])
    assert expected[0] != expected[1]


def test_registered_features_are_copied():
    features = {"tags": ["a"], "photo": np.ones(40)}
    bandit = pa.Bandit({"boot": features})
    features["tags"].append("b")
    features["photo"][:] = 0
    kept = pa.Bandit.from_bytes(bandit.to_bytes()).arm_features["boot"]
    assert (kept["tags"], kept["photo"].tolist()) == (["a"], [1] * 40)


BAD_OFFERS = {
    "0 arms are on offer": {},
    "'cap' is on offer more than once": ["cap", "boot", "cap"],
    "'7' is on offer more than once": {7: {}, "7": {}},
    "Row 1 of the table of arms: 'a' is on offer more than once": pl.DataFrame({"arm": ["a", "a"]}),
    "needs a column named 'arm'": pl.DataFrame({"item": ["a"]}),
    "'hat'.*vector of 3 numbers, but this one has 2": {"hat": {"new": "x", "photo": np.zeros(2)}},
    "'b'.*vector of 2 numbers, but this one has 4": {"a": {"sound": [1, 2]}, "b": {"sound": [1, 2, 3, 4]}},
    "'hat'.*nan at index 1": {"cap": {}, "hat": {"photo": np.array([1, np.nan, 2])}},
    "'price' is inf": {"hat": {"price": np.inf}},
    "'price' has been of the kind number": {"hat": {"price": "dear"}},
    "8,193 numbers. The limit is 8,192": {"hat": {"long": np.zeros(8193)}},
    "4,097 tags": {"hat": {"many": list(map(str, range(4097)))}},
    "one more than the limit of 2,048": {"hat": {f"f{i}": "x" for i in range(2049)}},
    "An arm is named None": [None],
    "must be a list": "cap",
    "has no arms of its own": None,
}


@pytest.mark.parametrize("message", BAD_OFFERS)
def test_a_bad_offer_is_named_and_changes_nothing(message):
    bandit = shop()
    before = bandit.to_bytes()
    for call in bandit.choose, bandit.values, lambda user, arms: bandit.decide_slate(user, 1, arms):
        with pytest.raises(pa.InputError, match=message):
            call(USER | {"fresh": 1.5}, BAD_OFFERS[message])
    assert bandit.to_bytes() == before


def test_too_many_pairs_of_features_are_refused():
    bandit, many = shop(), {f"f{i}": 0.5 for i in range(200)}
    before = bandit.to_bytes()
    with pytest.raises(pa.InputError, match="too many pairs"):
        bandit.choose(many, {"hat": many})
    assert bandit.to_bytes() == before


def test_a_refused_offer_leaves_auto_as_it_was():
    bandit = pa.Bandit(["a", "b"], seed=0)
    before = bandit.to_bytes()
    with pytest.raises(pa.InputError, match="inf"):
        bandit.choose(arms={"a": {"score": np.inf}})
    assert bandit.to_bytes() == before


def test_a_batch_is_its_rows_and_one_bad_row_stops_them_all():
    random = np.random.default_rng(0)
    arms, rewards = random.choice(["boot", "cap"], 3000).tolist(), random.integers(2, size=3000)
    users, positions = [{"user": f"u{i}"} for i in range(3000)], random.integers(1, 3, 3000)
    whole, single, features = pa.Bandit(seed=0), pa.Bandit(seed=0), [OFFER[arm] for arm in arms]
    whole.update_many(arms, rewards, pl.DataFrame(users), features=features, positions=positions)
    for row in zip(arms, rewards, users, [None] * 3000, features, positions, strict=True):
        single.update(*row)
    assert whole.values(users[5], OFFER) == single.values(users[5], OFFER)
    before = whole.to_bytes()
    with pytest.raises(pa.InputError, match=r"Row 1: .*'price'"):
        whole.update_many(["a", "b"], [1, 1], users[:2], features=[{"new": 1}, {"price": "dear"}])
    assert whole.to_bytes() == before


def test_batches_of_choices_are_their_rows():
    bandit, users = pa.Bandit(OFFER, seed=0), [{"age": age} for age in range(20, 40)]
    bandit.update_many(["boot", "cap"] * 10, [1, 0, 0, 1, 1] * 4, users)
    twin = pa.Bandit.from_bytes(bandit.to_bytes())
    assert bandit.values_many(users).tolist() == [list(twin.values(user).values()) for user in users]
    assert bandit.probabilities_many(users[:1], np.array([[False, True]])).tolist() == [[0, 1]]
    assert list(zip(*bandit.decide_many(users), strict=True)) == [twin.decide(user) for user in users]
    assert bandit.choose_many(users) == [twin.choose(user) for user in users]


@pytest.mark.parametrize("length", [3, 40])
def test_a_sequence_keeps_its_length(length):
    bandit = pa.Bandit()
    bandit.update("a", 1, np.ones(length))
    assert bandit.choose([0.5] * length, {"a"}) == "a"
    for other in length - 1, length + 1, 20:
        with pytest.raises(pa.InputError, match=f"a sequence of {length} values, .* but got {other}"):
            bandit.choose([1.0] * other, ["a"])


def test_a_batch_may_take_its_features_from_an_offer_or_from_rows_that_name_their_arms():
    offer, arms = {"a": {"kind": "x"}, "b": {"kind": "y"}}, ["a", "b", "a"]
    table, values = pl.DataFrame([{"arm": arm} | offer[arm] for arm in arms]), []
    for features in [offer[arm] for arm in arms], offer, table:
        bandit = pa.Bandit()
        bandit.update_many(arms, [1, 0, 1], features=features)
        values.append(bandit.values(arms={"new": {"kind": "x"}}))
    assert values[0] == values[1] == values[2]
    with pytest.raises(pa.InputError, match="Row 0: The reward is for 'b', but its features are those of 'a'"):
        bandit.update_many(["b", "a", "a"], [1, 0, 1], features=table)


def test_a_number_and_its_text_name_one_item():
    bandit = pa.Bandit(policy="Greedy()")
    bandit.update_many([7, "7", 8], [1, 0, 1])
    bandit.update("7", 1)
    assert bandit.values(arms=[7, "8"]) == pytest.approx({7: 2 / 3, "8": 1})
    bandit = shop()
    bandit.add_arm(7, OFFER["cap"])
    assert bandit.values(USER, ["7"])["7"] == bandit.values(USER, {"7": {}})["7"] == bandit.values(USER, [7])[7]


def test_a_time_and_its_text_are_one_value():
    bandit, evening = pa.Bandit(), datetime.datetime(2026, 5, 2, 21)
    bandit.update_many(
        ["a", "b", "c"], [1, 0, 0], features=[{"at": at} for at in (str(evening), "2026-05-04", "never")]
    )
    values = bandit.values(arms={"x": {"at": evening}, "y": {"at": evening.isoformat()}, "z": {"at": "2026-05-04"}})
    assert values["x"] == values["y"] > values["z"]


@pytest.mark.parametrize("arms", [None, ["a", "b"], {"a": {"size": 1}, "b": {"size": 2}}])
def test_a_batch_may_take_its_arms_from_an_iterator(arms):
    bandit = pa.Bandit(arms)
    bandit.update_many(iter("aba"), [1, 0, 1])
    assert bandit.summary(arms=["a", "b"])["count"].to_list() == [2, 1]


def test_a_context_is_not_left_out_in_silence():
    with pytest.raises(pa.InputError, match="uses a context, and none was given"):
        shop().update("cap", 1)


@pytest.mark.parametrize("policy", ["Auto()", "Greedy(Linear())"])
def test_a_click_on_an_item_that_was_just_removed_teaches_its_like(policy):
    bandit = pa.Bandit({"boot": {"kind": "shoe"}, "clog": {"kind": "shoe"}, "cap": {"kind": "hat"}}, policy)
    bandit.remove_arm("boot")
    bandit = pa.Bandit.from_bytes(bandit.to_bytes())
    for _ in range(10):
        bandit.update("boot", 1)
        bandit.update_many(["cap", "boot"], [0, 1])
    assert bandit.arms == ["clog", "cap"]
    assert bandit.values()["clog"] > bandit.values()["cap"] + 0.3


@pytest.mark.parametrize("arms", [list("abcd"), {name: {"size": 1} for name in "abcd"}])
def test_only_the_latest_removals_are_remembered(arms, monkeypatch):
    monkeypatch.setattr(arms_module, "MOST_GONE", 2)
    bandit = pa.Bandit(arms)
    for name in "abc":
        bandit.remove_arm(name)
    bandit.update("b", 1)
    for name in "a", "typo":
        with pytest.raises(pa.InputError, match="is not an arm"):
            bandit.update(name, 1)


def test_a_policy_that_goes_by_names_holds_those_offered_last(monkeypatch):
    monkeypatch.setattr(changing_arms, "MOST_HELD", 3)
    bandit = pa.Bandit.from_bytes(pa.Bandit(policy="Greedy()").to_bytes())
    bandit.update_many(["a", "b", "a"], [1, 0.5, 0])
    bandit.update("a", 1)
    for name in "cdef":
        assert bandit.choose(arms=[name, "a"]) == "a"
    assert bandit.values() == {"e": 0, "f": 0, "a": pytest.approx(2 / 3)}


def test_an_uncompiled_policy_goes_by_names_too():
    bandit = pa.Bandit(policy="Greedy(Regressor(Ridge()))")
    bandit.update_many(["a"], [1], [{"x": 1}])
    assert bandit.choose({"x": 1}, ["a"]) == "a"


def test_memory_stops_growing_however_many_items_pass():
    bandit, sizes = pa.Bandit(policy=pa.SoftUCB(pa.Sparse(slots=4096)), seed=0), []
    for lap in range(3):
        for step in range(2000):
            offer = {f"{lap} {step} {i}": {"kind": "ab"[i % 2]} for i in range(4)}
            arm = bandit.choose(arms=offer)
            bandit.update(arm, offer[arm]["kind"] == "a", features=offer[arm])
        sizes.append(len(bandit.to_bytes()))
    assert sizes[1] == sizes[2]
    assert bandit.values(arms={"x": {"kind": "a"}})["x"] > 0.95


def test_auto_turns_to_hashing_for_a_field_with_many_values():
    bandit, random = pa.Bandit(3, seed=0), np.random.default_rng(0)
    for value in random.integers(300, size=6000).tolist():
        arm = bandit.choose({"shop": f"s{value}"})
        bandit.update(arm, arm == value % 3, {"shop": f"s{value}"})
    chosen = bandit.greedy().choose_many([{"shop": f"s{value}"} for value in range(300)])
    assert np.mean(np.equal(chosen, np.arange(300) % 3)) > 0.97
    assert bandit.summary()["count"].sum() == 6000


@pytest.mark.parametrize("size", [1, 25])
def test_the_arms_records_go_with_auto_when_offers_come(size):
    bandit = pa.Bandit(["a", "b"], seed=0)
    bandit.update_many(["a", "b"] * 2000, np.tile([1, 1, 0, 1, 0, 0, 0, 0], 500) * size)
    values = bandit.values(arms={"a": {"score": 1.0}, "b": {"score": 1.0}})
    assert values == pytest.approx({"a": 0.25 * size, "b": 0.5 * size}, rel=0.1)
    assert bandit.summary()["count"].to_list() == [2000, 2000]


def test_records_of_rewards_on_both_sides_of_0_go_with_it_too():
    bandit = pa.Bandit(["a", "b"], seed=0)
    bandit.update_many(["a", "b"] * 1000, [1.1, 0.5, -0.9, -1.5] * 500)
    assert bandit.values(arms={"a": {"x": 1.0}, "b": {"x": 1.0}}) == pytest.approx({"a": 0.1, "b": -0.5}, abs=0.05)


def test_auto_does_not_give_up_much_that_it_learned_from_contexts():
    bandit = pa.Bandit(["a", "b"], seed=0)
    bandit.update_many(["a", "b"] * 600, [1, 0, 0] * 400, [{"x": row % 3} for row in range(1200)])
    with pytest.raises(pa.InputError, match="without losing what it has learned"):
        bandit.choose({"x": 1}, {"a": {"score": 1}})


def test_a_long_embedding_in_a_context_is_taken():
    bandit, random = pa.Bandit(["a", "b"], seed=0), np.random.default_rng(0)
    for step in range(200):
        context = {"prompt": random.normal(size=3072) + step % 2}
        arm = bandit.choose(context)
        bandit.update(arm, arm == "ab"[step % 2], context)
    assert [bandit.greedy().choose({"prompt": random.normal(size=3072) + side}) for side in (0, 1)] == ["a", "b"]


def test_a_saved_catalogue_resumes_exactly():
    bandit = shop()
    bandit.add_arm(7, {"photo": [3, 2, 1], "since": datetime.date(2026, 1, 1), "title": "Red hat"})
    copy = pa.Bandit.from_bytes(bandit.to_bytes())
    assert (copy.is_open, copy.arms, copy.untrained("Auto()").arms) == (True, [7], [7])
    for step in range(50):
        slates = [each.decide_slate(USER, 2, OFFER | {7: None}) for each in (bandit, copy)]
        assert slates[0] == slates[1]
        for each in bandit, copy:
            each.update(slates[0][1][0], step % 2, USER, features=OFFER.get(slates[0][1][0]), position=2)
