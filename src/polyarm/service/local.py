"""A store whose database this process speaks to itself. The server is this, behind HTTP."""

import os
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from polyarm.service import clock
from polyarm.service.commits import background_learning
from polyarm.service.commits.group_committer import GroupCommitter
from polyarm.service.commits.jobs import ATTEMPTS, BUSY, Job, NotReadyError
from polyarm.service.errors import UnavailableError
from polyarm.service.management import adapting, changing, creating, deleting, exporting, reporting
from polyarm.service.messages.replies import Answer, Event, Listing, RewardStatus
from polyarm.service.messages.requests import DecisionRequest, RewardRequest
from polyarm.service.storage.backup import back_up
from polyarm.service.storage.events import read_events
from polyarm.service.storage.heads import all_heads, read_head

_T = TypeVar("_T")
_Step = Callable[[Job], _T]


class LocalBackend(GroupCommitter):
    # Each of these takes the committer as its first argument, and so serves as a method.
    create = creating.create
    change = changing.make_change
    report = reporting.report
    write_log = exporting.write_log
    bandit = exporting.saved_bandit
    delete = deleting.delete
    purge = deleting.purge
    draw_ahead = background_learning.draw_ahead

    def listings(self) -> list[Listing]:
        return [
            Listing(name=head.name, created=clock.moment(head.created), decisions=head.decided)
            for head in all_heads(self.reader)
        ]

    def events(self, name: str) -> list[Event]:
        return read_events(self.reader, read_head(self.reader, name))

    def back_up(self, destination: str | os.PathLike[str]) -> None:
        back_up(self.reader, destination)

    def decide(self, name: str, requests: list[DecisionRequest]) -> list[Answer]:
        return self._run(Job(name, decisions=requests))

    def reward(self, name: str, requests: list[RewardRequest]) -> list[RewardStatus]:
        return self._run(Job(name, rewards=requests))

    def _run(self, job: Job) -> list[Any]:
        for step in self.steps(job, self.draw_ahead, self.submit, self.prepare):
            step(job)
        return job.answers()

    def steps(self, job: Job, draw_ahead: _Step[_T], commit: _Step[_T], prepare: _Step[_T]) -> Iterator[_Step[_T]]:
        """What to do next, until the job has its outcome. A thread calls each step, and the event loop awaits it."""
        for _ in range(ATTEMPTS):
            state = self.states.get(job.name)
            if state is not None and state.learner.budget.slow and job.decisions:
                yield draw_ahead
            yield commit
            if not isinstance(job.outcome, NotReadyError):
                return
            yield prepare
        raise UnavailableError(BUSY)

    def prepare(self, job: Job) -> None:
        """Do the slow work that a job needs before its transaction: loading, and compiling."""
        self.load(job.name)
        if isinstance(job.outcome, NotReadyError) and job.outcome.novelty is not None:
            adapting.adapt(self, job.name, job.outcome.novelty)
