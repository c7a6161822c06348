"""Making decisions, inside a transaction that holds their experiments' heads."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from pydantic_core import to_json

from polyarm.core.errors import InputError
from polyarm.service import clock
from polyarm.service.live import contexts
from polyarm.service.live.jobs import Job, NotReadyError, Turn
from polyarm.service.live.state import State
from polyarm.service.replies import Decision
from polyarm.service.requests import DecisionRequest
from polyarm.service.storage.connection import Connection, Row
from polyarm.service.storage.decisions import Logged, by_id, by_unit
from polyarm.service.storage.heads import Head


@dataclass(slots=True)
class _Draft:
    """What one job would add. It is kept only if all of the job's requests are accepted."""

    decisions: list[Row] = field(default_factory=list)
    aliases: list[Row] = field(default_factory=list)
    ids: dict[str, Logged] = field(default_factory=dict)
    units: dict[str, list[Logged]] = field(default_factory=dict)
    features: dict[str, str] = field(default_factory=dict)


def decide(database: Connection, turns: list[Turn], now: int) -> None:
    """Give each job its decisions, or its refusal."""
    asked = [(head.key, request) for head, _, jobs in turns for job in jobs for request in job.decisions]
    ids = by_id(database, {(key, each.id) for key, each in asked if each.id is not None})
    units = by_unit(database, {(key, each.unit) for key, each in asked if each.unit is not None})
    # Starting with the time keeps the index growing at its end; the random rest cannot be guessed.
    new_ids = map(f"{now // 1000:011x}".__add__, secrets.token_bytes(10 * len(asked)).hex(" ", 10).split())
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for head, state, jobs in turns:
        decider = _Decider(head, state, now, ids[head.key], units[head.key], new_ids, rows)
        for job in jobs:
            job.outcome = decider.serve(job)
    for table, added in rows.items():
        database.insert(table, added)


@dataclass(slots=True)
class _Decider:
    head: Head
    state: State
    now: int
    ids: dict[str, Logged]
    units: dict[str, list[Logged]]
    new_ids: Iterator[str]
    # What is to be inserted, by table.
    rows: defaultdict[str, list[Row]]

    def serve(self, job: Job) -> list[Decision] | Exception:
        head, draft, answers = self.head, _Draft(), []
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
            head.due = self.now + round(self.state.terms.wait * clock.SECOND)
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
                logged = self._draw(request, eligible, bool(earlier), draft)
                if unit is not None:
                    draft.units[unit] = [*earlier, logged]
            elif name is not None:
                draft.aliases.append((self.head.key, logged.number, name))
            if name is not None:
                draft.ids[name] = logged
        return Decision(id=name or logged.id, arm=roster.arms[logged.arm], propensity=logged.propensity)

    def _draw(self, request: DecisionRequest, eligible: list[int], moved: bool, draft: _Draft) -> Logged:
        state, roster, context = self.state, self.state.roster, request.context
        if context is not None and state.form is None:
            raise NotReadyError(context)
        if state.form is not None:
            contexts.check(context, state.form, state.features, draft.features)
        choices = len(eligible)
        arms = None if choices == len(roster.kept) else [roster.arms[place] for place in eligible]
        arm, propensity, least = state.learner.draw(context, arms, state.terms.explore)
        # The verdict's weight may not depend on the context, or some visitors would count for more than
        # others. It leaves out decisions that some arm could not win, and a unit's second arm.
        weight = least if context is None else min(state.terms.explore / choices, least)
        if moved or choices < max(len(roster.active), 2):
            weight = 0.0
        number, place = self.head.decided + len(draft.decisions) + 1, roster.places[arm]
        name = request.id or next(self.new_ids)
        listed = None if request.arms is None else json.dumps(eligible)
        text = None if context is None else to_json(context).decode()
        asked = self.head.key, number, name, self.now, request.unit, listed
        draft.decisions.append((*asked, place, propensity, weight, choices, None, None, text))
        return Logged(number, name, self.now, place, propensity)
