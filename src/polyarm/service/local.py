"""A store whose database this process speaks to itself. The server is this, behind HTTP."""

import os
from typing import IO, Any

from polyarm.core.errors import InputError
from polyarm.service import clock
from polyarm.service.commits import background_learning
from polyarm.service.commits.group_committer import GroupCommitter
from polyarm.service.commits.jobs import ATTEMPTS, BUSY, Job, NotReadyError
from polyarm.service.errors import UnavailableError
from polyarm.service.management import changing, creating, reporting
from polyarm.service.management.exporting import Format, Log
from polyarm.service.messages.replies import Decision, Event, Listing, Report, RewardStatus
from polyarm.service.messages.requests import (
    Change,
    Conclude,
    DecisionRequest,
    Forget,
    RewardRequest,
    SetPolicy,
    Settings,
)
from polyarm.service.storage.backup import back_up, purge_page
from polyarm.service.storage.events import read_events
from polyarm.service.storage.heads import all_heads, missing, read_head
from polyarm.service.storage.schema import open_database


class LocalBackend:
    def __init__(self, store: str | os.PathLike[str]) -> None:
        self.committer = GroupCommitter(open_database(store))

    def create(self, settings: Settings) -> None:
        creating.create(self.committer, settings)

    def listings(self) -> list[Listing]:
        return [
            Listing(name=head.name, created=clock.moment(head.created), decisions=head.decided)
            for head in all_heads(self.committer.reader)
        ]

    def decide(self, name: str, requests: list[DecisionRequest]) -> list[Decision]:
        return self._run(Job(name, decisions=requests))

    def reward(self, name: str, requests: list[RewardRequest]) -> list[RewardStatus]:
        return self._run(Job(name, rewards=requests))

    def _run(self, job: Job) -> list[Any]:
        for _ in range(ATTEMPTS):
            if not self.is_prepared(job):
                self.prepare(job)
            if background_learning.must_draw_ahead(self.committer, job):
                background_learning.draw_ahead(self.committer, [job])
            self.committer.submit(job)
            if not isinstance(job.outcome, NotReadyError):
                return job.answers()
        raise UnavailableError(BUSY)

    def is_prepared(self, job: Job) -> bool:
        state = self.committer.states.get(job.name)
        first_context = isinstance(job.outcome, NotReadyError) and job.outcome.context is not None
        return state is not None and not (first_context and state.form is None)

    def prepare(self, job: Job) -> None:
        """Do the slow work that a job needs before its transaction: loading, and compiling."""
        self.committer.load(job.name)
        if isinstance(job.outcome, NotReadyError) and job.outcome.context is not None:
            changing.use_context(self.committer, job.name, job.outcome.context)

    def report(self, name: str) -> Report:
        return reporting.report(self.committer, name)

    def change(self, name: str, change: Change) -> Event:
        if isinstance(change, SetPolicy):
            return changing.set_policy(self.committer, name, change.policy)
        if isinstance(change, Forget):
            return changing.forget(self.committer, name, change.units)
        if isinstance(change, Conclude) and change.arm is None:
            change = Conclude(arm=self.report(name).winner)
            if change.arm is None:
                raise InputError("There is no winner yet. Wait for one, or name the arm to conclude on.")
        return changing.change_arms(self.committer, name, change.kind, change.model_dump(exclude={"kind"}))

    def events(self, name: str) -> list[Event]:
        return read_events(self.committer.reader, read_head(self.committer.reader, name))

    def write_log(self, name: str, file: IO[bytes], form: Format) -> None:
        Log(self.committer, name).write(file, form)

    def bandit(self, name: str) -> bytes:
        bandit = background_learning.copy_bandit(self.committer, name)
        # Its next owner's rewards may come in any order.
        bandit.in_order = False
        return bandit.to_bytes()

    def delete(self, name: str) -> None:
        """The name goes at once. The rows follow in short transactions, which a later call can finish."""
        with self.committer.writer.transaction() as database:
            found = database.run("UPDATE polyarm_experiments SET name = NULL WHERE name = ? RETURNING key", name)
            self.committer.states.pop(name, None)
        self.purge()
        if not found:
            raise missing(name)

    def purge(self) -> None:
        for (key,) in self.committer.reader.run("SELECT key FROM polyarm_experiments WHERE name IS NULL"):
            while purge_page(self.committer.writer, key):
                self.committer.writer.give_way()
            self.committer.writer.scrub()

    def due(self, by: int) -> list[str]:
        """The experiments with decisions that could settle by then."""
        statement = "SELECT name FROM polyarm_experiments WHERE due <= ? AND name IS NOT NULL"
        return [name for (name,) in self.committer.reader.run(statement, by)]

    def check_health(self) -> None:
        """Raise if the store cannot be read, or if it still cannot be written since a write last failed."""
        self.committer.reader.run("SELECT version FROM polyarm_schema")
        if self.committer.failing:
            with self.committer.writer.transaction() as database:
                database.run("UPDATE polyarm_schema SET probes = probes + 1")
            self.committer.failing = False

    def back_up(self, destination: str | os.PathLike[str]) -> None:
        back_up(self.committer.reader, destination)

    def close(self) -> None:
        self.committer.reader.close()
        self.committer.writer.close()
