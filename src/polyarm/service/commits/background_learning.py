"""A slow learner learns and draws outside any transaction, and the commit only records what it drew.

The learner's lock is taken before the writing connection's, never after, so that the two cannot deadlock.
"""

from polyarm.bandit.bandit import Bandit
from polyarm.service import clock
from polyarm.service.commits.deciding import dry_run
from polyarm.service.commits.group_committer import GroupCommitter, snapshot_is_due
from polyarm.service.commits.jobs import ExperimentJobs, Job
from polyarm.service.storage.heads import read_head


def draw_ahead(committer: GroupCommitter, *jobs: Job) -> None:
    """For jobs of one experiment. If it changes meanwhile, their commit sends them back."""
    name = jobs[0].name
    if (state := committer.states.get(name)) is None:
        return
    with state.learner.lock:
        head = read_head(committer.reader, name)
        if head.is_due(clock.now() - committer.settling_delay):
            with committer.transaction_on(name) as (head, _):
                pass
        if not (state.learner.budget.slow and state.is_current(head)):
            return
        state.learn(committer.reader, head)
        dry_run(committer.reader, ExperimentJobs(head, state, list(jobs)))
        if snapshot_is_due(head, state):
            bandit = state.learner.bandit.to_bytes()
            with committer.transaction_on(name) as (head, current):
                if current is state:
                    state.save(committer.writer, head, bandit)
        state.learner.budget.reassess()


def copy_bandit(committer: GroupCommitter, name: str) -> Bandit:
    """The experiment's Bandit, once it has learned all that is settled."""
    while True:
        with committer.transaction_on(name) as (head, state):
            if not state.learner.budget.slow:
                state.learn(committer.writer, head)
                return state.learner.copy()
        with state.learner.lock:
            if state.learner.budget.slow:
                state.learn(committer.reader, head)
                return state.learner.copy()
