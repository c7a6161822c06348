"""Changing an experiment. Slow work is done on a private copy, while the experiment goes on serving."""

from collections.abc import Callable
from typing import Any

from polyarm.core.errors import InputError
from polyarm.service import limits
from polyarm.service.commits.group_committer import SNAPSHOT_EVERY, GroupCommitter
from polyarm.service.commits.jobs import ATTEMPTS, BUSY
from polyarm.service.errors import UnavailableError
from polyarm.service.management.admission import admit_policy
from polyarm.service.management.reporting import report
from polyarm.service.messages.replies import Event
from polyarm.service.messages.requests import Change, Conclude, Forget, SetPolicy
from polyarm.service.state.experiment_state import ExperimentState, replay
from polyarm.service.state.kinds import Kinds
from polyarm.service.storage.connection import Connection
from polyarm.service.storage.decisions import by_unit, pages
from polyarm.service.storage.events import append_event, next_event, read_events
from polyarm.service.storage.heads import NOW, Head, read_head
from polyarm.service.storage.schema import BY_DECISION


def make_change(committer: GroupCommitter, name: str, change: Change) -> Event:
    if isinstance(change, SetPolicy):
        return _set_policy(committer, name, change.policy)
    if isinstance(change, Forget):
        return _forget(committer, name, change.units)
    if isinstance(change, Conclude) and change.arm is None:
        found = report(committer, name)
        change = Conclude(arm=found.winner)
        if change.arm is None and not found.open:
            raise InputError("There is no winner yet. Wait for one, or name the arm to conclude on.")
    return _change_arms(committer, name, change.kind, change.model_dump(exclude={"kind"}))


def _change_arms(committer: GroupCommitter, name: str, kind: str, details: dict[str, Any]) -> Event:
    """A change that takes effect from here on, and needs no retraining."""

    def prepare(head: Head) -> ExperimentState:
        # A rehearsal, so that refusing the change or compiling for it holds up no commit.
        ExperimentState.load(committer.reader, head).apply(next_event(head, kind, details))
        return ExperimentState.load(committer.reader, head)

    def finish(state: ExperimentState, head: Head, event: Event) -> None:
        if details.get("features"):
            # Decisions that were offered with other kinds may still be waiting to be learned.
            Kinds.read(committer.writer, head).check_arms({details["arm"]: details["features"]}, Kinds())
        state.apply(event)

    return commit_change(committer, name, kind, details, prepare, finish)


def _set_policy(committer: GroupCommitter, name: str, policy: str) -> Event:
    details = {"policy": policy}

    def prepare(head: Head) -> ExperimentState:
        state = ExperimentState.load(committer.reader, head)
        admit_policy(policy, [state.roster.arms[index] for index in state.roster.kept])
        state.apply(next_event(head, "set_policy", details))
        state.check_policy_fits()
        _check_rewards(committer.reader, state, head, after=0)
        return state

    def finish(state: ExperimentState, head: Head, event: Event) -> None:
        _check_rewards(committer.writer, state, head, after=first.settled)

    first = read_head(committer.reader, name)
    return commit_change(committer, name, "set_policy", details, prepare, finish)


def _forget(committer: GroupCommitter, name: str, units: list[str]) -> Event:
    """Delete the units' rows, then relearn from what is left. A retry finishes what a crash cut short."""

    def finish(state: ExperimentState, head: Head, event: Event) -> None:
        found = by_unit(committer.writer, {(head.key, unit) for unit in units})[head.key]
        numbers = [logged.number for decisions in found.values() for logged in decisions]
        for table in BY_DECISION:
            committer.writer.run(f"DELETE FROM {table} WHERE experiment = ? AND number IN ?", head.key, numbers)
        # The event does not name the units.
        event.details.update(units=len(found), decisions=len(numbers))
        head.due = NOW

    forgotten = commit_change(
        committer, name, "forget", {}, lambda head: ExperimentState.load(committer.reader, head), finish
    )
    events = read_events(committer.reader, read_head(committer.reader, name))
    relearned = max((event.number for event in events if event.kind == "relearn"), default=0)
    if any(event.kind == "forget" and event.details["decisions"] for event in events[relearned:]):
        commit_change(committer, name, "relearn", {}, lambda head: replay(committer.reader, head))
        committer.writer.scrub()
    return forgotten


def commit_change(
    committer: GroupCommitter,
    name: str,
    kind: str,
    details: dict[str, Any],
    prepare: Callable[[Head], ExperimentState],
    finish: Callable[[ExperimentState, Head, Event], None] = lambda state, head, event: None,
) -> Event:
    """`prepare` makes a private state, outside any transaction. `finish` runs inside, once it has caught up."""
    with committer.lock_for("change", name):
        for _ in range(ATTEMPTS):
            first = read_head(committer.reader, name)
            state = prepare(first)
            state.make_ready()
            _nearly_catch_up(committer, state, name)
            with committer.transaction_on(name) as (head, _):
                if (head.key, head.events) != (first.key, first.events):
                    continue
                state.catch_up(committer.writer, head)
                event = next_event(head, kind, dict(details))
                finish(state, head, event)
                append_event(committer.writer, head, event)
                state.events = event.number
                state.save(committer.writer, head)
                state.learner.budget.reassess()
                committer.states[name] = state
                return event
    raise UnavailableError(BUSY)


def _nearly_catch_up(committer: GroupCommitter, state: ExperimentState, name: str) -> None:
    """Follow the log until little is left to learn inside the transaction, for which traffic waits."""
    for _ in range(10):
        head = read_head(committer.reader, name)
        if head.key != state.key or head.settled - state.learner.learned + state.lag(head) < SNAPSHOT_EVERY // 10:
            return
        state.catch_up(committer.reader, head)


def _check_rewards(database: Connection, state: ExperimentState, head: Head, after: int) -> None:
    low, high = state.reward_range
    if state.settings.reward_range or min(-low, high) > limits.MAGNITUDE:
        return
    for rows in pages(database, head.key, "reward", after, head.decided):
        for (reward,) in rows:
            if reward is not None and not low <= reward <= high:
                raise InputError(
                    f"The log holds a reward of {reward:g}, but {state.learner.bandit.policy!r} takes "
                    f"rewards from {low:g} to {high:g}. Choose another model."
                )
