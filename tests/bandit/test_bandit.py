import copy
import math
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import polyarm as pa

LINEAR = pa.Thompson(pa.Linear())


def test_eligible_arms_limit_a_choice(taught):
    bandit = taught(pa.Thompson(), a=[1, 2], b=[9, 9], c=[0, 2])
    assert bandit.decide(arms=["c"]) == ("c", 1)
    assert bandit.probabilities(arms={"c"}) == {"c": 1}
    assert sum(bandit.probabilities(arms=["c", "a"]).values()) == pytest.approx(1)
    masked = bandit.probabilities_many(1, eligible=[[True, False, True]])[0]
    assert masked[[0, 2]].tolist() == list(bandit.probabilities(arms=["a", "c"]).values())


def test_a_propensity_is_the_probability_that_the_arm_was_drawn_with(taught):
    bandit = taught(pa.Thompson(pa.Beta()), a=[1, 0], b=[1], c=[0])
    chances, decisions = bandit.probabilities(), [bandit.decide() for _ in range(20_000)]
    assert set(decisions) == set(chances.items())
    for decision in chances.items():
        assert decisions.count(decision) / 20_000 == pytest.approx(decision[1], abs=0.012)


def test_a_slate_is_distinct_arms_best_first(taught):
    bandit = taught(pa.Greedy(), a=[2], b=[4], c=[1], d=[3])
    assert bandit.rank() == ["b", "d", "a", "c"]
    assert bandit.rank(n=2, arms=["c", "a", "d"]) == ["d", "a"]
    assert {tuple(pa.Bandit(3, pa.Thompson(), seed=seed).rank(n=2)) for seed in range(60)} == {
        (a, b) for a in range(3) for b in range(3) if a != b
    }


def test_arms_come_and_go_and_the_others_keep_what_they_learned(taught):
    bandit = taught(pa.Greedy(pa.Beta(alpha=[1, 2, 3])), a=[1], b=[0], c=[1])
    bandit.remove_arm("a")
    bandit.add_arm("d")
    assert bandit.values() == {"b": 0.5, "c": 0.8, "d": 0.5}
    assert bandit.summary()["count"].to_list() == [1, 1, 0]


@pytest.mark.parametrize("policy", [pa.Greedy(), pa.Auto()])
def test_updates_from_eight_threads_are_all_counted_while_arms_change(policy):
    bandit = pa.Bandit(["a", "b"], policy)

    def work(thread):
        for step in range(250):
            bandit.update(bandit.choose(arms=["a", "b"]) if step % 2 else "a", 1)
            if step % 50 == 0:
                bandit.add_arm(thread)
                bandit.remove_arm(thread)
                bandit.update_many(["a"] * 20_000, np.ones(20_000))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert bandit.summary()["count"].sum() == 2000 + 8 * 5 * 20_000


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda b: b.update("1", 1), "'1' is not an arm. The arms are 1, 2"),
        (lambda b: b.update([1], 1), "not an arm"),
        (lambda b: b.update(1, math.nan), "reward is nan"),
        (lambda b: b.update(1, -math.inf), "reward is -inf"),
        (lambda b: b.update(1, 3), "from 0 to 1"),
        (lambda b: b.update(1, "1"), "reward is '1'"),
        (lambda b: b.update(1, None), "reward is None"),
        (lambda b: b.update(1, 1, propensity=0), "above 0 and at most 1"),
        (lambda b: b.update(1, 1, context=[1.0]), r"model=Linear\(\)"),
        (lambda b: b.update_many([1, 2, 1], [1, 0, math.inf]), "Row 2: the reward is inf"),
        (lambda b: b.update_many([1, 2], [1, None]), "Row 1: the reward is None"),
        (lambda b: b.update_many(np.array([1, 3, 2]), [1, 0, 1]), "Row 1: 3 is not an arm"),
        (lambda b: b.update_many([1, 2], [1]), "2 arms in the batch, but 1"),
        (lambda b: b.update_many([1, 2], [1, 1], propensities=[1, 1.5]), "Row 1: the propensity"),
        (lambda b: b.choose(arms=[]), "one or more of 1, 2"),
        (lambda b: b.choose(arms=[1, 1]), "each once"),
        (lambda b: b.choose(arms="1"), "must be a list"),
        (lambda b: b.choose({"age": 3}), "cannot use a context"),
        (lambda b: b.choose_many(-1), "whole number"),
        (lambda b: b.rank(n=3), "only 2"),
        (lambda b: b.add_arm(2), "repeated"),
        (lambda b: b.remove_arm(3), "not an arm"),
    ],
)
def test_a_refused_call_names_its_cause_and_changes_nothing(call, cause):
    bandit = pa.Bandit([1, 2], pa.Thompson(pa.Beta()), seed=0)
    before = bandit.to_bytes()
    with pytest.raises(pa.InputError, match=cause):
        call(bandit)
    assert bandit.to_bytes() == before


