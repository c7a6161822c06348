"""Group commit: many callers' jobs share one transaction, and none is answered before it is durable."""

import os
import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from weakref import WeakSet, WeakValueDictionary

from polyarm.service import clock, limits
from polyarm.service.commits.deciding import decide
from polyarm.service.commits.jobs import ExperimentJobs, Job, NotReadyError
from polyarm.service.commits.rewarding import reward
from polyarm.service.commits.settling import settle
from polyarm.service.errors import UnavailableError
from polyarm.service.state.experiment_state import ExperimentState
from polyarm.service.storage.heads import NOW, Head, lock_heads, not_found, read_head, write_heads
from polyarm.service.storage.schema import open_database

# Rows between snapshots: fewer would shorten a restart, and slow the commits.
SNAPSHOT_EVERY = 5_000
# There are as many rows again for each this many bytes, so that snapshots write at most a kilobyte for each row.
_LARGE_SNAPSHOT = 5_000_000
# A replica further behind than this does better to load the latest snapshot.
_FURTHEST_BEHIND = 4 * SNAPSHOT_EVERY


def snapshot_is_due(head: Head, state: ExperimentState) -> bool:
    return head.decided + head.settled - head.saved >= SNAPSHOT_EVERY * (1 + state.snapshot_bytes // _LARGE_SNAPSHOT)


def take_batch(queue: deque[Job]) -> list[Job]:
    jobs, size = [], 0
    while queue and size < limits.BATCH:
        jobs.append(queue.popleft())
        size += len(jobs[-1].decisions) + len(jobs[-1].rewards) + 1
    return jobs


class GroupCommitter:
    """A store's two connections, and the experiments that this process holds in memory.

    A state is touched only inside a transaction on `writer`, whose lock is therefore the state's too. The
    exception is a slow learner, which no transaction touches: see `background_learning`.
    """

    def __init__(self, store: str | os.PathLike[str]) -> None:
        self.writer = open_database(store)
        self.reader = self.writer.another()
        # How long decisions whose wait has ended may gather, to be learned together. A report waits for none.
        self.settling_delay = 0
        self._write_failed = False
        self._start_afresh()
        _committers.add(self)

    def _start_afresh(self) -> None:
        self.states: dict[str, ExperimentState] = {}
        self._queue: deque[Job] = deque()
        self._commit_lock, self._locks_lock = threading.Lock(), threading.Lock()
        self._locks: WeakValueDictionary[tuple[str, str], threading.RLock] = WeakValueDictionary()

    def lock_for(self, work: str, name: str) -> threading.RLock:
        """Keeps two threads from doing the same slow work on one experiment."""
        with self._locks_lock:
            return self._locks.setdefault((work, name), threading.RLock())

    def load(self, name: str) -> ExperimentState:
        with self.lock_for("load", name):
            if (state := self.states.get(name)) is not None:
                return state
            head = read_head(self.reader, name)
            state = ExperimentState.load(self.reader, head)
            state.make_ready()
            state.catch_up(self.reader, head)
            state.learner.budget.reassess()
            return self.states.setdefault(name, state)

    def check_health(self) -> None:
        """Raise if the store cannot be read, or if it still cannot be written since a write last failed."""
        self.reader.run("SELECT version FROM polyarm_schema")
        if self._write_failed:
            with self.writer.transaction():
                self.writer.run("UPDATE polyarm_schema SET probes = probes + 1")
            self._write_failed = False

    def close(self) -> None:
        self.reader.close()
        self.writer.close()

    def submit(self, job: Job) -> None:
        """Wait for the job's outcome. Whichever thread gets the lock commits for all those queued."""
        job.outcome = None
        self._queue.append(job)
        with self._commit_lock:
            while job.outcome is None:
                self.commit(take_batch(self._queue))

    def commit(self, jobs: list[Job]) -> None:
        """Give every job its outcome."""
        groups: dict[str, list[Job]] = defaultdict(list)
        for job in jobs:
            groups[job.name].append(job)
        try:
            with self._transaction(list(groups)) as (heads, now):
                self._serve(groups, heads, now)
        except BaseException as error:
            if isinstance(error, Exception) and not isinstance(error, UnavailableError) and len(groups) > 1:
                # One experiment's fault must not fail the others.
                for name, group in groups.items():
                    with suppress(Exception):
                        self.load(name)
                    self.commit(group)
                return
            failure = error if isinstance(error, Exception) else UnavailableError("The commit was interrupted.")
            for job in jobs:
                job.outcome = failure
            if failure is not error:
                raise

    @contextmanager
    def transaction_on(self, name: str) -> Iterator[tuple[Head, ExperimentState]]:
        """A transaction of its own on one experiment, with all that is due settled."""
        while True:
            self.load(name)
            with self._transaction([name]) as (heads, now):
                if name not in heads:
                    raise not_found(name)
                if state := self._current(heads[name]):
                    head = heads[name]
                    self._settle_and_learn(head, state, now)
                    self._save_if_due(head, state)
                    if head.due != NOW:
                        yield head, state
                        return
            self.writer.give_way()

    @contextmanager
    def _transaction(self, names: list[str]) -> Iterator[tuple[dict[str, Head], int]]:
        with self.writer.lock:
            try:
                with self.writer.transaction():
                    heads = lock_heads(self.writer, names)
                    before = {name: head.progress() for name, head in heads.items()}
                    yield heads, clock.now()
                    moved = [head for name, head in heads.items() if head.progress() != before[name]]
                    write_heads(self.writer, moved)
            except BaseException as error:
                # These states may have learned what was then rolled back.
                for name in names:
                    self.states.pop(name, None)
                self._write_failed |= isinstance(error, UnavailableError)
                raise

    def _serve(self, groups: dict[str, list[Job]], heads: dict[str, Head], now: int) -> None:
        deciding: list[ExperimentJobs] = []
        rewarding: list[ExperimentJobs] = []
        for name, jobs in groups.items():
            head = heads.get(name)
            if head is None or (state := self._current(head)) is None:
                self.states.pop(name, None)
                for job in jobs:
                    job.outcome = not_found(name) if head is None else NotReadyError()
                continue
            self._settle_and_learn(head, state, now, self.settling_delay)
            deciding.append(ExperimentJobs(head, state, [job for job in jobs if not job.rewards]))
            if with_rewards := [job for job in jobs if job.rewards]:
                rewarding.append(ExperimentJobs(head, state, with_rewards))
        decide(self.writer, deciding, now)
        reward(self.writer, rewarding, now)
        for head, state, _ in deciding:
            self._save_if_due(head, state)
            if not state.learner.budget.slow:
                state.learner.budget.reassess()

    def _save_if_due(self, head: Head, state: ExperimentState) -> None:
        if snapshot_is_due(head, state) and not state.learner.budget.slow:
            state.save(self.writer, head)
        elif state.lag(head) >= 2 * SNAPSHOT_EVERY:
            state.update_figures(self.writer, head)

    def _current(self, head: Head) -> ExperimentState | None:
        """The state in memory, unless another process has changed the experiment or left it far behind."""
        state = self.states.get(head.name)
        if state and state.is_current(head) and 0 <= state.lag(head) <= _FURTHEST_BEHIND:
            return state
        self.states.pop(head.name, None)
        return None

    def _settle_and_learn(self, head: Head, state: ExperimentState, now: int, settling_delay: int = 0) -> None:
        if head.is_due(now - settling_delay):
            settle(self.writer, head, state, now)
        state.read_features(self.writer, head)
        if not state.learner.budget.slow:
            state.learn(self.writer, head)


_committers: WeakSet[GroupCommitter] = WeakSet()


def _forget_the_parent() -> None:
    # A forked child must not repeat its parent's draws, or wait on locks that the parent's threads held.
    for committer in _committers:
        committer._start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parent)
