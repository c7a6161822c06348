import numpy as np
import pytest

import polyarm as pa

SHOP = {
    f"{kind}{price}": {"kind": kind, "price": price} for kind in ("shoe", "hat") for price in (1000, 2000, 3000, 4000)
}


def worth(features, weather):
    return (features["kind"] == ("hat" if weather == "sun" else "shoe")) - features["price"] / 10_000


@pytest.mark.parametrize("policy", [pa.Auto(), pa.Thompson(pa.Linear()), pa.Greedy(pa.Kernel())])
def test_a_new_arm_is_ranked_by_its_features_before_its_first_pull(rng, policy):
    bandit = pa.Bandit(SHOP, policy, seed=0)
    for arm, weather in zip(rng.choice(list(SHOP), 600), rng.choice(["sun", "rain"], 600), strict=True):
        bandit.update(arm, worth(SHOP[arm], weather) + rng.normal(0, 0.1), {"weather": weather})
    features = {"price": 1500, "kind": "hat", "colour": "new"}
    bandit.add_arm("cap", features)
    bandit.remove_arm("shoe2000")
    bandit = pa.Bandit.from_bytes(bandit.to_bytes())
    for weather in "sun", "rain":
        assert bandit.values({"weather": weather})["cap"] == pytest.approx(worth(features, weather), abs=0.12)


def test_ten_thousand_arms_are_learned_in_a_few_hundred_steps(rng):
    features = rng.normal(size=(10_000, 4))
    means = features @ [1, -1, 0.5, 0]
    bandit = pa.Bandit(dict(enumerate(features)), seed=0)
    for _ in range(200):
        arm = bandit.choose()
        bandit.update(arm, means[arm] + rng.normal())
    assert means[bandit.choose()] > np.quantile(means, 0.999)


def test_arms_with_the_same_features_can_still_part(rng):
    bandit, means = pa.Bandit({name: {"size": 1} for name in "abc"}, seed=0), {"a": 0, "b": 1, "c": 0}
    for _ in range(500):
        arm = bandit.choose()
        bandit.update(arm, rng.normal(means[arm]))
    assert bandit.summary()["count"][1] > 400


def test_removing_an_arm_leaves_the_shared_window_whole():
    kept, cut = (pa.Bandit({"a": [1], "b": [2], "c": [3]}, pa.Greedy(pa.Linear(1, window=4))) for _ in range(2))
    for bandit in kept, cut:
        bandit.update_many(list("bcbc"), [2, 3, 2, 3])
    cut.remove_arm("a")
    for bandit in kept, cut:
        bandit.update("b", 0)
    assert cut.values()["c"] == pytest.approx(kept.values()["c"])


def test_features_are_never_dropped_in_silence():
    with pytest.raises(pa.InputError, match="cannot use the arms' features"):
        pa.Bandit(SHOP, pa.UCB())
    with pytest.raises(pa.InputError, match="needs them too"):
        pa.Bandit(SHOP, "UCB(model=Linear())").add_arm("cap")
    with pytest.raises(pa.InputError, match="cannot have any"):
        pa.Bandit(2, "UCB(model=Linear())").add_arm("cap", {"price": 1})
