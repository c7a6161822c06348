import collections
import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import polars as pl
import pytest

import polyarm as pa
from polyarm.core.jit.memory import Memory
from polyarm.environments.ratings import ColumnsLeftOut

SMALL = {"user": [7, 7, 7, 8, 8], "item": ["c", "a", "b", "d", "b"], "reward": [5, 1, 3, 4, 2]}
FEATURES = ["age", "taste", "genres", "title", "cover", "score"]


@pytest.fixture(scope="module")
def table():
    """Each user likes one genre, and has rated from 2 to 12 of the 40 items."""
    random = np.random.default_rng(0)
    rows = [
        {
            "user": user,
            "item": f"i{item}",
            "reward": float(user % 2 == item % 2),
            "age": 20 + user % 7,
            "taste": ["calm", "wild"][user % 2],
            "genres": [["drama", "action"][item % 2], f"tag{item % 3}"],
            "title": f"Part {item % 5}" if item else None,
            "cover": [item % 4 / 4, item % 3 - 1.0],
            "score": random.random(),
        }
        for user in range(30)
        for item in random.choice(40, 2 + user % 11, replace=False).tolist()
    ]
    return pl.DataFrame(rows).sample(fraction=1, shuffle=True, seed=0)


def test_the_chosen_item_pays_its_row_and_regret_is_against_the_best_on_offer():
    records = pa.simulate(pa.Uniform(), pa.Ratings(SMALL), 200, 1, seed=0, record=True).records()
    assert set(records["user", "arm", "reward", "regret"].rows()) == {
        ("7", "a", 1, 4),
        ("7", "b", 3, 2),
        ("7", "c", 5, 0),
        ("8", "b", 2, 2),
        ("8", "d", 4, 0),
    }


def test_users_are_equally_likely_and_so_is_each_set_of_their_items():
    table = {"user": ["many"] * 5 + ["one"], "item": list("abcdec"), "reward": range(6)}
    world, rng, offers = Memory(pa.Ratings(table, offered=3).started()).state, pa.Random(1), collections.Counter()
    with np.errstate(over="ignore"):
        for _ in range(4000):
            world.step(rng)
            offers[tuple(map(world.arm_at, range(world.on_offer())))] += 1
    assert offers.pop((2,)) == pytest.approx(2000, abs=100)
    assert offers == pytest.approx(dict.fromkeys(itertools.combinations(range(5), 3), 200), abs=45)


def test_each_column_is_placed_by_what_it_is_constant_for(table):
    with pytest.warns(ColumnsLeftOut, match="leaves out 'score'"):
        columns = pa.Ratings(table).columns
    of_items = dict.fromkeys(["genres", "title", "cover"], "item's feature")
    assert columns == {"user": "user", "item": "item", "reward": "reward", "score": "left out"} | of_items | {
        "age": "user's feature",
        "taste": "user's feature",
    }
    columns = pa.Ratings(table, features=["Score", "age"]).columns
    assert [columns[name] for name in ("score", "age", "taste")] == ["pair's feature", "user's feature", "left out"]


def test_a_slip_that_costs_a_whole_column_is_pointed_out():
    rows = np.arange(40)
    table = {
        "user": rows // 4,
        "item": rows % 4,
        "reward": rows,
        "kind": ["a", "b", "c", "d"] * 9 + ["a", "B", "c", "d"],
    }
    with pytest.warns(UserWarning, match="kind") as caught:
        pa.Ratings(table)
    assert "row 37: 'kind' is not what it is in the table, row 1, for the same item" in str(caught[0].message)


def test_a_word_among_numbered_ids_is_pointed_out():
    with pytest.warns(UserWarning, match="row 2: 'n/a' is taken as one more user"):
        pa.Ratings({"user": ["1", "2", "n/a", "3"], "item": ["a"] * 4, "reward": [1] * 4})


@pytest.mark.parametrize("delay", [0, 7])
def test_every_choice_is_one_that_a_bandit_would_make(table, delay):
    policy = pa.UCB(model=pa.Sparse())
    table = table.with_columns(pl.col("title").fill_null("Untitled"))
    result = pa.simulate(policy, pa.Ratings(table, features=FEATURES), 150, 1, seed=0, delay=delay, record=True)
    bandit, waiting = pa.Bandit(policy=policy), []
    for step, user, arm, reward in result.records()["step", "user", "arm", "reward"].rows():
        rated = table.filter(user=int(user))
        context = {"user": user} | rated[FEATURES[:2]].row(0, named=True)
        offer = dict(zip(rated["item"], rated[FEATURES[2:]].to_dicts(), strict=True))
        assert bandit.probabilities(context, offer)[arm] > 0
        waiting.append((arm, reward, context, None, offer[arm]))
        while step % max(delay, 1) == 0 and waiting:
            bandit.update(*waiting.pop(0))


def test_a_policy_that_takes_no_offers_chooses_by_name_as_a_bandit_would(table):
    policy, ratings = pa.UCB(), pa.Ratings(table, features=[])
    bandit = pa.Bandit(ratings.names, policy)
    for user, arm, reward in (
        pa.simulate(policy, ratings, 300, 1, 0, record=True).records()["user", "arm", "reward"].rows()
    ):
        assert bandit.probabilities(arms=table.filter(user=int(user))["item"].to_list())[arm] > 0
        bandit.update(arm, reward)


