"""A slow learner learns and draws outside any transaction, and the commit only records what it drew.

Its lock is taken before the writer's, never after.
"""

from polyarm.bandit.bandit import Bandit
from polyarm.service import clock
from polyarm.service.live.deciding import rehearse
from polyarm.service.live.jobs import Job, Turn
from polyarm.service.live.ledger import Ledger, snapshot_is_due
from polyarm.service.storage.heads import read_head


def must_draw_ahead(ledger: Ledger, job: Job) -> bool:
    state = ledger.states.get(job.name)
    return state is not None and state.learner.pace.slow and bool(job.decisions)


def draw_ahead(ledger: Ledger, jobs: list[Job]) -> None:
    """For jobs of one experiment. If it changes meanwhile, their commit sends them back."""
    name = jobs[0].name
    if (state := ledger.states.get(name)) is None:
        return
    with state.learner.lock:
        head = read_head(ledger.reader, name)
        if head.is_due(clock.now() - ledger.grace):
            with ledger.holding(name) as (head, _):
                pass
        if not (state.learner.pace.slow and state.follows(head)):
            return
        state.learn(ledger.reader, head)
        rehearse(ledger.reader, Turn(head, state, jobs))
        if snapshot_is_due(head):
            bandit = state.learner.bandit.to_bytes()
            with ledger.holding(name) as (head, current):
                if current is state:
                    state.save(ledger.writer, head, bandit)
        state.learner.pace.review()


def copy_bandit(ledger: Ledger, name: str) -> Bandit:
    """The experiment's Bandit, once it has learned all that is settled."""
    while True:
        with ledger.holding(name) as (head, state):
            if not state.learner.pace.slow:
                state.learn(ledger.writer, head)
                return state.learner.copy()
        with state.learner.lock:
            if state.learner.pace.slow:
                state.learn(ledger.reader, head)
                return state.learner.copy()
