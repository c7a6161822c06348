"""A user's arrays follow arms and features as their class declares, and never by a guess."""

import numpy as np
import pytest

import polyarm as pa


class Own(pa.Model):
    beliefs: str
    contextual = True

    def start(self, problem):
        return globals()[self.beliefs](problem)


class Undeclared(pa.Beliefs):
    def __init__(self, problem):
        self.latest, self.arms = np.zeros(problem.arms), problem.arms

    def update(self, x, arm, reward):
        self.latest[arm] = reward

    def mean(self, arm):
        return self.latest[arm]

    def count(self, arm):
        return float(self.arms)


class Declared(Undeclared):
    axes = {"latest": "arms"}


class Doubled(Undeclared):
    def __init__(self, problem):
        self.latest = np.zeros(2 * problem.arms)


class Misdeclared(Doubled):
    axes = {"latest": "arms"}


class Roomy(Undeclared):
    def __init__(self, problem):
        self.latest = np.zeros(100)


class RoomyAndFixed(Roomy):
    axes = {"latest": "fixed"}


class Sideways(pa.Beliefs):
    """With three arms and three features, no shape could say which axis is which."""

    axes = {"sums": "features arms", "constants": "fixed"}

    def __init__(self, problem):
        self.sums, self.constants = np.zeros((problem.features, problem.arms)), np.array([0.0, 0.0, 100.0])
        self._x = np.zeros(problem.features)

    def consider(self, x, arms):
        self._x[:] = x

    def update(self, x, arm, reward):
        self.sums[:, arm] += reward * x

    def mean(self, arm):
        return (self.sums[:, arm] * self._x).sum() + self.constants[2]


def taught(beliefs):
    bandit = pa.Bandit(["a", "b", "c"], pa.Greedy(Own(beliefs)))
    bandit.update_many(["a", "b", "c"], [1, 2, 3])
    return bandit


def test_declared_arrays_follow_their_arms_which_keep_their_order():
    bandit = taught("Declared")
    bandit.remove_arm("a")
    bandit.add_arm("d")
    assert bandit.values() == {"b": 2, "c": 3, "d": 0}
    assert bandit._state.learner.model.latest.tolist() == [2, 3, 0]


def test_a_number_worked_out_from_the_arms_is_worked_out_again():
    bandit = taught("Declared")
    bandit.add_arm("d")
    assert bandit._state.learner.model.arms == 4


@pytest.mark.parametrize(
    ("beliefs", "advice"),
    [
        ("Undeclared", r'Undeclared does not say.*axes = \{"latest": "arms"\}'),
        ("Doubled", "Doubled does not say.*axes = "),
        ("Roomy", "Roomy does not say.*axes = "),
        ("Misdeclared", r"its shape is \(6,\) with 3 arms.*np.zeros\(\(arms, 2\)\)"),
    ],
)
def test_an_array_that_cannot_follow_is_refused_in_one_line_and_nothing_changes(beliefs, advice):
    bandit = taught(beliefs)
    before = bandit.to_bytes()
    with pytest.raises(pa.InputError, match=advice) as refusal:
        bandit.remove_arm("a")
    assert "\n" not in str(refusal.value)
    assert (bandit.to_bytes(), bandit.values()) == (before, {"a": 1, "b": 2, "c": 3})


def test_an_undeclared_model_does_all_that_moves_no_array():
    bandit = pa.Bandit(["a"], pa.Greedy(Own("Undeclared")))
    bandit.add_arm("b")
    bandit.update("b", 2)
    bandit.update("a", 1, {"x": 1})
    assert pa.Bandit.from_bytes(bandit.to_bytes()).greedy().values({}) == {"a": 1, "b": 2}


@pytest.mark.parametrize("beliefs", ["Doubled", "RoomyAndFixed"])
def test_check_policy_finds_arrays_that_do_not_follow(beliefs):
    with pytest.raises(pa.CheckError, match="arms come and go"):
        pa.check_policy(pa.Greedy(Own(beliefs)))


def test_axes_may_come_in_any_order_and_features_grow_at_their_end():
    bandit = pa.Bandit(["a", "b", "c"], pa.Greedy(Own("Sideways")))
    bandit.update_many(["a", "b", "c"], [1, 2, 3], [{"p": 1, "q": 10, "r": 0}] * 3)
    bandit.remove_arm("a")
    bandit.update("c", 5, {"p": 0, "q": 0, "r": 0, "s": "new"})
    assert bandit.values({"p": 0, "q": 1, "r": 0, "s": "new"}) == {"b": 120, "c": 135}
