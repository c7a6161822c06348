import itertools

import pytest

import polyarm as pa


class Sound(pa.Scorer):
    def score(self, arm):
        return self.model.mean(arm)


class Leaky(Sound):
    def probabilities(self, x, arms, out):
        for i in range(arms.size):
            out[i] = 0.3


class TwoFaced(Sound):
    def choose(self, x, arms, rng):
        return arms[rng.below(arms.size)]


class Trespassing(Sound):
    def choose(self, x, arms, rng):
        return rng.below(3)


class Astray(Sound):
    def choose(self, x, arms, rng):
        return 99


class Contrary(Sound):
    def score(self, arm):
        return -self.model.mean(arm)


class Amnesiac(Sound):
    """Keeps what it learns in scratch space."""

    def __init__(self, model, problem):
        super().__init__(model, problem)
        self._last = -1

    def learn(self, x, arm, reward, propensity):
        self._last = arm

    def score(self, arm):
        return 1.0 if arm == self._last else 0.0


class Unrepeatable(Sound):
    births = itertools.count()

    def __init__(self, model, problem):
        super().__init__(model, problem)
        self.favourite = next(Unrepeatable.births) % 3

    def score(self, arm):
        return 1.0 if arm == self.favourite else 0.0


class Broken(pa.Rule):
    learner: str

    def start(self, problem):
        return globals()[self.learner](pa.Average(), problem)


class Unspellable(pa.Rule):
    setting: object = None

    def start(self, problem):
        return Sound(pa.Average(), problem)


@pytest.mark.parametrize(
    ("policy", "failure"),
    [
        (Broken("Leaky"), "probabilities sum to one"),
        (Broken("TwoFaced"), "probabilities match choices"),
        (Broken("Trespassing"), "choices are eligible"),
        (Broken("Astray"), "Astray.choose must return one of the eligible"),
        (Broken("Contrary"), "learns an easy problem"),
        (Broken("Amnesiac"), "saved bandit resumes"),
        (Broken("Unrepeatable"), "batch equals rows"),
        (Unspellable(object()), "text reads back"),
    ],
)
def test_each_fault_is_named(policy, failure):
    with pytest.raises(pa.CheckError, match=failure):
        pa.check_policy(policy)


def test_the_same_policy_without_a_fault_passes():
    assert pa.check_policy(Broken("Sound")) is None


def test_a_bandit_that_learns_before_it_refuses_is_caught(monkeypatch):
    def hasty(bandit, arms, rewards, contexts=None, whole=pa.Bandit.update_many):
        for row, arm in enumerate(arms):
            whole(bandit, [arm], [rewards[row]])

    monkeypatch.setattr(pa.Bandit, "update_many", hasty)
    with pytest.raises(pa.CheckError, match="infinite reward changed it"):
        pa.check_policy(Broken("Sound"))


def test_the_simulator_stops_at_an_arm_that_does_not_exist():
    with pytest.raises(pa.PolyarmError, match=r"Astray\.choose must return one of the eligible"):
        pa.simulate(Broken("Astray"), pa.GaussianArms(3), 5, 2)
