"""The A/B test with uneven shares."""

import math
from collections.abc import Mapping
from typing import Any

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, listed, shown
from polyarm.core.problem import Problem
from polyarm.core.spec import is_number
from polyarm.rules.base.chooser import Chooser
from polyarm.rules.base.learner import Learner
from polyarm.rules.base.rule import Rule


class Split(Rule):
    """Each eligible arm in proportion to its share, whatever the rewards. If all their shares are 0, each alike.

    Shares may be fractions, percentages or weights. An arm that is left out, or added later, has a share of 0.

    >>> import polyarm as pa
    >>> pa.Bandit(["old", "new"], Split({"old": 90, "new": 10})).probabilities()
    {'old': 0.9, 'new': 0.1}
    """

    shares: Mapping[Any, float]

    learns = False

    def check(self) -> None:
        if not isinstance(self.shares, dict):
            raise self.refuse("shares", "a dict by arm, such as {'old': 0.9, 'new': 0.1}")
        for arm, share in self.shares.items():
            if not is_number(share, least=0):
                raise InputError(
                    f"Split: the share of {shown(arm)} is {shown(share)}, but must be a finite number, 0 or more."
                )
        if not any(self.shares.values()):
            raise self.refuse("shares", "above 0 for at least one arm")

    def start(self, problem: Problem) -> Learner:
        learner, total = SplitLearner(self, problem), sum(self.shares.values())
        left_out = [arm for arm in problem.first_names or problem.names if arm not in self.shares]
        # Split({"new": 0.1}) reads as a tenth of the traffic, and would send it all.
        if left_out and not (math.isclose(total, 1) or math.isclose(total, 100)):
            raise InputError(
                f"Split: the shares add up to {total:g}, not 1 or 100, and there is none for {listed(left_out)}. "
                "Give every arm a share, which may be 0."
            )
        return learner


class SplitLearner(Chooser):
    axes = {"_shares": "arms"}

    def __init__(self, rule: Split, problem: Problem) -> None:
        super().__init__(rule.estimator, problem)
        self._shares = problem.each(rule.shares, default=0.0)

    def probabilities(self, x: Floats, arms: Ints, out: Floats) -> None:
        total = 0.0
        for arm in arms:
            total += self._shares[arm]
        for i in range(arms.size):
            out[i] = self._shares[arms[i]] / total if total > 0.0 else 1.0 / arms.size

    def exploit(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.probabilities(x, arms, out)
