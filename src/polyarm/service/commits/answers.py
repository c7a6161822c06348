"""From a request's rows in the log to its reply, which is the same for a repeat as it was the first time."""

from pydantic_core import from_json

from polyarm.core.errors import InputError, shown
from polyarm.service.messages.replies import Answer, Decision, Slate
from polyarm.service.messages.requests import DecisionRequest
from polyarm.service.state.roster import Roster
from polyarm.service.storage.decisions import LoggedDecision


def answer(request: DecisionRequest, logged: list[LoggedDecision], roster: Roster) -> Answer:
    top = logged[0]
    if request.n is None and top.slate is None:
        return _decision(request.id or top.id, top, roster)
    if request.n is None or top.slate is None or request.id not in (None, top.slate):
        earlier = "a single decision" if top.slate is None else f"a slate of {top.positions}"
        raise InputError(f"The id {shown(request.id)} belongs to {earlier}. Repeat that request, or use a new id.")
    return Slate(id=top.slate, decisions=[_decision(each.id, each, roster) for each in logged])


def _decision(name: str, logged: LoggedDecision, roster: Roster) -> Decision:
    arm = roster.arms[logged.arm] if logged.item is None else from_json(logged.item)
    if logged.position is None:  # Quicker than to name it.
        return Decision(id=name, arm=arm, propensity=logged.propensity)
    return Decision(id=name, arm=arm, propensity=logged.propensity, position=logged.position)
