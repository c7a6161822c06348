"""Would the arm that a learner thinks best at the end of a run be the right one to keep?"""

import math

import numpy as np

from polyarm.core.arrays import Ints
from polyarm.core.jit.layout import layout_of
from polyarm.core.state import State
from polyarm.models.model import Beliefs
from polyarm.rules.base.learner import Learner
from polyarm.simulation.run import Run


class FinalPick(State):
    """Asks for `values`, not `exploit`: an even split never exploits, but an A/B test does end with a pick."""

    def __init__(self, arms: int) -> None:
        self._values = np.zeros(arms)

    def wrong(self, run: Run, arms: Ints) -> float:
        """The share of the arms with the highest estimate that are not best. One with no estimate comes last."""
        highest, picks, wrong = -math.inf, 0, 0
        for arm in range(run.values(arms, self._values)):
            value = self._values[arm] if self._values[arm] < math.inf else -math.inf
            if value > highest:
                highest, picks, wrong = value, 0, 0
            if value == highest:
                picks += 1
                wrong += 1 if run.world.means[arm] < run.best else 0
        return wrong / picks


class NoPick(State):
    def wrong(self, run: Run, arms: Ints) -> float:
        return math.nan


def final_pick(run: Run) -> FinalPick | NoPick:
    """A user's own learner or model need keep no estimates, and may lie within a wrapper."""
    for part in layout_of(run.learner).parts():
        if getattr(part.cls, "values", None) is Learner.values or getattr(part.cls, "mean", None) is Beliefs.mean:
            return NoPick()
    return FinalPick(run.world.means.size)