@pytest.mark.parametrize("used", [False, True])
@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda b: b.update(0, 1, {"new": "x", "age": math.inf}), "age"),
        (lambda b: b.update(0, math.nan, {"new": "x"}), "reward"),
        (lambda b: b.update(5, 1, {"new": "x"}), "not an arm"),
        (lambda b: b.choose({"new": "x"}, arms=[]), "eligible"),
        (lambda b: b.update_many([0, 1], [1, 1], [{"new": "x"}, {"age": math.inf}]), "row 1"),
        (lambda b: b.update_many([0, 1], [1, 1], [{"new": "x"}]), "1 contexts"),
    ],
)
def test_a_refused_context_leaves_no_trace(call, cause, used):
    bandit = pa.Bandit(2, LINEAR, seed=0)
    if used:
        bandit.update(0, 1, {"age": 3})
    before = bandit.to_bytes()
    with pytest.raises(pa.InputError, match=cause):
        call(bandit)
    assert bandit.to_bytes() == before


@pytest.mark.parametrize(
    ("arms", "cause"),
    [
        ([], "from 1"),
        (0, "from 1"),
        (["a", "a"], "'a' is repeated"),
        ("abc", "a list"),
        ({"a"}, "order"),
        ([None], "name"),
    ],
)
def test_bad_arms_are_refused(arms, cause):
    with pytest.raises(pa.InputError, match=cause):
        pa.Bandit(arms)


def test_once_a_context_is_used_a_call_without_one_is_refused():
    bandit = pa.Bandit(2, LINEAR)
    bandit.choose({"age": 3})
    for call in bandit.choose, bandit.values, lambda: bandit.update(0, 1), lambda: bandit.choose_many(2):
        with pytest.raises(pa.InputError, match="uses a context"):
            call()
    assert bandit.choose({}) in (0, 1)


def test_an_array_is_checked_and_read_rightly_however_it_is_laid_out(rng):
    bandit, contexts = pa.Bandit(1, LINEAR), np.asfortranarray(rng.normal(size=(50, 3)))
    contexts.flags.writeable = False
    for x in contexts:
        bandit.update(0, 2 * x[1], x)
    assert bandit.values([0, 1, 0])[0] == pytest.approx(2, abs=0.05)
    before = bandit.to_bytes()
    for bad in [0, math.nan, 0], [0, 0, math.inf], [0, 0], [[0], [0], [0]]:
        with pytest.raises(pa.InputError):
            bandit.update(0, 1, np.array(bad, float))
    assert bandit.to_bytes() == before


def test_a_question_changes_nothing():
    bandit = pa.Bandit(2, LINEAR, seed=0)
    assert bandit.probabilities([1, 2]) == pytest.approx({0: 0.5, 1: 0.5})
    assert bandit.values_many([{"age": 3}]).tolist() == [[0, 0]]
    assert bandit.features is None
    assert bandit.choose_many(50) == pa.Bandit(2, LINEAR, seed=0).choose_many(50)


