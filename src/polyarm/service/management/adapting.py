"""Making an experiment ready for its first context, slate or offered features. It is a change like any other."""

from contextlib import suppress
from typing import Any

from polyarm.service.commits.group_committer import GroupCommitter
from polyarm.service.management.changing import commit_change
from polyarm.service.state import contexts
from polyarm.service.state.experiment_state import ExperimentState, replay
from polyarm.service.state.learner import Learner
from polyarm.service.state.novelty import Novelty
from polyarm.service.storage.events import next_event
from polyarm.service.storage.heads import Head


class _OvertakenError(Exception):
    """Another thread or replica adapted the experiment first. The request is screened again."""


def adapt(committer: GroupCommitter, name: str, novelty: Novelty) -> None:
    context, offer, n, uses = novelty
    seen = committer.load(name)
    first_context = context is not None and seen.form is None
    kind = "use_context" if first_context else "use_offers"
    details: dict[str, Any] = {"form": contexts.form_of(context)} if first_context else {}
    details |= {"uses": uses} if uses else {}

    def prepare(head: Head) -> ExperimentState:
        state, event = ExperimentState.load(committer.reader, head), next_event(head, kind, details)
        if not details or (first_context and state.form is not None) or set(uses) & set(state.uses):
            raise _OvertakenError
        if first_context:  # To refuse it before the whole log is read.
            state.learner.copy().draw(contexts.parse_times(context), offer.names)
        if first_context or (set(uses) - {"slates"} and not state.learner.hashes):
            # The learner starts again, since Auto may now stand for something else.
            state = replay(committer.reader, head, event)
        else:
            state.apply(event)
        # A request that the policy refuses must change nothing.
        Learner(state.learner.copy(), taught=True).draw(context, offer, n, state.settings.explore)
        return state

    with suppress(_OvertakenError):
        commit_change(committer, name, kind, details, prepare)
