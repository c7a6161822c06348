import io
import itertools
import re

import numpy as np
import polars as pl
import pytest

import polyarm as pa

KINDS, TAGS, WORDS = ["shoe", "hat", "bag"], ["sale", "new", "old", "red", "eco"], ["fine", "warm", "cheap", "soft"]


def visitor(random):
    return {
        "user": f"u{random.integers(500)}",
        "member": bool(random.random() < 0.5),
        "age": int(random.integers(18, 70)),
        "likes": random.choice(TAGS, 2, replace=False).tolist(),
        "taste": random.normal(size=4).tolist(),
    }


def product(random):
    return {
        "price": random.uniform(0, 100),
        "kind": KINDS[random.integers(3)],
        "tags": [tag for tag in TAGS if random.random() < 0.4],
        "title": f"{WORDS[random.integers(4)]} thing {random.integers(200)}",
        "photo": random.normal(size=4).tolist(),
        "noise": random.normal(),
    }


def explained(truth, seed=0, rewards=6000, clicks=False):
    """A bandit that has seen noisy rewards for products that never come again, explained on offers of new ones."""
    random, bandit = np.random.default_rng(seed), pa.Bandit(seed=0)
    for name in range(rewards):
        context, features = visitor(random), product(random)
        mean = truth(context, features)
        reward = float(random.random() < mean) if clicks else mean + random.normal(0, 0.3)
        bandit.update(f"p{name}", reward, context, features=features)
    contexts = [visitor(random) for _ in range(800)]
    offers = [{f"n{row}-{place}": product(random) for place in range(2 + row % 2)} for row in range(800)]
    return pa.explain(bandit, contexts, rows=800, arms=offers)


def effects(explanation):
    told = explanation.arm_features().drop_nulls().filter(~pl.col("effect").is_in(["negligible", "uncertain"]))
    return {feature: (importance, effect) for feature, importance, effect in told.rows()}


@pytest.fixture(scope="module")
def shop():
    return explained(lambda user, item: 3 - item["price"] / 50 + 0.8 * (item["kind"] == "hat") * user["member"])


def test_the_planted_features_come_first_with_their_true_sizes_and_noise_is_not_told(shop):
    told = effects(shop)
    assert list(told) == ["price", "kind"]
    # A uniform price has the spread 100 / √12. Half the visitors gain 0.8 from the third of the products that are hats.
    assert told["price"] == (pytest.approx(2 / 12**0.5, rel=0.15), "falls")
    assert told["kind"][0] == pytest.approx(0.8 * (1 / 2 * 2 / 9) ** 0.5, rel=0.25)
    assert told["kind"][1].startswith("highest for hat")


def test_the_planted_interaction_is_the_only_one_and_says_for_whom(shop):
    ((feature, context, importance, effect),) = shop.interactions().rows()
    assert (feature, context, importance) == ("kind", "member", pytest.approx(0.8 * (2 / 9) ** 0.5 / 2, rel=0.25))
    sides = {side: (float(size), words) for side, size, words in re.findall(r"member = (\w+), ±(\S+): ([^;]+)", effect)}
    assert sides["true"][1].startswith("highest for hat")
    assert sides["true"][0] > 4 * sides["false"][0]


def test_the_words_the_table_and_the_picture_tell_both(shop):
    figure = shop.plot()
    figure.savefig(io.BytesIO())
    drawn = " ".join(label.get_text() for each in figure.axes for label in each.get_yticklabels())
    for told in repr(shop), shop._repr_html_(), drawn:
        assert "price" in told
        assert "kind × member" in told
        assert "noise" not in told


def test_where_offers_differ_the_winners_are_counted_and_no_arm_is_described(shop):
    assert shop.wins()["share"].sum() == pytest.approx(1)
    assert shop.features()["feature"][0] == "member"
    with pytest.raises(pa.InputError, match="its own arms"):
        shop.importances()


def test_an_effect_that_turns_with_the_context_has_a_sign_on_each_side():
    explanation = explained(lambda user, item: 3 + (item["price"] - 50) / 30 * (user["age"] - 44) / 15)
    feature, context, _, effect = explanation.interactions().row(0)
    assert (feature, context) == ("price", "age")
    assert re.fullmatch(r"where age ≤ 4\d, ±[\d.]+: falls.*; where age > 4\d, ±[\d.]+: rises.*", effect)


def test_tags_and_words_are_named_and_a_vector_is_one_feature():
    def truth(user, item):
        matched = ("eco" in user["likes"]) * ("eco" in item["tags"])
        return 3 + matched - 0.7 * ("cheap" in item["title"]) + 0.3 * np.dot(user["taste"], item["photo"])

    explanation = explained(truth)
    told = {feature: effect.partition(",")[0] for feature, (_, effect) in effects(explanation).items()}
    assert told == {"photo": "differs with the vector", "tags": "higher with eco", "title": "lower with cheap"}
    assert explanation.interactions()["feature", "context"].rows() == [("photo", "taste"), ("tags", "likes")]
    assert re.match(r"where likes has eco, ±[\d.]+: higher with eco;", explanation.interactions()["effect"][1])


