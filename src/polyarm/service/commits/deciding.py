"""Making decisions, inside a transaction that holds their experiments' heads."""

import itertools
import secrets
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pydantic_core import to_json

from polyarm.core.errors import InputError
from polyarm.service.commits.answers import answer
from polyarm.service.commits.drafts import Draft, Earlier
from polyarm.service.commits.jobs import ExperimentJobs, Job, NotReadyError
from polyarm.service.commits.screening import measure, screen
from polyarm.service.messages.replies import Answer
from polyarm.service.messages.requests import DecisionRequest
from polyarm.service.state.experiment_state import ExperimentState
from polyarm.service.state.learner import Draw, Learner
from polyarm.service.state.offer import Offer
from polyarm.service.storage.connection import Connection, Row
from polyarm.service.storage.decisions import LoggedDecision, by_request, by_unit
from polyarm.service.storage.heads import Head

_SINGLE = None, None, None


def decide(database: Connection, experiments: list[ExperimentJobs], now: int) -> None:
    """Give each job its decisions, or its refusal."""
    ids, units = _earlier(database, experiments)
    count = sum([1 + (each.n or 0) for _, _, jobs in experiments for job in jobs for each in job.decisions])
    new_ids = _new_ids(now, count)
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
    ids, units = _earlier(database, [experiment])
    scratch = replace(state)
    scratch.read_features(database, head)
    for job in jobs:
        job.drawn, job.drawn_from = {}, state
    new_ids, rows = itertools.repeat(""), defaultdict[str, list[Row]](list)
    _Decider(replace(head), scratch, 0, ids[head.key], units[head.key], new_ids, rows, is_dry_run=True).serve_all(jobs)


def _new_ids(now: int, count: int) -> Iterator[str]:
    """Starting with the time keeps the index growing at its end; the random rest cannot be guessed."""
    return map(f"{now // 1000:011x}".__add__, secrets.token_bytes(10 * count).hex(" ", 10).split())


def _earlier(database: Connection, experiments: list[ExperimentJobs]) -> tuple[dict[int, Earlier], dict[int, Earlier]]:
    """The decisions that these requests may be repeating, by id and by unit."""
    asked = [
        (head.key, state, each)
        for head, state, jobs in experiments
        for job in jobs
        for each in job.decisions
        if each.id or each.unit
    ]
    return (
        by_request(database, {(key, each.id) for key, _, each in asked if each.id is not None}),
        by_unit(
            database,
            {(key, each.unit) for key, state, each in asked if each.unit and _sticks(each, state)},
            slates=False,
        ),
    )


def _sticks(request: DecisionRequest, state: ExperimentState) -> bool:
    """Whether a unit keeps its arm. A recommendation is made afresh at each visit."""
    return request.n is None and not state.roster.open


