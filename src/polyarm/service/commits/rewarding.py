"""Recording rewards, inside a transaction that holds their experiments' heads."""

from polyarm.core.errors import InputError, shown
from polyarm.service.commits.jobs import ExperimentJobs, Job
from polyarm.service.messages.replies import RewardStatus
from polyarm.service.messages.requests import RewardRequest
from polyarm.service.state.experiment_state import ExperimentState
from polyarm.service.storage.connection import Connection, Row
from polyarm.service.storage.decisions import LoggedDecision, by_id
from polyarm.service.storage.heads import NOW, Head

_Parts = dict[tuple[int, str], float]


def reward(database: Connection, experiments: list[ExperimentJobs], now: int) -> None:
    """Give each job its statuses, or its refusal."""
    logged = by_id(
        database, {(head.key, each.id) for head, _, jobs in experiments for job in jobs for each in job.rewards}
    )
    totals: list[Row] = []
    parts: list[Row] = []
    for head, state, jobs in experiments:
        recorder = _RewardRecorder(database, head, state, logged[head.key], now)
        for job in jobs:
            job.outcome = recorder.serve(job)
        numbers = {number for number, _ in recorder.accepted}
        totals += [(recorder.totals[number], now, head.key, number) for number in numbers]
        if recorder.adds_up:
            parts += [(head.key, *part, now, value) for part, value in recorder.accepted.items()]
        elif head.settled + 1 in numbers:
            head.due = NOW
    database.run_many(
        "UPDATE polyarm_decisions SET reward = ?, rewarded = ? WHERE experiment = ? AND number = ?", totals
    )
    database.insert("polyarm_rewards", parts)


class _RewardRecorder:
    """A decision's reward is a sum of parts, one for each event. With rewards="first" there is only one."""

    def __init__(
        self, database: Connection, head: Head, state: ExperimentState, logged: dict[str, LoggedDecision], now: int
    ) -> None:
        self.head, self.logged = head, logged
        self.adds_up = state.settings.rewards == "sum"
        self.reward_range = state.reward_range
        self.expired = now - state.wait_microseconds
        self.totals = {each.number: each.reward for each in self.logged.values() if each.reward is not None}
        self.parts: _Parts = {(number, ""): reward for number, reward in self.totals.items()}
        if self.adds_up and self.totals:
            statement = "SELECT number, event, reward FROM polyarm_rewards WHERE experiment = ? AND number IN ?"
            self.parts = {(n, e): reward for n, e, reward in database.run(statement, head.key, [*self.totals])}
        self.accepted: _Parts = {}

    def serve(self, job: Job) -> list[RewardStatus] | Exception:
        parts: _Parts = {}
        totals: dict[int, float] = {}
        statuses: list[RewardStatus] = []
        try:
            for request in job.rewards:
                statuses.append(self._judge(request, parts, totals))
        except InputError as error:
            return error if len(job.rewards) == 1 else InputError(f"rewards.{len(statuses)}: {error}")
        self.parts |= parts
        self.accepted |= parts
        self.totals |= totals
        return statuses

    def _judge(self, request: RewardRequest, parts: _Parts, totals: dict[int, float]) -> RewardStatus:
        if not self.adds_up:
            self._check(request.reward, request)
        logged = self.logged.get(request.id)
        if logged is None:
            return "unknown"
        if logged.slate == request.id:
            raise InputError(f"{shown(request.id)} is the id of a slate. Reward each of its decisions by its own id.")
        part = logged.number, (request.event or "") if self.adds_up else ""
        before = parts.get(part, self.parts.get(part))
        if before is not None:
            return "duplicate" if before == request.reward else "conflict"
        # Another replica, whose clock is ahead, may have settled it already.
        if logged.time <= self.expired or logged.number <= self.head.settled:
            return "late"
        total = totals.get(logged.number, self.totals.get(logged.number, 0.0)) + request.reward
        self._check(total, request)
        parts[part], totals[logged.number] = float(request.reward), total
        return "accepted"

    def _check(self, reward: float, request: RewardRequest) -> None:
        low, high = self.reward_range
        if not low <= reward <= high:
            raise InputError(
                f"The reward for {shown(request.id)} would be {reward:g}, but this experiment's reward_range "
                f"or policy takes rewards from {low:g} to {high:g}."
            )
