"""Upper confidence bounds."""

from polyarm.core.jit.options import fused
from polyarm.core.numerics.maths import RootLog
from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.models.tabular.average import Average
from polyarm.rules.base.learner import Learner, Scorer
from polyarm.rules.base.rule import Rule


class UCB(Rule):
    """A = argmax Q(a) + c · sqrt(ln t / N(a)), with each arm tried first (Sutton and Barto, equation 2.10).

    With a contextual model the bonus is c · sqrt(xᵀA⁻¹x), as in LinUCB. With no `c`, it is the standard
    deviation of the rewards, or twice that with a context, where the bonus does not grow with t.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a", "b"], UCB(c=2))
    >>> bandit.update_many(["a", "a", "a", "b"], [1, 1, 1, 0])
    >>> bandit.choose()  # 1 + 2·sqrt(ln 5 / 3) = 2.46 against 0 + 2·sqrt(ln 5 / 1) = 2.54
    'b'
    """

    c: float | None = None
    model: Model = Average()

    def check(self) -> None:
        self.check_number("c", least=0, optional=True)

    def start(self, problem: Problem) -> Learner:
        return (MeasuredUCBLearner if self.c is None else UCBLearner)(self, problem)


class UCBLearner(Scorer):
    def __init__(self, rule: UCB, problem: Problem) -> None:
        super().__init__(rule.model, problem, spread=rule.c is None)
        self.c = float(rule.c) if rule.c is not None else 2.0 if rule.contextual else 1.0
        self.contextual = rule.contextual
        self._root_log, self._bonus = RootLog(), 0.0

    def prepare(self) -> None:
        bonus = self.c if self.contextual else self.c * self._root_log.at(self.steps + 1)  # c · sqrt(ln t)
        self._bonus = bonus + 1e-300  # Never quite 0, so that an untried arm's infinite width still counts.

    @fused
    def score(self, arm: int) -> float:
        return self.model.mean(arm) + self._bonus * self.model.width(arm)  # The width is 1 / sqrt(N).


class MeasuredUCBLearner(UCBLearner):
    def score(self, arm: int) -> float:
        return self.model.mean(arm) + self._bonus * self.model.spread(arm)
