"""Splitting a log so that nothing is judged on rows that it learned from.

A learner is only ever judged on folds after those it has seen, even when the rows have no order. Under plain
cross-validation every fold helps to pick the arm that the others are judged on; the folds' errors then move
together, and the luckiest of ten identical arms is called better far too often. Going one way, they do not.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from polyarm.core.arrays import Ints
from polyarm.evaluation.log.log import Flags, Log

RANDOM_FOLDS = 6
# A learner first sees a third of a log with no order. Any rows are as good as any others there, so leaving
# those out of its score biases nothing.
WARM_UP = 2
# In an adaptive log every period must count, or a trend would pass for a lift. Short first periods keep the
# rows on which a learner knows next to nothing few.
PERIOD_ENDS = (1 / 128, 1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)


@dataclass(frozen=True)
class Folds:
    of_row: NDArray[np.int8]
    count: int
    #: Whether the folds are periods of time.
    ordered: bool

    def rows(self, fold: int) -> Ints:
        return np.flatnonzero(self.of_row == fold)

    def may_train(self, fold: int, rows: Ints) -> Flags:
        """Which of these rows a reward model for this fold may see."""
        return self.of_row[rows] < fold if self.ordered else self.of_row[rows] != fold

    def judges_learners(self, fold: int) -> bool:
        return self.ordered or fold >= WARM_UP


def split(log: Log, seed: int) -> Folds:
    """Random folds, or periods for an adaptive log. A unit's rows stay in one fold."""
    units = len(log) if log.unit is None else int(log.unit.max()) + 1
    if log.adaptive:
        count = len(PERIOD_ENDS) + 1
        sizes = np.diff([0, *(round(units * end) for end in PERIOD_ENDS), units])
        of_unit = np.repeat(np.arange(count, dtype=np.int8), sizes)
    else:
        count = RANDOM_FOLDS
        of_unit = np.tile(np.arange(count, dtype=np.int8), units // count + 1)[:units]
        np.random.default_rng(seed).shuffle(of_unit)
    return Folds(of_unit if log.unit is None else of_unit[log.unit], count, log.adaptive)