@dataclass(slots=True)
class _Decider:
    head: Head
    state: ExperimentState
    now: int
    ids: Earlier
    units: Earlier
    new_ids: Iterator[str]
    # What is to be inserted, by table.
    rows: defaultdict[str, list[Row]]
    is_dry_run: bool = False
    # Whether the learner may be used inside the commit.
    draws_here: bool = False
    # In a dry run, what takes the learner's place once a new feature has come.
    copy: Learner | None = None

    def serve_all(self, jobs: list[Job]) -> list[list[Answer] | Exception]:
        budget, started, before = self.state.learner.budget, time.thread_time(), self.head.decided
        self.draws_here = not (self.is_dry_run or budget.slow)
        outcomes = list(map(self._serve, jobs))
        if (self.draws_here or self.is_dry_run) and self.head.decided > before:
            budget.spend(time.thread_time() - started, self.head.decided - before)
        return outcomes

    def _serve(self, job: Job) -> list[Answer] | Exception:
        head, draft = self.head, Draft(job, draws_ahead=job.drawn_from is self.state)
        for index, request in enumerate(job.decisions):
            try:
                draft.answers.append(self._decide(request, draft))
            except NotReadyError as error:
                # The rest are screened all the same, so that nothing is made ready for a job that will be refused.
                draft.waiting, draft.draws_ahead = draft.waiting or error, True
            except InputError as error:
                return error if len(job.decisions) == 1 else InputError(f"decisions.{index}: {error}")
        if draft.waiting:
            return draft.waiting
        self.rows["polyarm_decisions"] += draft.decisions
        self.rows["polyarm_aliases"] += draft.aliases
        self.rows["polyarm_offers"] += draft.offers
        self.ids |= draft.ids
        self.units |= draft.units
        head.decided += len(draft.decisions)
        if head.due is None and draft.decisions:
            head.due = self.now + self.state.wait_microseconds
        if draft.kinds.context or draft.kinds.arms:
            self.rows["polyarm_features"] += draft.kinds.rows(head)
            self.state.kinds |= draft.kinds
            head.features += len(draft.kinds)
        return draft.answers

    def _decide(self, request: DecisionRequest, draft: Draft) -> Answer:
        roster, unit, name = self.state.roster, request.unit, request.id
        logged = None if name is None else draft.ids.get(name) or self.ids.get(name)
        if logged is None:
            offer = roster.offer(request.arms, request.n)
            if unit is not None and _sticks(request, self.state):
                logged = self._for_unit(unit, request, offer, draft)
            else:
                logged = self._new(request, offer, False, draft)
            if name is not None:
                draft.ids[name] = logged
        return answer(request, logged, roster)

    def _for_unit(self, unit: str, request: DecisionRequest, offer: Offer, draft: Draft) -> list[LoggedDecision]:
        earlier = draft.units.get(unit) or self.units.get(unit, [])
        for kept in reversed(earlier):
            if kept.arm in (offer.indexes or ()):
                if request.id is not None:
                    draft.aliases.append((self.head.key, kept.number, request.id))
                return [kept]
        logged = self._new(request, offer, bool(earlier), draft)
        draft.units[unit] = earlier + logged
        return logged

    def _new(self, request: DecisionRequest, offer: Offer, moved: bool, draft: Draft) -> list[LoggedDecision]:
        state, n, context = self.state, request.n, None
        if n or offer.logged or request.context is not None or state.form:
            context = self._admit(request, offer, draft)
        if self.draws_here and not draft.draws_ahead:
            drawn = state.learner.draw(request.context, offer, n, state.settings.explore)
        else:
            drawn = self._drawn_ahead(request, offer, draft)
        name = request.id or next(self.new_ids)
        if n is None:
            return [self._log(request, offer, drawn[0], name, context, moved, draft, _SINGLE)]
        draft.aliases.append((self.head.key, self.head.decided + len(draft.decisions) + 1, name))
        return [
            self._log(request, offer.at(position), each, next(self.new_ids), context, moved, draft, (name, position, n))
            for position, each in enumerate(drawn, 1)
        ]

    def _admit(self, request: DecisionRequest, offer: Offer, draft: Draft) -> str | None:
        """Screen a request that brings more than names, and keep its offer. Gives its context as the log has it."""
        context = None if request.context is None else to_json(request.context).decode()
        if (request.n or offer.logged) and (text := measure(request, context, offer, draft)):
            first = self.head.decided + len(draft.decisions) + 1
            draft.offers.append((self.head.key, first, len(text) * (request.n or 1), text))
        screen(request, offer, self.state, draft)
        return context

    def _log(
        self,
        request: DecisionRequest,
        offer: Offer,
        drawn: Draw,
        name: str,
        context: str | None,
        moved: bool,
        draft: Draft,
        place: tuple[str, int, int] | tuple[None, None, None],
    ) -> LoggedDecision:
        """Add one row. `place` is its slate, its position and the slate's length."""
        head, choices = self.head, len(offer.names)
        arm, propensity, weight = drawn
        # The verdict's weight may not depend on the request, or some visitors would count for more than
        # others. It leaves out decisions that some arm could not win, and a unit's second arm.
        if moved or not offer.compared:
            weight = 0.0
        elif context or offer.features:
            weight = min(self.state.settings.explore / choices, weight)
        index, item = (self.state.roster.indexes[arm], None) if offer.indexes else (0, to_json(arm).decode())
        features = to_json(offer.features[arm]).decode() if offer.features else None
        number = head.decided + len(draft.decisions) + 1
        asked = head.key, number, name, self.now, request.unit, offer.listed
        draft.decisions.append(
            (*asked, index, propensity, weight, choices, None, None, context, item, features, *place)
        )
        return LoggedDecision(number, name, self.now, index, propensity, None, item, *place)

    def _drawn_ahead(self, request: DecisionRequest, offer: Offer, draft: Draft) -> list[Draw]:
        """The draw that a dry run makes, and that its commit records."""
        state, job, index = self.state, draft.job, len(draft.answers)
        if self.is_dry_run and not draft.waiting:
            # The learner itself must meet only features that are in the store, and this job may yet be refused.
            if self.copy is None and draft.kinds and state.learner.hashes:
                self.copy = Learner(state.learner.copy(), taught=True)
            learner = self.copy or state.learner
            try:
                job.drawn[index] = learner.draw(request.context, offer, request.n, state.settings.explore)
            except InputError as error:
                job.drawn[index] = error
        elif draft.waiting or job.drawn_from is not state or index not in job.drawn:
            if self.draws_here and not draft.waiting:
                state.learner.budget.expect_overrun()
            raise NotReadyError
        drawn = job.drawn[index]
        if isinstance(drawn, InputError):
            raise drawn
        return drawn
