"""What every policy is: a frozen description that starts a compiled `Learner`."""

from typing import ClassVar

from polyarm.core.errors import InputError
from polyarm.core.guards import built_in
from polyarm.core.jit.memory import Memory
from polyarm.core.jit.views import saved_arrays
from polyarm.core.problem import Problem, Room
from polyarm.core.spec import Spec
from polyarm.models.model import Model
from polyarm.models.tabular.average import Average
from polyarm.rules.base.learner import Learner

_LEAST = Room(16, 4, 2, 2, 0, 0, 16)


class Policy(Spec, abstract=True):
    # False for a baseline, whose choices ignore the rewards.
    learns: ClassVar[bool] = True

    def start(self, problem: Problem) -> Learner:
        raise NotImplementedError

    def resolve(self, problem: Problem) -> "Policy":
        """The concrete policy that this one stands for, which is what a saved bandit records."""
        return self

    def given_context(self, concrete: "Policy", problem: Problem) -> "Policy":
        """What this policy stands for once a first context has come, if it stood for `concrete` until then."""
        return self.resolve(problem)

    @property
    def estimator(self) -> Model:
        """The model behind the policy's estimates."""
        return Average()

    @property
    def contextual(self) -> bool:
        """Can it use a context?"""
        return self.estimator.contextual

    @property
    def offers(self) -> bool:
        """Can it choose from a request, in which the arms on offer come with their features?"""
        return False

    @property
    def keyed(self) -> bool:
        """Does it only tell contexts apart, and not read them?"""
        return False

    @property
    def reward_range(self) -> tuple[float, float]:
        return self.estimator.reward_range


class Rule(Policy, abstract=True):
    """A policy over the model in its `model` field. One with no such field reports sample averages."""

    needs_posterior: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if hasattr(self, "model"):
            self.check_kind("model", Model, "a model, such as Average() or Linear()")
        if self.needs_posterior and not self.estimator.posterior:
            raise InputError(
                f"{type(self).__name__} needs a posterior, and {self.estimator!r} has none. "
                "Use model=Beta() for rewards from 0 to 1, Normal() for others, or Linear() with a context."
            )
        super().__post_init__()

    @property
    def estimator(self) -> Model:
        return getattr(self, "model", None) or Average()

    @property
    def offers(self) -> bool:
        """An arm's number is then only its place in one request, so the rule must keep nothing by arm."""
        if not self.estimator.offers or built_in(type(self)):
            return self.estimator.offers
        learners = (self.start(Problem(range(arms), _LEAST.length, room=_LEAST)) for arms in (2, 3))
        two, three = ([each.shape for each in saved_arrays(Memory(learner).state).values()] for learner in learners)
        return two == three
