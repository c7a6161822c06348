"""Upper confidence bounds."""

import math

from polyarm.core.jit.options import fused
from polyarm.core.problem import Problem
from polyarm.models.model import Model
from polyarm.models.tabular.average import Average
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule
from polyarm.rules.base.scorer import Scorer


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

    @fused
    def score(self, arm: int) -> float:
        mean, width, sqrt_log_t = self.model.mean(arm), self.width(arm), self.sqrt_log_t()
        if self.contextual:  # LinUCB's bonus does not grow with t.
            sqrt_log_t = 1.0
        bound = mean + self.c * sqrt_log_t * width  # Equation 2.10.
        return bound if width < math.inf else math.inf  # An arm with N(a) = 0 comes first, even where c or ln t is 0.

    def width(self, arm: int) -> float:
        """1 / sqrt(N(a)) or, with a context, sqrt(xᵀA⁻¹x)."""
        return self.model.width(arm)


class MeasuredUCBLearner(UCBLearner):
    def width(self, arm: int) -> float:
        """The same, times the standard deviation of the rewards."""
        return self.model.spread(arm)
