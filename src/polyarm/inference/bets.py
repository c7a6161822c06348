"""Bounds on a sum of expectations that hold at every moment at once.

If |x| ≤ 1 and 0 < λ < 1, then Π(1 + λx) · exp(−λ ΣE[x]) is a non-negative supermartingale, because
1 + y ≤ exp(y). So is an average over several stakes λ, and by Ville's inequality that average reaches 1/α
with probability at most α, however often it is looked at. Nothing is assumed of x but its bound: its
expectation may drift, and may depend on all that came before.
"""

import numpy as np

from polyarm.core.arrays import Floats, Ints

# The best stake for telling two rates apart is about their relative difference, so the prior is heaviest on
# differences of tens of percent, and its slow decay leaves something for differences of a hundredth of that.
# Experiments' snapshots hold a sum for each stake, so the stakes are part of a stored format.
STAKES = 0.9 / 1.6 ** np.arange(20)
_PRIOR = 1 / (1 + (np.arange(len(STAKES)) - 1.5) ** 2 / 6)
LOG_PRIOR = np.log(_PRIOR / _PRIOR.sum())
UP, DOWN = 0, 1


def lower_bound(log_wealth: Floats, stakes: Floats, error: float) -> Floats:
    """The least ΣE[x] that the bets have not refuted. The last axis of `log_wealth` runs over the stakes."""
    excess = log_wealth + LOG_PRIOR + np.log(error)
    bound: Floats = (excess / stakes).max(axis=-1)
    # The log of the average is convex and falls with the bound, so Newton's steps rise toward the root
    # from the best single stake, and every one of them is itself a valid bound.
    for _ in range(6):
        terms = np.exp(excess - stakes * bound[..., None])
        total = terms.sum(axis=-1)
        bound = bound + np.log(total) * total / (terms * stakes).sum(axis=-1)
    return bound


class Bets:
    """Running sums for several series of x = weight · (reward − forecast), each bet on in both directions."""

    def __init__(self, sums: Floats) -> None:
        self.sums = sums

    @classmethod
    def empty(cls, series: int) -> "Bets":
        return cls(np.zeros((series, 5 + 2 * len(STAKES))))

    @property
    def total(self) -> Floats:
        """Σx for each series."""
        return self.sums[:, 0]

    @property
    def weight(self) -> Floats:
        """Σweight for each series."""
        return self.sums[:, 2]

    @property
    def count(self) -> Floats:
        """How many of each series' observations had any weight."""
        return self.sums[:, 4]

    def add(self, series: Ints, weights: Floats, surprises: Floats, span: float) -> None:
        """Take in observations. |weight| ≤ 1, and the exact bounds need |surprise| ≤ span."""
        x = weights * surprises
        staked = np.clip(x / span, -1, 1)[:, None] * STAKES
        rows = np.column_stack([x, x**2, weights, weights**2, weights != 0, np.log1p(staked), np.log1p(-staked)])
        np.add.at(self.sums, series, rows)

    def exact(self, span: float) -> tuple[Floats, Floats]:
        """Log wealth by series, direction and stake, and the stakes in the reward's units."""
        return self.sums[:, 5:].reshape(len(self.sums), 2, len(STAKES)), STAKES / span

    def asymptotic(self, variance: float) -> tuple[Floats, Floats]:
        """The same for unbounded rewards, from the normal limit λΣx − λ²Σx²/2.

        No series is credited with less than the pooled `variance`: an arm that has not yet met one of the
        rare large rewards would otherwise look certain.
        """
        stakes = STAKES / np.sqrt(variance)
        squares = np.maximum(self.sums[:, 1], variance * self.sums[:, 3])
        drift = self.total[:, None, None] * np.array([1.0, -1.0])[:, None] * stakes
        return drift - squares[:, None, None] * stakes**2 / 2, stakes
