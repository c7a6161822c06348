"""Whether a learner is quick enough to work inside a commit, for which every other experiment waits."""

from dataclasses import dataclass

# Seconds of the processor's time that a call to draw or learn may take. More would delay other experiments; less
# would move quick learners to the background, where each decision is worked out twice.
_EACH_CALL, _EACH_ROW = 1e-3, 1e-4
# Seconds of overrun. One pause to grow an array is forgiven, and one long pause is not remembered for ever.
_FORGIVEN, _MOST_OWED = 0.1, 1.0


@dataclass(slots=True)
class LatencyBudget:
    # For a model that refits now and then, so that a quick call says nothing of the next.
    always_slow: bool = False
    overrun: float = 0.0
    # Who may touch the learner: if slow, whoever holds its lock; if not, whoever holds a transaction.
    slow: bool = False

    def spend(self, seconds: float, rows: int) -> None:
        self.overrun = min(max(self.overrun + seconds - _EACH_CALL - _EACH_ROW * rows, 0.0), _MOST_OWED)

    def expect_overrun(self) -> None:
        """Work is coming that is too long for a commit."""
        self.overrun = max(self.overrun, 2 * _FORGIVEN)

    def reassess(self) -> None:
        """This may change who may touch the learner, so call it last."""
        self.slow = self.always_slow or self.overrun > (0.0 if self.slow else _FORGIVEN)
