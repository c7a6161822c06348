"""The small problem on which a policy is checked."""

from typing import Any

import numpy as np

from polyarm.bandit.bandit import Bandit
from polyarm.core.errors import PolyarmError
from polyarm.core.jit.memory import Memory
from polyarm.core.problem import Problem
from polyarm.rules.always import Always
from polyarm.rules.base.rule import Policy
from polyarm.rules.split import Split


class CheckError(PolyarmError, AssertionError):
    """A policy failed `check_policy`."""


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise CheckError(otherwise)


class Trial:
    """Rewards of 0 and 1. The last arm is best or, for a policy that reads contexts, it depends on them."""

    def __init__(self, policy: Policy, arms: list[Any] | None) -> None:
        self.policy, self.contextual = policy, policy.contextual
        self.core = policy
        while hasattr(self.core, "policy"):  # Look within any wrappers.
            self.core = self.core.policy
        named = self.core.arm if isinstance(self.core, Always) else 0
        usual = [named, *(arm for arm in (1, 2, 3) if arm != named)][:3]
        self.arms = arms or (list(self.core.shares) if isinstance(self.core, Split) else usual)
        compiled = Memory(policy.start(Problem(tuple(self.arms)))).compiled
        self.draws = 4000 if compiled else 200
        self.rng = np.random.default_rng(0)

    def bandit(self, rows: int = 0) -> Bandit:
        bandit = Bandit(self.arms, self.policy, seed=0)
        if rows:
            bandit.update_many(*self.log(rows))
        return bandit

    def context(self) -> Any:
        if not self.contextual:
            return None
        side = float(self.rng.choice([-1, 1]))
        return (side,) if self.policy.keyed else (side, float(self.rng.normal()))

    def best(self, context: Any) -> Any:
        return self.arms[0] if self.contextual and context[0] < 0 else self.arms[-1]

    def reward(self, arm: Any, context: Any) -> float:
        return float(self.rng.random() < (0.9 if arm == self.best(context) else 0.1))

    def log(self, rows: int) -> tuple[list[Any], list[float], list[Any] | None]:
        arms = [self.arms[i] for i in self.rng.integers(len(self.arms), size=rows)]
        contexts = [self.context() for _ in arms]
        return arms, list(map(self.reward, arms, contexts)), contexts if self.contextual else None
