"""Sample averages and recency-weighted averages."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.problem import Problem
from polyarm.core.schedules import Schedule, as_schedule, check_schedule
from polyarm.core.spec import EachArm
from polyarm.models.model import Beliefs, Model


class Average(Model):
    """Q += αₙ (R - Q), where n counts the arm's rewards (Sutton and Barto, equations 2.3 and 2.5).

    With no `step_size`, αₙ = 1/n: the sample average. A constant in (0, 1] weights recent rewards more.
    A high `initial_value` is optimism. With none, an arm is tried before it is judged, and its first reward
    is its first estimate.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a"], pa.Greedy(Average(step_size=0.5, initial_value=0)))
    >>> bandit.update_many(["a", "a", "a"], [1, 1, 0])
    >>> bandit.values()
    {'a': 0.375}
    """

    step_size: float | Schedule | None = None
    initial_value: EachArm | None = None

    def check(self) -> None:
        if self.step_size is not None:
            check_schedule(self, "step_size", most=1)
        self.check_number("initial_value", optional=True, each=True)

    def start(self, problem: Problem) -> Beliefs:
        return Averages(self, problem)


class Averages(Beliefs):
    axes = {"estimates": "arms", "counts": "arms", "widths": "arms", "shifts": "arms"}
    separate = True

    def __init__(self, model: Average, problem: Problem) -> None:
        self.plain = model.step_size is None
        self.step_size = as_schedule(model.step_size or 1.0)
        self.estimates = problem.each(model.initial_value, default=math.inf)
        self.counts = np.zeros(problem.arms)
        self.widths = np.full(problem.arms, math.inf)
        self.shifts = np.zeros(problem.arms)

    def update(self, x: Floats, arm: int, reward: float) -> None:
        n, estimate = self.counts[arm] + 1.0, self.estimates[arm]
        share = 1.0 / n
        step_size = share if self.plain else self.step_size.at(n)
        if estimate == math.inf or step_size == 1.0:
            self.estimates[arm] = reward + self.shifts[arm]
        else:
            self.estimates[arm] = estimate + step_size * (reward + self.shifts[arm] - estimate)
        self.counts[arm] = n
        self.widths[arm] = share * math.sqrt(n)  # The root need not wait for the division.

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        if self.plain:
            self.estimates[arm] += shift - self.shifts[arm]
            self.shifts[arm] = shift
            self.widths[arm] = math.sqrt(1.0 / (efficiency * self.counts[arm]))

    def mean(self, arm: int) -> float:
        return float(self.estimates[arm])

    def count(self, arm: int) -> float:
        return float(self.counts[arm])

    def width(self, arm: int) -> float:
        return float(self.widths[arm])
