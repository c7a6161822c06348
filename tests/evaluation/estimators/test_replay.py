import re

import numpy as np
import pytest

import polyarm as pa


def replayed(log, policy, **options):
    report = pa.evaluate(log, policy, estimator="replay", seed=0, **options)
    steps = int(re.search(r"first ([\d,]+) steps", " ".join(report.notes))[1].replace(",", ""))
    return report.summary()["value"][1], steps


def test_replay_of_an_even_log_is_a_bandit_that_skips_the_rows_where_it_disagrees():
    random = np.random.default_rng(0)
    arms = random.integers(3, size=900)
    rewards = random.normal(arms / 4)
    # Distinct starting values leave no ties, so the policy needs no luck.
    policy = pa.Greedy(pa.Average(step_size=0.2, initial_value=[3, 2, 1]))
    bandit, seen = pa.Bandit(3, policy), []
    for arm, reward in zip(arms.tolist(), rewards, strict=True):
        if bandit.choose() == arm:
            bandit.update(arm, reward)
            seen.append(reward)
    assert replayed({"arm": arms, "reward": rewards}, policy, propensity=1 / 3) == pytest.approx(
        (np.mean(seen), len(seen))
    )


def test_replay_of_a_skewed_log_shows_the_learner_what_it_would_have_met():
    # The log shows arm 0 where it pays, so its plain mean is 0.9; it is worth 0.5, and arm 1 is worth 0.7.
    random = np.random.default_rng(0)
    pays = random.random(30_000) < 0.5
    chance = np.where(pays, 0.9, 0.1)
    first = random.random(30_000) < chance
    log = {"arm": 1 - first, "reward": np.where(first, pays, 0.7), "propensity": np.where(first, chance, 1 - chance)}
    value, steps = replayed(log, pa.EpsilonGreedy(0.1))
    assert value == pytest.approx(0.69, abs=0.015)
    assert steps == pytest.approx(3000, rel=0.06)


@pytest.mark.parametrize("policy", [pa.PerContext(pa.EpsilonGreedy(0.1)), pa.PerContext(pa.Exp3())], ids=repr)
def test_replay_runs_keyed_and_weighted_policies(shop, policy):
    assert 0.5 < replayed(shop(20_000), policy, context="device")[0] < 0.62
