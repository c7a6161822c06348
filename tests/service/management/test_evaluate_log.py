"""An experiment's log goes through `evaluate` with no column named."""

from datetime import date

import numpy as np
import pytest

import polyarm as pa

RATES = {"007": 0.2, "=7": 0.7, "late": 0.2}


@pytest.mark.parametrize("default_reward", [0, None])
def test_a_log_is_evaluated_unchanged(embedded, tmp_path, clock, default_reward):
    experiment = embedded.create("e", ["007", "=7"], wait="1m", default_reward=default_reward)
    random = np.random.default_rng(0)
    for batch in range(20):
        if batch == 10:
            experiment.add_arm("late")
        contexts = [{"age": age, "device": "phone" if age < 40 else None} for age in random.uniform(18, 80, 100)]
        decisions = experiment.decide_many(contexts, units=range(100 * batch, 100 * batch + 100) if batch else None)
        rewards = random.random(100) < [RATES[each.arm] for each in decisions]
        experiment.reward_many([each.id for each in decisions[1:]], rewards[1:])
        clock.advance(60)
    # Only successes have come for these, so counting them would flatter the arm.
    waiting = experiment.decide_many([{}] * 500, arms=["007"])
    experiment.reward_many([each.id for each in waiting[1:]], [1] * 499)

    for name in ("log.csv", "log.parquet"):
        experiment.export(tmp_path / name)
    for log in (experiment.log(), tmp_path / "log.csv", tmp_path / "log.parquet"):
        values = pa.evaluate(log, [pa.Always("007"), pa.Always("=7")], seed=0).summary()["value"]
        assert values[1:].to_list() == pytest.approx([0.2, 0.7], abs=0.2)
        settled = experiment.log().filter("settled")
        assert values[0] == pytest.approx(settled["reward"].mean())


@pytest.mark.parametrize("is_open", [True, False])
def test_a_log_of_slates_is_evaluated_unchanged(embedded, tmp_path, is_open):
    """Arms of the kind "good" are clicked at 0.6 and the others at 0.1; the second position is seen half as often."""
    kinds, random = ["good", "poor", "bad", "worse"], np.random.default_rng(0)
    shop = embedded.create("e", None if is_open else {kind: {"kind": kind} for kind in kinds}, explore=0.5)
    for turn in range(30):
        offer = {f"{kind} {turn}": {"kind": kind, "photo": [turn, 1], "since": date(2030, 1, 1)} for kind in kinds}
        contexts = [{"taste": random.random(2), "likes": ["x", "y"]} for _ in range(50)]
        slates = shop.decide_many(contexts, offer if is_open else None, units=range(turn, turn + 50), n=2)
        shown = [each for slate in slates for each in slate]
        chances = [(0.6 if each.arm.startswith("good") else 0.1) / each.position for each in shown]
        shop.reward_many([each.id for each in shown], random.random(100) < chances)

    for name in ("log.csv", "log.parquet"):
        shop.export(tmp_path / name)
    for log in (shop.log(), tmp_path / "log.csv", tmp_path / "log.parquet"):
        values = pa.evaluate(log, [pa.Uniform(), pa.Auto()], seed=0).summary()["value"]
        assert values.to_list() == pytest.approx([shop.log()["reward"].mean(), 0.225 * 0.75, 0.325], abs=0.05)
