import io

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


def explained(truth, seed=0, rewards=6000, clicks=False, **arguments):
    """A bandit that has seen noisy rewards for products that never come again, explained on offers of new ones."""
    random, bandit = np.random.default_rng(seed), pa.Bandit(seed=0)
    for name in range(rewards):
        context, features = visitor(random), product(random)
        mean = truth(context, features)
        reward = float(random.random() < mean) if clicks else mean + random.normal(0, 0.3)
        bandit.update(f"p{name}", reward, context, features=features)
    contexts = [visitor(random) for _ in range(800)]
    offers = [{f"n{row}-{place}": product(random) for place in range(2 + row % 2)} for row in range(800)]
    return pa.explain(bandit, contexts, rows=800, arms=offers, **arguments)


def effects(explanation):
    told = explanation.arm_features().drop_nulls().filter(pl.col("effect") != "negligible")
    return {feature: (importance, effect) for feature, importance, effect in told.rows()}


@pytest.fixture(scope="module")
def shop():
    return explained(lambda user, item: 3 - item["price"] / 50 + 0.8 * (item["kind"] == "hat") * user["member"])
