"""An experiment's log goes through `evaluate` with no column named."""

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
