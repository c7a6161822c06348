"""One caller's request, on its way through a commit that it shares with others."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from polyarm.core.errors import InputError
from polyarm.service.messages.requests import DecisionRequest, RewardRequest
from polyarm.service.state.experiment_state import ExperimentState
from polyarm.service.state.learner import Draw
from polyarm.service.state.novelty import Novelty
from polyarm.service.storage.heads import Head

# Each change to an experiment, by any replica, can cost a caller one attempt.
ATTEMPTS = 20
BUSY = "This experiment is being changed too often to serve. Try again."


class NotReadyError(Exception):
    """The experiment must first be loaded, or drawn from ahead: slow work, never done inside a transaction."""

    def __init__(self, novelty: Novelty | None = None) -> None:
        self.novelty = novelty


@dataclass(slots=True, eq=False)
class Job:
    """Decisions or rewards for one experiment; with neither, it only settles what is due."""

    name: str
    decisions: list[DecisionRequest] | tuple[()] = ()
    rewards: list[RewardRequest] | tuple[()] = ()
    # What a slow learner drew before the commit, by the request's index, and the state that it drew from.
    drawn: dict[int, list[Draw] | InputError] = field(default_factory=dict)
    drawn_from: ExperimentState | None = None
    # An answer for each request, or the error that refused them all. None until the commit is durable.
    outcome: list[Any] | Exception | None = None

    def answers(self) -> list[Any]:
        if isinstance(self.outcome, Exception):
            raise self.outcome
        assert self.outcome is not None
        return self.outcome


class ExperimentJobs(NamedTuple):
    """One experiment's part in a commit."""

    head: Head
    state: ExperimentState
    jobs: list[Job]