@pytest.mark.parametrize("seed", [0, 1])
def test_among_noisy_clicks_only_the_planted_features_are_told(seed):
    def truth(user, item):
        return 0.35 - item["price"] / 300 + 0.3 * (item["kind"] == "hat") * user["member"]

    explanation = explained(truth, seed, clicks=True)
    told = effects(explanation)
    assert set(told) == {"price", "kind"}
    assert told["price"][1].startswith("falls")
    assert explanation.interactions()["feature", "context"].rows() == [("kind", "member")]


def test_effects_that_are_all_within_the_bandits_uncertainty_are_said_to_be(shop):
    assert "may be noise" in repr(explained(lambda user, item: 0.2, clicks=True))
    assert "may be noise" not in repr(shop)


def taught(bandit, truth, contexts, offer=None):
    for context, (arm, features) in itertools.product(contexts, (offer or dict.fromkeys(bandit.arms)).items()):
        bandit.update(arm, truth(context, arm), context, features=features)
    return bandit


def test_registered_arms_are_each_described_as_well_and_the_bandit_is_unchanged():
    arms = {f"a{size}": {"size": size, "shop": "main"} for size in range(6)}
    contexts = [{"big": bool(row % 2)} for row in range(200)]
    bandit = taught(pa.Bandit(arms), lambda user, arm: 9 + int(arm[1]) * (1 if user["big"] else -1), contexts)
    before, explanation = bandit.to_bytes(), pa.explain(bandit, contexts)
    assert dict(explanation.wins()["arm", "condition"].head(2).rows()) == {"a0": "big = false", "a5": "big = true"}
    assert explanation.importances().row(0)[:2] == ("a0", "big")
    assert explanation.interactions().row(0)[:2] == ("size", "big")
    assert explanation.arm_features().row(-1) == ("shop", None, "the same in every arm")
    assert pa.explain(bandit, contexts, arms=["a1", "a2"]).wins()["arm", "share"].rows() == [("a1", 0.5), ("a2", 0.5)]
    assert bandit.to_bytes() == before


@pytest.mark.parametrize("form", [list, pl.DataFrame, "csv"])
def test_an_id_that_auto_has_hashed_is_found_to_decide_the_arm(form, tmp_path):
    contexts = [{"user": str(row % 100), "day": row % 7} for row in range(2000)]
    bandit = taught(pa.Bandit(["a", "b"]), lambda user, arm: 5 + (int(user["user"]) % 2 == (arm == "a")), contexts)
    contexts = [each | {"user": int(each["user"])} for each in contexts]
    pl.DataFrame(contexts).write_csv(tmp_path / "users.csv")
    explanation = pa.explain(bandit, tmp_path / "users.csv" if form == "csv" else form(contexts))
    assert explanation.interactions()["feature", "context"].rows() == [("(name)", "user")]


def test_offers_are_explained_without_contexts():
    offer = {f"a{price}": {"price": price} for price in range(10)}
    bandit = taught(pa.Bandit(), lambda user, arm: 20 - int(arm[1]), [None] * 50, offer)
    table = pl.DataFrame({"arm": ["x", "y", "z"], "price": [1, 4, 8]})
    for arms in table, [table, table[1:]]:
        explanation = pa.explain(bandit, arms=arms)
        assert explanation.arm_features().row(0)[::2] == ("price", "falls")
        assert "price" in repr(explanation)
    assert explanation.wins()["arm", "share"].sort("arm").rows() == [("x", 0.5), ("y", 0.5)]


def test_bare_vectors_are_one_feature_on_each_side():
    random = np.random.default_rng(0)
    contexts, offer = random.normal(size=(100, 40)), dict(enumerate(random.normal(size=(30, 40))))
    bandit = taught(pa.Bandit(), lambda user, arm: 50 + user @ offer[arm], contexts, offer)
    assert pa.explain(bandit, contexts, 300, arms=offer).interactions().row(0)[:2] == ("(vector)", "context")


def test_bad_offers_are_refused_with_the_cause():
    contexts, offer = [{"age": 1}, {"age": 2}], {"a": {"price": 1}}
    bandit, plain = taught(pa.Bandit(), lambda *_: 1, contexts, offer), taught(pa.Bandit(2), lambda *_: 1, contexts)
    for given, arms, cause in [
        (bandit, None, "no registered arms"),
        (bandit, [offer] * 3, "2 contexts, but 3 offers"),
        (bandit, [offer, {}], "row 1: Expected an offer of one arm or more"),
        (bandit, 5, "Expected an offer"),
        (bandit, [offer, {"a": {"price": "low"}}], "Row 1: The arm 'a': Feature 'price'"),
        (plain, offer, "takes no arms="),
    ]:
        with pytest.raises(pa.InputError, match=cause):
            pa.explain(given, contexts, arms=arms)
    with pytest.raises(pa.InputError, match="explained only for"):
        pa.explain(plain, contexts).arm_features()
