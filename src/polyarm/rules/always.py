"""One fixed arm."""

from polyarm.core.arrays import Floats, Ints
from polyarm.core.problem import Problem
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule
from polyarm.rules.base.scorer import Scorer


class Always(Rule):
    """This arm whenever it is eligible, and otherwise any of the others alike.

    >>> import polyarm as pa
    >>> pa.Bandit(["a", "b"], Always("b")).choose()
    'b'
    """

    arm: str | int | float

    learns = False

    def check(self) -> None:
        if not isinstance(self.arm, str):
            self.check_number("arm")

    def start(self, problem: Problem) -> Learner:
        return AlwaysLearner(self, problem)


class AlwaysLearner(Scorer):
    axes = {"_scores": "arms"}

    def __init__(self, rule: Always, problem: Problem) -> None:
        super().__init__(rule.estimator, problem)
        self._scores = problem.each({rule.arm: 1.0}, default=0.0)

    def score(self, arm: int) -> float:
        return float(self._scores[arm])

    def exploit(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.probabilities(x, arms, out)
