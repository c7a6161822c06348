"""Arms that come and go: within the state's memory, and by a move to a new one."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import polyarm as pa

PLAIN = [
    "Auto()",
    "Floor(Always('c'))",
    "EpsilonGreedy(0.2, Average(0.5, {'b': 3}))",
    "UCB()",
    "Gradient()",
    "Exp3()",
    "Thompson(Beta(window=25))",
    "Thompson(Beta({'a': 0.5}))",
    "ProbabilityMatching(Normal(discount=0.9))",
]
CONTEXTUAL = [
    "Auto()",
    "PerContext(Auto())",
    "SquareCB(model=Linear(window=30))",
    "Thompson(Kernel(budget=16, window=25))",
    "Thompson(Logistic())",
    "UCB(1, Neural(hidden=4, budget=16))",
]
CASES = [(text, False, False) for text in PLAIN] + [(text, True, False) for text in CONTEXTUAL]
CASES.append(("SoftUCB(Linear())", True, True))


def history(bandit, contextual, described, steps=150):
    """The same rewards and changes of arms for any bandit. Yields a context after each change."""
    rng, absent = np.random.default_rng(1), list("efghijkl")
    for step in range(steps):
        context = {"x": int(rng.integers(3)), "city": "xyz"[rng.integers(1 + step // 60)]} if contextual else None
        bandit.update(rng.choice(bandit.arms), rng.random(), context, 0.5)
        if step % 5 == 4:
            if absent and (len(bandit.arms) < 3 or rng.random() < 0.55):
                arm = absent.pop(0)
                bandit.add_arm(arm, features_of(arm) if described else None)
            else:
                absent.append(str(rng.choice(bandit.arms)))
                bandit.remove_arm(absent[-1])
            yield context


def features_of(arm):
    return {"size": ord(arm) % 5, "kind": "uvw"[ord(arm) // 3 % 3]}


def started(text, described):
    return pa.Bandit({arm: features_of(arm) for arm in "abcd"} if described else list("abcd"), text, seed=0)


@pytest.mark.parametrize(("text", "contextual", "described"), CASES)
def test_a_change_in_place_equals_a_move_to_a_new_state(text, contextual, described):
    bandit, moved = started(text, described), started(text, described)
    moved._room_to_grow = lambda: 0
    for context, _ in zip(history(bandit, contextual, described), history(moved, contextual, described), strict=True):
        assert bandit.arms == moved.arms == list(bandit.values(context))
        assert bandit.values(context) == pytest.approx(moved.values(context), abs=1e-4, nan_ok=True)
        assert bandit.probabilities(context) == pytest.approx(moved.probabilities(context), abs=1e-4)
    assert bandit._arms.names != moved._arms.names


@pytest.mark.parametrize(("text", "contextual", "described"), [*CASES, ("Auto()", True, True)])
def test_a_copy_saved_after_any_change_resumes_exactly(text, contextual, described):
    bandit = started(text, described)
    for context in history(bandit, contextual, described, steps=70):
        loaded = pa.Bandit.from_bytes(bandit.to_bytes())
        assert loaded.arms == bandit.arms
        for each in bandit, loaded:
            each.add_arm("new", {} if described else None)
            for _ in range(3):
                each.update(each.choose(context), 1, context)
            each.remove_arm("new")
        assert loaded.to_bytes() == bandit.to_bytes()


def test_each_arm_keeps_its_own_mean_and_its_place_in_every_answer(rng):
    bandit, rewards = pa.Bandit(3, pa.Greedy(pa.Average())), {0: [], 1: [], 2: []}
    for new in range(3, 200):
        bandit.add_arm(new)
        rewards[new] = []
        for gone in rng.permutation(list(rewards))[: rng.integers(3) if len(rewards) > 4 else 0]:
            bandit.remove_arm(gone)
            del rewards[gone]
        for arm, earned in rewards.items():
            earned.append(rng.normal())
            bandit.update(arm, earned[-1])
        means = {arm: np.mean(earned) for arm, earned in rewards.items()}
        assert bandit.choose() == max(means, key=means.get)
    assert bandit.arms == bandit.greedy().arms == bandit.untrained("UCB").arms == list(means)
    assert bandit.values_many(1)[0] == pytest.approx(list(means.values()))
    assert bandit.greedy().values() == pytest.approx(means)
    assert bandit.rank() == sorted(means, key=means.get, reverse=True)
    assert bandit.summary()["arm", "count"].rows() == [(arm, len(earned)) for arm, earned in rewards.items()]
    only = np.eye(len(means), dtype=bool)
    assert bandit.probabilities_many(len(means), only).tolist() == only.tolist()
    assert list(bandit.probabilities(arms=bandit.arms[:0:-1])) == bandit.arms[1:]


def test_an_arm_that_returns_has_its_own_prior_and_nothing_that_it_learned():
    bandit = pa.Bandit(["a", "b", "c"], pa.Greedy(pa.Beta(alpha={"a": 3})))
    bandit.update_many(["a", "b"], [0, 0])
    for arm in "a", "b":
        bandit.remove_arm(arm)
        bandit.add_arm(arm)
    assert bandit.values() == {"c": 0.5, "a": 0.75, "b": 0.5}


def test_an_arm_far_from_the_rest_leaves_no_rounding_error_behind(taught):
    bandit = taught(pa.Thompson(), a=[1, 1.5], b=[2, 2.5], c=[3, 3.5], wild=[1e15])
    bandit.remove_arm("wild")
    scale = bandit._memory.view().learner.model.scale
    assert (scale.tried, scale.centre, scale.between) == pytest.approx((3, 2.25, 2))


def test_room_is_made_ever_less_often():
    bandit, states = pa.Bandit(2, pa.Uniform()), []
    for arm in range(2, 5000):
        bandit.add_arm(arm)
        states += [] if bandit._memory in states[-1:] else [bandit._memory]
    assert len(states) < 20


def test_no_reward_reaches_another_arm_while_a_thread_changes_them():
    bandit, done = pa.Bandit([0.5, 1.5], pa.EpsilonGreedy(1, pa.Average())), threading.Event()

    def play():
        while not done.is_set():
            arm = bandit.choose()
            try:
                bandit.update(arm, arm)
            except pa.InputError as error:
                assert "is not an arm" in str(error)  # noqa: PT017

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(2) as pool:
            players = [pool.submit(play) for _ in range(2)]
            try:
                for arm in range(2, 3000):
                    bandit.add_arm(arm + 0.5)
                    bandit.remove_arm(arm - 1.5)
                    assert all(value == arm or np.isnan(value) for arm, value in bandit.values().items())
            finally:
                done.set()
        assert [player.result() for player in players] == [None, None]
    finally:
        sys.setswitchinterval(usual)
