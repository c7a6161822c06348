"""A fault in a user's rule, model or environment ends in an error that says where it is."""

import inspect
import math

import numpy as np
import pytest

import polyarm as pa


class Mine(pa.Rule):
    learner: str

    def start(self, problem):
        return globals()[self.learner](pa.Average(initial_value=0), problem)


class MyModel(pa.Model):
    beliefs: str

    def start(self, problem):
        return globals()[self.beliefs](problem.arms)


class MyEnvironment(pa.Environment):
    world: str

    def start(self):
        return globals()[self.world](2)


class Sums(pa.Beliefs):
    axes = {"sums": "arms", "counts": "arms"}

    def __init__(self, arms):
        self.sums, self.counts = np.zeros(arms), np.zeros(arms, np.int64)

    def update(self, x, arm, reward):
        self.sums[arm] += reward
        self.counts[arm] += 1.0

    def mean(self, arm):
        return self.sums[arm] / max(self.counts[arm], 1)

    def count(self, arm):
        return self.counts[arm]


class PastTheEnd(Sums):
    def update(self, x, arm, reward):
        self.sums[arm + 3] = reward


class ZeroByZero(Sums):
    def mean(self, arm):
        return self.sums[arm] / self.counts[arm]


class Truncating(Sums):
    def __init__(self, arms):
        self.sums, self.counts = np.array([0] * arms), np.zeros(arms)


class AsksTooFar(pa.Scorer):
    def score(self, arm):
        return self.model.mean(arm + 1_000_000)


class FromTheEnd(pa.Scorer):
    def score(self, arm):
        return self.model.mean(-1 - arm)


class NotANumber(pa.Scorer):
    def score(self, arm):
        return math.nan


class SometimesNothing(pa.Scorer):
    def score(self, arm):
        if arm > 0:
            return 1.0


class AllOnes(pa.Chooser):
    def probabilities(self, x, arms, out):
        out[:] = 1


class Negative(pa.Chooser):
    def probabilities(self, x, arms, out):
        out[0], out[1] = 2, -1


class Misspelt(pa.Scorer):
    def scoer(self, arm):  # Here.
        return 1.0


class NoReturn(pa.Scorer):
    def score(self, arm):  # Here.
        self.model.mean(arm)


class NoSuchAttribute(pa.Scorer):
    def score(self, arm):
        mean = self.model.mean(arm)
        return mean + self.bonsu  # Here.


class WrongType(pa.Scorer):
    def score(self, arm):
        mean = self.model.mean(arm)
        return mean + "1"  # Here.


class WrongArgument(pa.Scorer):
    def score(self, arm):
        return self.model.mean(arm / 2)  # Here.


class Unsupported(pa.Scorer):
    def score(self, arm):
        return len(open("scores").read())  # Here.  # noqa: PTH123


class Unfilled(pa.World):
    def reward(self, arm, rng):
        return arm + rng.normal()


class AllZero(Unfilled):
    def reset(self, rng):
        self.means[:] = 0


class Overrunning(pa.World):
    def reward(self, arm, rng):
        return self.means[arm + 2]


def play(policy):
    bandit = pa.Bandit(3, policy, seed=0)
    bandit.update(bandit.choose(), 1)


def simulate(policy):
    pa.simulate(policy, pa.GaussianArms(3), 5, 2, seed=0)


def evaluate(policy):
    log = {"arm": [0, 1, 2] * 20, "reward": [0, 1, 1] * 20}
    pa.evaluate(log, [policy], propensity=1 / 3, estimator="replay", seed=0)


@pytest.mark.parametrize("job", [play, simulate, evaluate])
@pytest.mark.parametrize(
    ("policy", "kind", "words"),
    [
        (pa.Greedy(MyModel("PastTheEnd")), IndexError, "PastTheEnd.update"),
        (Mine("AsksTooFar"), IndexError, "AsksTooFar.score"),
        (Mine("NotANumber"), pa.PolyarmError, "NotANumber.score returned NaN"),
        (Mine("SometimesNothing"), pa.PolyarmError, "SometimesNothing.score returned NaN or nothing"),
        (pa.Greedy(MyModel("ZeroByZero")), pa.PolyarmError, "ZeroByZero.mean returned NaN"),
        (Mine("AllOnes"), pa.PolyarmError, "AllOnes.probabilities must"),
        (Mine("Negative"), pa.PolyarmError, "Negative.probabilities must"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_at_run_time_names_its_class_and_method(job, policy, kind, words):
    with pytest.raises(kind, match=words):
        job(policy)


def test_a_write_past_the_end_changes_no_other_value():
    bandit = pa.Bandit(3, pa.Greedy(MyModel("PastTheEnd")), seed=0)
    before = bandit.to_bytes()
    with pytest.raises(IndexError):
        bandit.update(2, 1)
    assert bandit.to_bytes() == before


def test_results_are_checked_when_the_code_runs_uncompiled():
    class Uncompiled(AllOnes):
        def __init__(self, model, problem):
            super().__init__(model, problem)
            self._note = "Text makes it run as Python."

    class Rule(pa.Rule):
        def start(self, problem):
            return Uncompiled(pa.Average(), problem)

    with pytest.raises(pa.PolyarmError, match=r"AllOnes\.probabilities must"):
        play(Rule())


def test_a_negative_arm_counts_from_the_end_in_a_built_in_model(taught):
    assert taught(Mine("FromTheEnd"), a=[0], b=[0], c=[1]).choose() == "a"


@pytest.mark.parametrize(
    ("learner", "reason"),
    [
        (Misspelt, "needs a method named score"),
        (NoReturn, "return the kind of value"),
        (NoSuchAttribute, "bonsu"),
        (WrongType, r"add\(float64, "),
        (WrongArgument, "getitem"),
        (Unsupported, "open"),
    ],
)
def test_a_compile_error_is_one_line_that_points_to_the_users_own(learner, reason):
    lines, first = inspect.getsourcelines(learner)
    line = first + next(i for i, text in enumerate(lines) if "# Here." in text)
    with pytest.raises(pa.PolyarmError, match=reason) as refusal:
        play(Mine(learner.__name__))
    message = str(refusal.value)
    assert f'"{__file__}", line {line} (' in message
    assert "\n" not in message
    assert len(message) < 400 + len(__file__)
    assert refusal.value.__cause__ is None


def test_check_policy_finds_a_fraction_in_an_array_of_whole_numbers():
    with pytest.raises(pa.CheckError, match=r"line \d+ stores 0\.\d in Truncating\.sums"):
        pa.check_policy(pa.EpsilonGreedy(model=MyModel("Truncating")))
    assert pa.check_policy(pa.EpsilonGreedy(model=MyModel("Sums"))) is None


@pytest.mark.parametrize(
    ("world", "kind", "words"),
    [("Unfilled", pa.PolyarmError, "Unfilled never fills `means`"), ("Overrunning", IndexError, "Overrunning.reward")],
)
def test_a_fault_in_a_world_is_named(world, kind, words):
    with pytest.raises(kind, match=words):
        pa.simulate(pa.Uniform(), MyEnvironment(world), 5, 2, seed=0)
    env = pa.to_gymnasium(MyEnvironment(world), steps=1)
    env.reset(seed=0)
    with pytest.raises(kind, match=words):
        env.step(0)


def test_means_may_all_be_zero_if_the_world_says_so():
    assert pa.simulate(pa.Uniform(), MyEnvironment("AllZero"), 5, 2, seed=0).summary()["regret"][0] == 0
