"""Whether a learner is quick enough to work inside a commit, for which every other experiment waits."""

from dataclasses import dataclass

# The processor's time that one turn of drawing or learning may take, in seconds.
_EACH_TURN, _EACH_ROW = 1e-3, 1e-4
# One pause to grow an array is forgiven, and one long pause is not held against it for ever.
_FORGIVEN, _MOST_OWED = 0.1, 1.0


@dataclass(slots=True)
class LatencyBudget:
    # For a model that refits now and then, whose quick turns promise nothing.
    always_slow: bool = False
    overrun: float = 0.0
    # Who may touch the learner: if slow, whoever holds its lock; if not, whoever holds a transaction.
    slow: bool = False

    def spend(self, seconds: float, rows: int) -> None:
        self.overrun = min(max(self.overrun + seconds - _EACH_TURN - _EACH_ROW * rows, 0.0), _MOST_OWED)

    def reassess(self) -> None:
        """This may hand the learner over, so it is the last thing that its holder does."""
        self.slow = self.always_slow or self.overrun > (0.0 if self.slow else _FORGIVEN)
