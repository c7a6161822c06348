"""A small neural network with a Bayesian last layer."""

import math

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.intrinsics import greater
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import add_scaled, dot, fill
from polyarm.core.problem import Problem
from polyarm.models.linear.regression import Regression
from polyarm.models.model import Beliefs, Model
from polyarm.models.statistics.forgetting import check_forgetting
from polyarm.models.statistics.rows import Rows
from polyarm.models.statistics.scaler import Scaler

_REPLAYS = 8
# How much faster the hidden layer learns than the heads: its gradients are the smaller.
_LAYER_PACE = 20.0


class Neural(Model):
    """Q_w(x, a) from one hidden layer of ReLUs that all arms share, trained on a bounded store of past rows.

    The spread is that of a Bayesian linear regression on the hidden layer, as in Neural-LinUCB (Xu, Wen, Zhao
    and Gu, 2022). Each update takes a gradient step on its row, and on a few of the last `budget`. `window` keeps
    fewer rows, and `discount` replays the older ones less often.

    >>> import polyarm as pa
    >>> bandit = pa.Bandit(["a"], pa.Greedy(Neural()))
    >>> bandit.update_many(["a"] * 900, [1, 0, 1] * 300, contexts=[[-1], [0], [1]] * 300)
    >>> [round(bandit.values([x])["a"]) for x in (-1, 0, 1)]
    [1, 0, 1]
    """

    hidden: int = 32
    budget: int = 4096
    discount: float | None = None
    window: int | None = None

    posterior = True
    contextual = True

    def check(self) -> None:
        self.check_number("hidden", least=1, most=1024, whole=True)
        self.check_number("budget", least=1, most=10_000_000, whole=True)
        check_forgetting(self)

    def start(self, problem: Problem) -> Beliefs:
        return NeuralBeliefs(self, problem)


class NeuralBeliefs(Beliefs):
    axes = {"layer": "features fixed", "heads": "arms fixed"}

    def __init__(self, model: Neural, problem: Problem) -> None:
        inputs, outputs = 1 + problem.features, 1 + model.hidden
        # Drawn input by input, so that a feature's first weights do not depend on how many come after it.
        self.layer, self.rng = np.random.default_rng(0).standard_normal((inputs, model.hidden)), Random(1)
        self.heads = np.zeros((problem.arms, outputs))
        self.doubt = Regression(problem.arms, outputs, 1.0, model.discount, model.window)
        self.rows = Rows(min(model.budget, model.window or model.budget), problem.features)
        self.features, self.rewards = Scaler(problem.features, shrinks=False), Scaler(1)
        self.input_scale = self.error_variance = 1.0
        self._input, self._hidden, self._blame = np.ones(inputs), np.ones(outputs), np.zeros(model.hidden)

    @outlined
    def _forward(self, x: Floats) -> None:
        inputs, hidden = self._input, self._hidden[1:]
        self.features.standardise(x, inputs[1:])
        fill(hidden, hidden.size, 0.0)
        for j in range(inputs.size):
            inputs[j] = min(max(inputs[j], -10.0), 10.0) * self.input_scale if j else 0.5
            add_scaled(hidden, inputs[j], self.layer[j], hidden.size)
        for unit in range(hidden.size):
            hidden[unit] = greater(hidden[unit], 0.0) * self._unit_scale()

    def _unit_scale(self) -> float:
        return math.sqrt(8.0 / self._blame.size)

    def consider(self, x: Floats, arms: Ints) -> None:
        self._forward(x)
        for arm in arms:
            self.doubt.ready(arm)

    def update(self, x: Floats, arm: int, reward: float) -> None:
        self.rewards.update_only(reward)
        self.rows.add(x, arm, reward)
        count = self.rows.added
        if self.features.update(x) or count & (count - 1) == 0:
            self.features.settle()
            self.input_scale = 1.0 / math.sqrt(self.features.varied())
        # Steps shrink so that noise averages out, but stay large enough to follow the stored rows.
        kept = min(count, self.rows.arms.size, self.doubt.horizon)
        rate = 0.5 / math.sqrt(1.0 + kept / 100.0)
        error = self._train(x, arm, reward, rate)
        self.error_variance += (error * error - self.error_variance) / (1.0 + min(kept, 1000.0))
        self.doubt.add(self._hidden, arm, 0.0, 1.0)
        for _ in range(_REPLAYS):
            age = self.rng.below(self.rows.held())
            if self.doubt.discount < 1.0:
                age = int(math.log(1.0 - self.rng.uniform()) / math.log(self.doubt.discount)) % self.rows.held()
            slot = self.rows.slot(age)
            if self.rows.arms[slot] >= 0:
                self._train(self.rows.contexts[slot], self.rows.arms[slot], self.rows.rewards[slot], rate)

    @outlined
    def _train(self, x: Floats, arm: int, reward: float, rate: float) -> float:
        """One step that removes about the share `rate` of this row's error. Returns the error, standardised."""
        self._forward(x)
        head, hidden, inputs, blame = self.heads[arm], self._hidden, self._input, self._blame
        error = (reward - self.mean(arm)) / self._reward_scale()
        for unit in range(blame.size):
            blame[unit] = _LAYER_PACE * head[1 + unit] * self._unit_scale() if hidden[1 + unit] > 0.0 else 0.0
        slope = (
            dot(hidden, hidden, hidden.size)
            + dot(blame, blame, blame.size) * dot(inputs, inputs, inputs.size) / _LAYER_PACE
        )
        step = rate * error / slope
        add_scaled(head, step, hidden, hidden.size)
        for j in range(inputs.size):
            add_scaled(self.layer[j], step * inputs[j], blame, blame.size)
        return error

    def _reward_scale(self) -> float:
        return math.sqrt(self.rewards.variance(0)) or 1.0

    def mean(self, arm: int) -> float:
        centre = float(self.rewards.origin[0] + self.rewards.means[0])
        return centre + self._reward_scale() * dot(self.heads[arm], self._hidden, self._hidden.size)

    def width(self, arm: int) -> float:
        return math.sqrt(self.doubt.variance(self._hidden, arm))

    def noise(self) -> float:
        return self._reward_scale() * math.sqrt(max(self.error_variance, 1e-12))

    def count(self, arm: int) -> float:
        return self.doubt.count(arm)
