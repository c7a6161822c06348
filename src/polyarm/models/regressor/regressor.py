"""Any scikit-learn regressor as a model."""

import math
from typing import Any

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import CodeError
from polyarm.core.extras import optional
from polyarm.core.problem import Problem
from polyarm.models.model import Beliefs, Model
from polyarm.models.regressor.estimators import Estimator, described
from polyarm.models.statistics.reward_scale import RewardScale
from polyarm.models.statistics.rows import Rows

# An arm with fewer rows than the first is judged by its plain mean. No estimator should need more than the second.
_LEAST_ROWS, _ENOUGH_ROWS = 10, 2000


class Regressor(Model):
    """A copy of the estimator for each arm, refitted to the last `budget` rows as the data grow by a tenth.

    It is given standardised features. The spread is the rewards' sd times sqrt((1 + |x|²) / n): what a linear
    model's would be if the features were uncorrelated. Policies over it run in Python, not compiled.

    >>> import polyarm as pa
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> bandit = pa.Bandit(["a"], pa.Greedy(Regressor(DecisionTreeRegressor(max_depth=2))))
    >>> bandit.update_many(["a"] * 30, [1, 0, 1] * 10, contexts=[[-1], [0], [1]] * 10)
    >>> bandit.policy, bandit.values([0])
    (Greedy(model=Regressor(DecisionTreeRegressor(max_depth=2))), {'a': 0.0})
    """

    estimator: Any
    budget: int = 10_000
    seed: int = 0

    posterior = True
    contextual = True

    def frozen(self, name: str, value: Any) -> Any:
        if name != "estimator" or isinstance(value, Estimator):
            return super().frozen(name, value)
        if isinstance(value, type) or not all(hasattr(value, each) for each in ("fit", "predict", "get_params")):
            raise self.refuse(name, "a scikit-learn regressor, such as Ridge()")
        return described(value)

    def check(self) -> None:
        self.check_number("budget", least=_LEAST_ROWS, most=10_000_000, whole=True)
        self.check_number("seed", least=0, most=2**32 - 1, whole=True)

    def start(self, problem: Problem) -> Beliefs:
        return RegressorBeliefs(self, problem)

    def unfitted(self) -> Any:
        given = self.estimator
        estimator = given.build() if isinstance(given, Estimator) else optional("sklearn.base", "sklearn").clone(given)
        unseeded = [name for name, value in estimator.get_params().items() if "random_state" in name and value is None]
        return estimator.set_params(**dict.fromkeys(unseeded, self.seed))


class RegressorBeliefs(Beliefs):
    """The ring keeps a tenth more than the budget, so a loaded bandit can refit to the very same rows."""

    def __init__(self, model: Regressor, problem: Problem) -> None:
        self.rows = Rows(model.budget + model.budget // 10, problem.features)
        self.scale = RewardScale(problem.arms)
        self.fitted_at = 0
        self._model = model
        self._fits: dict[int, _Fit] = {}
        self._x = np.zeros(problem.features)

    def update(self, x: Floats, arm: int, reward: float) -> None:
        self.rows.add(x, arm, reward)
        self.scale.update(arm, reward)
        if self.rows.added - self.fitted_at >= min(self.fitted_at, self._model.budget) // 10:
            self.fitted_at = self.rows.added
            self._fits.clear()

    def consider(self, x: Floats, arms: Ints) -> None:
        self._x[:] = x

    def _fit(self, arm: int) -> "_Fit":
        if arm not in self._fits:
            rows = self.rows
            slots = np.arange(max(self.fitted_at - self._model.budget, 0), self.fitted_at) % rows.arms.size
            self._fits[arm] = _Fit(self._model, rows.contexts[slots], rows.rewards[slots], rows.arms[slots] == arm)
        return self._fits[arm]

    def mean(self, arm: int) -> float:
        fit = self._fit(arm)
        if fit.estimator is None:
            return float(self.scale.means[arm] if self.scale.counts[arm] else self.scale.mean)
        return fit.predict(self._x)

    def width(self, arm: int) -> float:
        z = self._fit(arm).standardised(self._x)
        return math.sqrt((1.0 + z @ z) / (1.0 + z.size + min(self.count(arm), self._model.budget)))

    def noise(self) -> float:
        return math.sqrt(self.scale.variance)

    def count(self, arm: int) -> float:
        return float(self.scale.counts[arm])


def _fitted(model: Regressor, contexts: Floats, rewards: Floats) -> Any:
    """The estimator, or None if it needs more rows, as one with 20 neighbours or 20 folds does.

    Estimators have no common way to say so. It is so if they fail on the rows, but not on the same rows repeated.
    """
    for rows in np.arange(len(rewards)), np.arange(max(min(model.budget, _ENOUGH_ROWS), len(rewards))) % len(rewards):
        try:
            estimator = model.unfitted()
            estimator.fit(contexts[rows], rewards[rows])
            estimator.predict(contexts[:1])
            return estimator if rows.size == len(rewards) else None
        except ValueError as error:
            reason = error
    raise CodeError(f"{model!r} cannot be fitted: {reason}")


class _Fit:
    def __init__(self, model: Regressor, contexts: Floats, rewards: Floats, own: Any) -> None:
        self.varied = np.flatnonzero((contexts != contexts[:1]).any(axis=0))
        columns = contexts[:, self.varied]
        self.centre: Floats = columns.mean(axis=0) if len(columns) else np.zeros(0)
        self.scale: Floats = columns.std(axis=0) if len(columns) else np.zeros(0)
        self.estimator: Any = None
        self._last = b"", 0.0
        if self.varied.size and own.sum() >= _LEAST_ROWS:
            self.estimator = _fitted(model, self.standardised(contexts[own]), rewards[own])

    def standardised(self, x: Floats) -> Floats:
        return np.asarray((x[..., self.varied] - self.centre) / self.scale)

    def predict(self, x: Floats) -> float:
        if self._last[0] != x.tobytes():
            self._last = x.tobytes(), float(self.estimator.predict(self.standardised(x[None]))[0])
        return self._last[1]