def test_names_not_order_identify_features(rng):
    table = pl.DataFrame({"age": rng.normal(size=200), "city": rng.choice(["x", "y", "z"], 200)})
    arms, rewards, turned = rng.integers(3, size=200), rng.random(200), table.select("city", "age")
    decisions = []
    for contexts in table, turned, turned.to_dicts(), turned.to_pandas():
        bandit = pa.Bandit(3, LINEAR, seed=0)
        bandit.update_many(arms, rewards, contexts)
        decisions.append(bandit.choose_many(contexts))
    assert decisions[1:] == decisions[:1] * 3


@pytest.mark.parametrize(("rows", "features"), [(1, 1), (1, 3), (3, 1), (3, 3)])
def test_no_axis_is_mixed_up(rng, rows, features):
    bandit, contexts = pa.Bandit(3, LINEAR), rng.normal(size=(30, features))
    bandit.update_many(np.arange(30) % 3, contexts[:, 0] * (np.arange(30) % 3), np.asfortranarray(contexts))
    expected = [list(bandit.probabilities(x).values()) for x in contexts[:rows]]
    assert bandit.probabilities_many(contexts[:rows]).tolist() == expected


def test_rewards_and_arms_come_in_the_forms_that_users_have():
    bandit = pa.Bandit(np.array(["a", "b"]), pa.Greedy())
    for reward in True, np.float32(1), np.int8(1), Decimal(1), np.True_:
        bandit.update(np.str_("a"), reward)
    bandit.update_many(pd.Series(["b", "b"], index=[5, 3]), pl.Series([2, 4]))
    bandit.update_many([], [])
    assert bandit.values() == {"a": 1, "b": 3}


def test_a_summary_without_a_posterior_uses_the_plain_record(taught):
    summary = taught(pa.EpsilonGreedy(), a=[0, 1] * 200, b=[0, 0, 0, 1] * 100).summary()
    assert summary.columns == ["arm", "count", "value", "low", "high", "probability_best"]
    assert summary.row(0)[1:] == pytest.approx((400, 0.5, 0.451, 0.549, 1), abs=0.001)


def test_a_greedy_copy_exploits_and_goes_its_own_way(taught):
    bandit = taught(pa.Floor(pa.UCB(c=9)), a=[1] * 9, b=[0], untried=[])
    twin = bandit.greedy()
    assert twin.probabilities() == {"a": 1, "b": 0, "untried": 0}
    twin.update("a", -100)
    assert bandit.values()["a"] == copy.deepcopy(bandit).values()["a"] == 1


def test_each_pickled_copy_draws_afresh_unless_there_is_a_seed_or_a_file():
    def draws(bandit):
        sent = pickle.dumps(bandit)
        return {tuple(pickle.loads(sent).choose_many(8)) for _ in range(4)}

    unseeded = pa.Bandit(1000, pa.Uniform())
    assert len(draws(unseeded)) == len(draws(unseeded.greedy())) == 4
    assert len(draws(pa.Bandit(1000, pa.Uniform(), seed=0))) == 1
    assert draws(pa.Bandit.from_bytes(unseeded.to_bytes())) == {tuple(unseeded.choose_many(8))}


def test_an_interrupted_batch_says_how_many_rows_were_applied():
    bandit = pa.Bandit(2, pa.Greedy())
    bandit.update_many([0], [1])
    compiled = bandit._calls.update_many

    def interrupted(*piece):
        compiled(*piece)
        signal.raise_signal(signal.SIGINT)

    bandit._calls.update_many = interrupted
    with pytest.raises(KeyboardInterrupt, match="The first 20,000 of the 50,000 rows were applied"):
        bandit.update_many(np.ones(50_000, int), np.ones(50_000))
    assert bandit.summary()["count"].to_list() == [1, 20_000]
