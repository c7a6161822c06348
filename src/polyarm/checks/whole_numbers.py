"""Finds a fraction that a user's code stores in an array of whole numbers, where NumPy and Numba both drop it."""

import sys
from typing import Any

import numpy as np

from polyarm.checks.trial import CheckError, Trial
from polyarm.core.guards import built_in
from polyarm.core.jit.memory import Memory
from polyarm.core.jit.views import class_of, parts
from polyarm.core.numerics.random import Random
from polyarm.core.problem import Problem


class _Watched(np.ndarray):
    name: str

    def __array_finalize__(self, whole: Any) -> None:
        self.name = getattr(whole, "name", "")

    def __setitem__(self, index: Any, value: Any) -> None:
        given = np.asarray(value)
        if self.dtype.kind in "biu" and given.dtype.kind == "f" and (given != given.astype(self.dtype)).any():
            frame = sys._getframe(1)
            raise CheckError(
                f'"{frame.f_code.co_filename}", line {frame.f_lineno} stores {value} in {self.name}, which holds whole '
                "numbers. Start it as floats, as np.zeros does."
            )
        super().__setitem__(index, value)


def no_fraction_is_lost(trial: Trial) -> None:
    """Runs the learner as plain Python, on fractional rewards, with its arrays watched."""
    problem = Problem(tuple(trial.arms), features=2 * trial.core.contextual)
    learner, watched = Memory(trial.core.resolve(problem).start(problem)).state, False
    for part, _ in parts(learner):
        for name, value in () if built_in(class_of(part)) else vars(part).items():
            if isinstance(value, np.ndarray) and value.dtype.kind in "biu":
                vars(part)[name], watched = value.view(_Watched), True
                vars(part)[name].name = f"{type(part).__name__}.{name}"
    arms, rng = np.arange(problem.arms), Random()
    with np.errstate(all="ignore"):
        for _ in range(30 if watched else 0):
            x = trial.rng.normal(size=problem.features)
            arm, propensity = learner.decide(x, arms, rng)
            learner.chosen(x, arm)
            learner.update(x, arm, round(trial.rng.uniform(0.1, 0.9), 1), propensity)
