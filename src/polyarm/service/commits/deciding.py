"""Making decisions, inside a transaction that holds their experiments' heads."""

import itertools
import json
import secrets
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from pydantic_core import to_json

from polyarm.core.errors import InputError
from polyarm.service.commits.jobs import ExperimentJobs, Job, NotReadyError
from polyarm.service.messages.fields import Context
from polyarm.service.messages.replies import Arm, Decision
from polyarm.service.messages.requests import DecisionRequest
from polyarm.service.state import contexts
from polyarm.service.state.experiment_state import ExperimentState
from polyarm.service.state.learner import Draw
from polyarm.service.storage.connection import Connection, Row
from polyarm.service.storage.decisions import LoggedDecision, by_id, by_unit
from polyarm.service.storage.heads import Head


@dataclass(slots=True)
class _Draft:
    """What one job would add. It is kept only if all of the job's requests are accepted."""

    job: Job
    answers: list[Decision] = field(default_factory=list)
    decisions: list[Row] = field(default_factory=list)
    aliases: list[Row] = field(default_factory=list)
    ids: dict[str, LoggedDecision] = field(default_factory=dict)
    units: dict[str, list[LoggedDecision]] = field(default_factory=dict)
    features: dict[str, str] = field(default_factory=dict)


def decide(database: Connection, experiments: list[ExperimentJobs], now: int) -> None:
    """Give each job its decisions, or its refusal."""
    asked = [(head.key, request) for head, _, jobs in experiments for job in jobs for request in job.decisions]
    ids, units = _earlier(database, asked)
    # Starting with the time keeps the index growing at its end; the random rest cannot be guessed.
    new_ids = map(f"{now // 1000:011x}".__add__, secrets.token_bytes(10 * len(asked)).hex(" ", 10).split())
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for head, state, jobs in experiments:
        decider = _Decider(head, state, now, ids[head.key], units[head.key], new_ids, rows)
        for job, outcome in zip(jobs, decider.serve_all(jobs), strict=True):
            job.outcome = outcome
    for table, added in rows.items():
        database.insert(table, added)


def dry_run(database: Connection, experiment: ExperimentJobs) -> None:
    """Go through the jobs as their commit will, but keep only the draws. The caller holds the learner's lock."""
    head, state, jobs = experiment
    ids, units = _earlier(database, [(head.key, request) for job in jobs for request in job.decisions])
    scratch = replace(state, features=dict(state.features))
    scratch.read_features(database, head)
    for job in jobs:
        job.drawn, job.drawn_from = {}, state
    new_ids, rows = itertools.repeat(""), defaultdict[str, list[Row]](list)
    _Decider(replace(head), scratch, 0, ids[head.key], units[head.key], new_ids, rows, is_dry_run=True).serve_all(jobs)


def _earlier(
    database: Connection, asked: list[tuple[int, DecisionRequest]]
) -> tuple[dict[int, dict[str, LoggedDecision]], dict[int, dict[str, list[LoggedDecision]]]]:
    """The decisions that these requests may be repeating, by id and by unit."""
    return (
        by_id(database, {(key, each.id) for key, each in asked if each.id is not None}),
        by_unit(database, {(key, each.unit) for key, each in asked if each.unit is not None}),
    )


