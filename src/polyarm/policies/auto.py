"""The default policy."""

import math

from polyarm.core.problem import Problem
from polyarm.models.blend import Blend
from polyarm.models.kernel.kernel import Kernel
from polyarm.models.linear.linear import Linear
from polyarm.models.tabular.normal import Normal
from polyarm.policies.fenced import Fenced
from polyarm.policies.restarting import Restarting
from polyarm.rules.adaptive_ucb import AdaptiveUCB
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Policy

# Among many arms each gets a smaller kernel, so that together they hold about this many numbers.
_KERNEL_ROOM = 1_000_000
_LEAST_BUDGET = 8
# Someone who passes a context probably has a reason to.
_CONTEXT_MATTERS = 0.75


class Auto(Policy):
    """Our best answer with nothing to tune, with or without a context.

    With a context, the outer blend asks whether it matters, and the inner whether a linear model is enough.

    >>> Auto().resolve(Problem(("a", "b"), features=3))
    Fenced(Restarting(AdaptiveUCB(model=Blend(Normal(), Blend(Linear(), Kernel()), prior=0.75))))
    """

    @property
    def contextual(self) -> bool:
        return True

    def resolve(self, problem: Problem) -> Policy:
        if problem.arm_features is not None:
            return Fenced(Restarting(AdaptiveUCB(model=Linear())))
        if not problem.features:
            return Restarting(AdaptiveUCB())
        budget = min(max(math.isqrt(_KERNEL_ROOM // problem.arms), _LEAST_BUDGET), Kernel.budget)
        model = Blend(Normal(), Blend(Linear(), Kernel(budget)), prior=_CONTEXT_MATTERS)
        return Fenced(Restarting(AdaptiveUCB(model)))

    def start(self, problem: Problem) -> Learner:
        return self.resolve(problem).start(problem)
