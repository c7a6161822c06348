"""Settling: the point in the log up to which every decision has closed, and so may be counted."""

from polyarm.service.state.experiment_state import ExperimentState
from polyarm.service.storage.connection import Connection
from polyarm.service.storage.heads import NOW, Head

# A long backlog is settled over several transactions, so that others' traffic passes between them.
SETTLED_AT_ONCE = 2_000


def settle(database: Connection, head: Head, state: ExperimentState, now: int) -> None:
    """Move `head.settled` up to the first open decision.

    Successes close sooner than failures, so counting closed decisions beyond an open one would flatter
    whichever arms were chosen lately.
    """
    wait, reach = state.wait_microseconds, min(head.decided, head.settled + SETTLED_AT_ONCE)
    unanswered = "" if state.settings.rewards == "sum" else "AND reward IS NULL"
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
        head.settled, head.due = reach, NOW if reach < head.decided else None