@dataclass(slots=True)
class _Decider:
    head: Head
    state: ExperimentState
    now: int
    ids: dict[str, LoggedDecision]
    units: dict[str, list[LoggedDecision]]
    new_ids: Iterator[str]
    # What is to be inserted, by table.
    rows: defaultdict[str, list[Row]]
    is_dry_run: bool = False
    # Whether the learner is this decider's to use.
    drawing: bool = False

    def serve_all(self, jobs: list[Job]) -> list[list[Decision] | Exception]:
        budget, started, before = self.state.learner.budget, time.thread_time(), self.head.decided
        self.drawing = self.is_dry_run or not budget.slow
        outcomes = list(map(self._serve, jobs))
        if self.drawing and self.head.decided > before:
            budget.spend(time.thread_time() - started, self.head.decided - before)
        return outcomes

    def _serve(self, job: Job) -> list[Decision] | Exception:
        head, draft = self.head, _Draft(job)
        answers = draft.answers
        try:
            for request in job.decisions:
                answers.append(self._decide(request, draft))
        except NotReadyError as error:
            return error
        except InputError as error:
            return error if len(job.decisions) == 1 else InputError(f"decisions.{len(answers)}: {error}")
        self.rows["polyarm_decisions"] += draft.decisions
        self.rows["polyarm_aliases"] += draft.aliases
        self.ids |= draft.ids
        self.units |= draft.units
        head.decided += len(draft.decisions)
        if head.due is None and draft.decisions:
            head.due = self.now + self.state.wait_microseconds
        if draft.features:
            rows = [(head.key, head.features + n, *each) for n, each in enumerate(draft.features.items())]
            self.rows["polyarm_features"] += rows
            self.state.features |= draft.features
            head.features += len(rows)
        return answers

    def _decide(self, request: DecisionRequest, draft: _Draft) -> Decision:
        roster, unit, name = self.state.roster, request.unit, request.id
        logged = None if name is None else draft.ids.get(name) or self.ids.get(name)
        if logged is None:
            eligible = roster.eligible(request.arms)
            earlier = [] if unit is None else draft.units.get(unit) or self.units.get(unit, [])
            logged = next((each for each in reversed(earlier) if each.arm in eligible), None)
            if logged is None:
                logged = self._new(request, eligible, bool(earlier), draft)
                if unit is not None:
                    draft.units[unit] = [*earlier, logged]
            elif name is not None:
                draft.aliases.append((self.head.key, logged.number, name))
            if name is not None:
                draft.ids[name] = logged
        return Decision(id=name or logged.id, arm=roster.arms[logged.arm], propensity=logged.propensity)

    def _new(self, request: DecisionRequest, eligible: list[int], moved: bool, draft: _Draft) -> LoggedDecision:
        state, roster, context = self.state, self.state.roster, request.context
        if context is not None and state.form is None:
            raise NotReadyError(context)
        if state.form is not None:
            contexts.check(context, state.form, state.features, draft.features)
        choices = len(eligible)
        arms = None if choices == len(roster.kept) else [roster.arms[index] for index in eligible]
        arm, propensity, least = self._choose(context, arms, draft)
        # The verdict's weight may not depend on the context, or some visitors would count for more than
        # others. It leaves out decisions that some arm could not win, and a unit's second arm.
        weight = least if context is None else min(state.settings.explore / choices, least)
        if moved or choices < max(len(roster.active), 2):
            weight = 0.0
        number, index = self.head.decided + len(draft.decisions) + 1, roster.indexes[arm]
        name = request.id or next(self.new_ids)
        listed = None if request.arms is None else json.dumps(eligible)
        text = None if context is None or self.is_dry_run else to_json(context).decode()
        asked = self.head.key, number, name, self.now, request.unit, listed
        draft.decisions.append((*asked, index, propensity, weight, choices, None, None, text))
        return LoggedDecision(number, name, self.now, index, propensity)

    def _choose(self, context: Context, arms: list[Arm] | None, draft: _Draft) -> Draw:
        state, job, index = self.state, draft.job, len(draft.answers)
        if self.is_dry_run:
            try:
                job.drawn[index] = state.learner.draw(context, arms, state.settings.explore)
            except InputError as error:
                job.drawn[index] = error
        elif job.drawn_from is not state or index not in job.drawn:
            if not self.drawing:
                raise NotReadyError
            return state.learner.draw(context, arms, state.settings.explore)
        drawn = job.drawn[index]
        if isinstance(drawn, InputError):
            raise drawn
        return drawn
