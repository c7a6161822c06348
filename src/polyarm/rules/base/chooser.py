"""Rules that choose by what one model believes."""

from polyarm.core.arrays import Floats, Ints
from polyarm.core.problem import Problem
from polyarm.models.measured import Measured
from polyarm.models.model import Beliefs, Model
from polyarm.models.shared import SharedBeliefs
from polyarm.rules.base.learner import Learner


class Chooser(Learner):
    """A learner over one model, `self.model`, that has had `self.steps` rewards. Override `probabilities`.

    With `spread`, the model has a `spread` even if it has no posterior.
    """

    def __init__(self, model: Model, problem: Problem, spread: bool = False) -> None:
        super().__init__(problem)
        beliefs = model.start(problem) if problem.arm_features is None else SharedBeliefs(model, problem)
        self.model = Measured(beliefs, problem.arms) if spread and not model.posterior else beliefs
        self.steps = 0

    def update(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        self.learn(x, arm, reward, propensity)
        self.model.update(x, arm, reward)
        self.steps += 1
        self._revised(arm)

    def foresee(self, contexts: Floats) -> None:
        self.model.foresee(contexts)

    def learn(self, x: Floats, arm: int, reward: float, propensity: float) -> None:
        """Override this to keep something of the rule's own. The model has not yet seen the reward."""

    def review(self, x: Floats) -> None:
        self.model.close_batch()

    def correct(self, arm: int, shift: float, efficiency: float) -> None:
        self.model.correct(arm, shift, efficiency)
        self._revised(arm)

    def crowded(self) -> bool:
        return self.model.crowded()

    def _revised(self, arm: int) -> None:
        """The model has just revised this arm."""

    def values(self, x: Floats, arms: Ints, out: Floats) -> None:
        self.model.consider(x, arms)
        for i in range(arms.size):
            out[i] = self.model.mean(arms[i])

    def beliefs(self, x: Floats, arms: Ints) -> Beliefs:
        self.model.consider(x, arms)
        return self.model
