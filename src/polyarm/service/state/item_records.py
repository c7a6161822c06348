"""The records of an open catalogue's most shown items, in bounded memory however many items pass.

When there are too many, the half that were shown least are dropped. A newcomer is ranked as if it had been shown as
often as any that was dropped, so old items cannot keep it out (Space-Saving: Metwally, Agrawal and El Abbadi, 2005).
"""

from dataclasses import dataclass, field

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.inference.bets import Bets
from polyarm.inference.stopping import Evidence, Observations

# More would keep exact records of larger catalogues, at about a kilobyte each, and slow the report.
MOST_ITEMS = 4_096
SHOWN, EARNED, HEAD_START = range(3)


@dataclass
class ItemRecords:
    # Of the rewards at the top position, with an arm for each item.
    evidence: Evidence
    # Each item's name, as JSON.
    items: list[str] = field(default_factory=list)
    # For each item, at any position: its known rewards, their sum, and the showings that it was credited with at first.
    totals: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    most_dropped: float = 0.0
    least_reward: float = 0.0

    def add(self, items: list[str], positions: Ints, rewards: Floats) -> None:
        """Take in the next rows. How they are split between calls makes no difference."""
        places, start, rows = self._places(), 0, np.zeros(len(items), np.int64)
        for row, item in enumerate(items):
            if (key := _as_text(item)) not in places:
                if len(places) >= MOST_ITEMS:
                    self._count(rows[start:row], positions[start:row], rewards[start:row])
                    self._drop_half()
                    places, start = self._places(), row
                places[key] = len(places)
                self.items.append(item)
            rows[row] = places[key]
        self._count(rows[start:], positions[start:], rewards[start:])

    def leading(self, most: int) -> Ints:
        """The places of those that have earned the most. Where rewards can be negative, beyond the lowest."""
        shown = self.totals[:, SHOWN]
        return np.lexsort((-shown, shown * self.least_reward - self.totals[:, EARNED]))[:most]

    def _places(self) -> dict[str, int]:
        return {_as_text(item): place for place, item in enumerate(self.items)}

    def _count(self, places: Ints, positions: Ints, rewards: Floats) -> None:
        if new := len(self.items) - len(self.totals):
            self.totals = np.vstack([self.totals, np.tile([0, 0, self.most_dropped], (new, 1))])
            self.evidence.add_arms(new)
        np.add.at(self.totals[:, SHOWN], places, 1)
        np.add.at(self.totals[:, EARNED], places, rewards)
        self.least_reward = float(rewards.min(initial=self.least_reward))
        # Only each item's own mean is wanted, so nothing is given weight in a comparison.
        top = positions == 0
        ones = np.ones(top.sum(), np.int64)
        self.evidence.add(Observations(places[top], rewards[top], 1.0 * ones, 0.0 * ones, ones))

    def _drop_half(self) -> None:
        evidence, showings = self.evidence, self.totals[:, SHOWN] + self.totals[:, HEAD_START]
        dropped, kept = np.array_split(np.argsort(showings, kind="stable"), 2)
        kept.sort()
        self.most_dropped = float(showings[dropped].max())
        self.items, self.totals = [self.items[place] for place in kept], self.totals[kept]
        evidence.squared_deviations *= float(evidence.counts[kept].sum() / max(evidence.counts.sum(), 1))
        evidence.moments, evidence.own = evidence.moments[kept], Bets(evidence.own.sums[kept])
        evidence.contest = Bets.empty(len(kept))


def _as_text(item: str) -> str:
    """7 and "7" are one item, as they are in an exported log."""
    return item if item[0] == '"' else f'"{item}"'
