"""Recording one experiment's rewards, and settling its decisions, inside a transaction that holds its head."""

from polyarm.core.errors import InputError, shown
from polyarm.service import clock
from polyarm.service.live.jobs import Job
from polyarm.service.live.state import State
from polyarm.service.replies import RewardStatus
from polyarm.service.requests import RewardRequest
from polyarm.service.storage.connection import Connection
from polyarm.service.storage.decisions import by_id
from polyarm.service.storage.heads import Head

# A long backlog is settled over several transactions, so that others' traffic passes between them.
SETTLED_AT_ONCE = 2_000

_Parts = dict[tuple[int, str], float]


class Rewarder:
    """A decision's reward is a sum of parts, one for each event. With rewards="first" there is only one."""

    def __init__(self, database: Connection, head: Head, state: State, jobs: list[Job], now: int) -> None:
        self.database, self.head, self.now = database, head, now
        self.adds_up = state.terms.rewards == "sum"
        self.reward_range = state.reward_range
        self.expired = now - round(state.terms.wait * clock.SECOND)
        self.logged = by_id(database, head.key, [request.id for job in jobs for request in job.rewards])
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

    def write(self) -> None:
        key, numbers = self.head.key, {number for number, _ in self.accepted}
        self.database.run_many(
            "UPDATE polyarm_decisions SET reward = ?, rewarded = ? WHERE experiment = ? AND number = ?",
            [(self.totals[number], self.now, key, number) for number in numbers],
        )
        if self.adds_up:
            rows = [(key, *part, self.now, reward) for part, reward in self.accepted.items()]
            self.database.insert("polyarm_rewards", rows)
        elif self.head.settled + 1 in numbers:
            self.head.due = 0

    def _judge(self, request: RewardRequest, parts: _Parts, totals: dict[int, float]) -> RewardStatus:
        if not self.adds_up:
            self._check(request.reward, request)
        logged = self.logged.get(request.id)
        if logged is None:
            return "unknown"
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


def settle(database: Connection, head: Head, state: State, now: int) -> None:
    """Move `head.settled` up to the first open decision.

    Successes close sooner than failures, so counting closed decisions beyond an open one would flatter
    whichever arms were chosen lately.
    """
    if head.due is None or head.due > now:
        return
    wait, reach = round(state.terms.wait * clock.SECOND), min(head.decided, head.settled + SETTLED_AT_ONCE)
    unanswered = "" if state.terms.rewards == "sum" else "AND reward IS NULL"
    first_open = database.run(
        f"""SELECT number, time FROM polyarm_decisions
        WHERE experiment = ? AND number > ? AND number <= ? AND time > ? {unanswered} ORDER BY number LIMIT 1""",
        head.key,
        head.settled,
        reach,
        now - wait,
    )
    if first_open:
        head.settled, head.due = first_open[0][0] - 1, first_open[0][1] + wait
    else:
        head.settled, head.due = reach, 0 if reach < head.decided else None
