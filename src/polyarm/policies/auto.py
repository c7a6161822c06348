"""The default policy."""

import dataclasses
import math
from typing import Any

from polyarm.core.problem import Problem
from polyarm.models.blend import Blend
from polyarm.models.kernel.kernel import Kernel
from polyarm.models.levelled import Levelled
from polyarm.models.linear.hierarchical import Hierarchical
from polyarm.models.linear.linear import Linear
from polyarm.models.model import Model
from polyarm.models.sparse.sparse import Sparse
from polyarm.models.tabular.pooled import Pooled
from polyarm.policies.change.rechecking import Rechecking
from polyarm.policies.wild.fenced import Fenced
from polyarm.policies.wild.screened import Screened
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Policy
from polyarm.rules.soft_ucb import SoftUCB

# Among many arms each gets a smaller kernel, so that together they hold about this many numbers.
_KERNEL_ROOM = 1_000_000
_LEAST_BUDGET = 8
# Someone who passes a context probably has a reason to.
_CONTEXT_MATTERS = 0.75
# A weak effect is worth following long before the rewards can prove it, and a line finds it soonest.
_LEAST_CONTEXT, _CURVED = 0.4, 0.2


class Auto(Policy):
    """Our best answer with nothing to tune, with or without a context.

    With a context, the outer blend asks whether it matters, and the inner whether a linear model is enough.

    >>> Auto().resolve(Problem(("a", "b")))
    Screened(Rechecking(SoftUCB(model=Levelled())))
    >>> Auto().resolve(Problem(("a", "b"), features=3)).estimator
    Levelled(model=Blend(Pooled(), Blend(Hierarchical(), Kernel(), prior=0.2), prior=0.75, least=0.4))
    """

    @property
    def contextual(self) -> bool:
        return True

    @property
    def offers(self) -> bool:
        return True

    def resolve(self, problem: Problem) -> Policy:
        if problem.room:
            return SoftUCB(Sparse())
        if problem.arm_features is not None:
            return Screened(Rechecking(SoftUCB(Levelled(Linear()))))
        plain = Screened(Rechecking(SoftUCB(Levelled(Pooled()))))
        return self.given_context(plain, problem) if problem.features else plain

    def given_context(self, concrete: Policy, problem: Problem) -> Policy:
        """The same parts, so that what they have learned is kept, with models of the context beside the arms' own."""
        budget = min(max(math.isqrt(_KERNEL_ROOM // problem.arms), _LEAST_BUDGET), Kernel.budget)
        blended = _blended(concrete, Blend(Hierarchical(), Kernel(budget), prior=_CURVED))
        return blended if isinstance(blended, Fenced) else Fenced(blended)

    def start(self, problem: Problem) -> Learner:
        return self.resolve(problem).start(problem)


def _blended(part: Any, other: Model) -> Any:
    """The part, with its innermost model blended with the other."""
    for name in "policy", "model":
        if hasattr(part, name):
            return dataclasses.replace(part, **{name: _blended(getattr(part, name), other)})
    return Blend(part, other, prior=_CONTEXT_MATTERS, least=_LEAST_CONTEXT)
