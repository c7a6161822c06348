"""Notices that a bandit is told only its successes."""

from polyarm.bandit.arms.statistics import ArmStatistics
from polyarm.bandit.state import BanditState

# Choices between two checks. A longer gap lets failures come later than successes, and delays the warning.
_GAP = 1000
# Arms that succeed nine times in ten give so many successes in a row once in 200 tries.
_FEWEST_REWARDS = 50
# Where more of the choices than this have had a reward, the arms may simply never fail.
_MOST_ANSWERED = 0.9
_NEVER = 2**62


class MissingFailures:
    """The sign is that every reward is the same, while choices that have had time to get one have not.

    Rewards that vary prove nothing, even with no zeros: order values look just like ratings that few people give.
    The counts start at the first reward that follows a choice, so neither history nor a steady delay adds to them.
    """

    def __init__(self) -> None:
        self._first: tuple[int, int] | None = None
        self._choices_at_last_check = 0

    def check(self, state: BanditState, statistics: ArmStatistics) -> str | None:
        """The warning, if one is due. Tells the state when to ask again."""
        means = statistics.means[statistics.counts > 0]
        if statistics.squares.any() or (means <= 0).any() or (means != means[:1]).any():
            state._next_check = _NEVER
            return None
        if not means.size:
            return None
        first_choices, first_rewards = self._first = self._first or (state._choices, state._rewards)
        rewards, overdue = state._rewards - first_rewards, self._choices_at_last_check - first_choices
        self._choices_at_last_check, state._next_check = state._choices, state._choices + _GAP
        if not _FEWEST_REWARDS <= rewards < _MOST_ANSWERED * overdue:
            return None
        state._next_check = _NEVER
        return (
            f"This bandit has made {state._choices:,} choices, and all {int(statistics.counts.sum()):,} of its rewards "
            f"are {means[0]:g}, so the arms look alike. A missing reward is unknown, not 0: report the failures too, "
            "with update(arm, 0). If they are only late, set bandit.warns = False."
        )
