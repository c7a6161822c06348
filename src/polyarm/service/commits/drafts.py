"""What one job would add to the log. It is kept only if all of the job's requests are accepted."""

from dataclasses import dataclass, field

from polyarm.service.commits.jobs import Job, NotReadyError
from polyarm.service.messages.replies import Answer
from polyarm.service.state.kinds import Kinds
from polyarm.service.storage.connection import Row
from polyarm.service.storage.decisions import LoggedDecision

# Earlier decisions, by a request's id or by a unit.
Earlier = dict[str, list[LoggedDecision]]


@dataclass(slots=True)
class Draft:
    job: Job
    # True if it cannot be drawn inside the commit, or has been drawn already.
    draws_ahead: bool
    answers: list[Answer] = field(default_factory=list)
    decisions: list[Row] = field(default_factory=list)
    aliases: list[Row] = field(default_factory=list)
    offers: list[Row] = field(default_factory=list)
    ids: Earlier = field(default_factory=dict)
    units: Earlier = field(default_factory=dict)
    # Why the first request that could not be answered yet must wait.
    waiting: NotReadyError | None = None
    # The form of context, and the features, that it is the first to bring.
    form: str | None = None
    kinds: Kinds = field(default_factory=Kinds)
    # Of its offers and slates: their positions; and their text and their arms, each counted once for each position.
    positions: int = 0
    logged_bytes: int = 0
    candidates: int = 0