def test_policies_that_see_the_user_learn_their_taste(table):
    policies = ["Auto()", "UCB(model=Linear())", "PerContext(UCB(c=0.1))", "Exp3()"]
    result = pa.simulate(policies, pa.Ratings(table, offered=5, features=FEATURES[:5]), 3000, 2, seed=0, last=500)
    *seeing, blind = result.summary()["optimal"]
    assert min(seeing) > 0.95
    assert blind < 0.85


def test_the_final_pick_is_among_the_last_users_items_and_before_their_reward():
    ratings = pa.Ratings(SMALL)
    assert pa.simulate(pa.Uniform(), ratings, 200, 20, seed=0).summary()["wrong_pick"][0] == 0
    assert set(pa.simulate(pa.Uniform(), ratings, 1, 20, seed=0).each_run("wrong_pick")[0]) == {2 / 3, 1 / 2}


@pytest.mark.parametrize(
    ("arguments", "chances"),
    [
        ({"liked": 0.4}, {"a": 0, "b": 1}),
        ({"liked": 0.4, "rates": (0.6, 0.1)}, {"a": 0.1, "b": 0.6}),
        ({"clicks": True}, {"a": 0.2, "b": 0.4}),
    ],
)
def test_ratings_may_be_paid_as_clicks(arguments, chances):
    ratings = pa.Ratings({"user": [1, 1], "item": ["a", "b"], "reward": [0.2, 0.4]}, **arguments)
    records = pa.simulate(pa.Uniform(), ratings, 10_000, 1, seed=0, record=True).records()
    assert set(records["reward"]) == {0, 1}
    assert dict(records.group_by("arm").agg(pl.mean("reward")).rows()) == pytest.approx(chances, abs=0.02)
    assert records["regret"].max() == pytest.approx(chances["b"] - chances["a"])


def test_threads_and_executors_give_one_result(table):
    arguments = {"c": [0.5, 1], "model": pa.Sparse(), "environment": pa.Ratings(table, features=FEATURES), "seed": 0}
    local = pa.sweep(pa.UCB, steps=300, runs=9, threads=1, **arguments).summary()
    assert pa.sweep(pa.UCB, steps=300, runs=9, threads=2, **arguments).summary().equals(local)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pa.sweep(pa.UCB, steps=300, runs=9, executor=pool, **arguments).summary().equals(local)


def test_a_swing_multiplies_the_ratings_on_offer():
    plain, swung = (
        pa.simulate(pa.Uniform(), each, 40, 1, seed=0, record=True).records()
        for each in (pa.Ratings(SMALL), pa.Swinging(pa.Ratings(SMALL), [1, 2]))
    )
    assert swung.equals(plain.with_columns(pl.col("reward", "regret") * (2 - pl.col("step") % 2)))


def test_what_needs_fixed_arms_refuses_ratings():
    with pytest.raises(pa.InputError, match="Switching cannot hold Ratings"):
        pa.Switching([pa.Ratings(SMALL)] * 2, 5)
    with pytest.raises(pa.InputError, match="cannot be a Gymnasium environment"):
        pa.to_gymnasium(pa.Swinging(pa.Ratings(SMALL), [1, 2]))


def test_a_learner_too_large_for_the_items_is_refused_before_it_is_built():
    rows = np.arange(100_000)
    ratings = pa.Ratings({"user": rows % 1000, "item": rows, "reward": rows % 2})
    with pytest.raises(pa.InputError, match="each of the 100,000 items apart"):
        pa.simulate(pa.UCB(model=pa.Linear()), ratings)


@pytest.mark.parametrize(
    ("changes", "arguments", "cause"),
    [
        ({"item": list("cabbb")}, {}, "row 4: user '8' has already rated item 'b', in .* row 3"),
        ({"user": [7, None, 7, 8, 8]}, {}, "row 1: column 'user' is empty"),
        ({"item": ["c", "a", None, "d", "b"]}, {}, "row 2: column 'item' is empty"),
        ({"reward": [5, 1, 3, None, 2]}, {}, "row 3: column 'reward' is empty"),
        ({"photo": [[1], [1], [1], [1, 2], [1]]}, {}, "row 3: Feature 'photo' has been a vector of 1"),
        ({}, {"user": "person"}, "no column 'person'"),
        ({}, {"features": ["age"]}, "no column 'age'"),
        ({}, {"item": "User"}, "both the user and the item"),
        ({}, {"features": ["reward"]}, "both the reward and a feature"),
        ({}, {"features": "age"}, "a list of columns"),
        ({}, {"clicks": True}, "row 0: column 'reward' has 5.0. Expected a chance"),
        ({}, {"liked": 6}, "at most the highest, 5"),
        ({}, {"rates": (0.5, 0.1)}, "give liked too"),
        ({}, {"offered": 0}, "offered is 0"),
    ],
)
def test_bad_ratings_are_refused_with_the_cause(changes, arguments, cause):
    with pytest.raises(pa.InputError, match=cause):
        pa.Ratings(SMALL | changes, **arguments)
