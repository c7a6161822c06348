"""A slate, with the exact probability of each arm at its position."""

from typing import Any

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import fill, mix_even, pick
from polyarm.core.state import State
from polyarm.rules.base.learner import Learner

# More would make the propensities steadier, and a slate slower.
SLATES = 16
LONGEST_SLATE = 1000


class SlateSampler(State):
    """Draws several slates, a position at a time among the arms that are left, and shows the first.

    The slates are alike in law, so the one shown is any of them with equal chance. Given their earlier positions, an
    arm's probability at this one is therefore its mean probability over them, and that is its propensity.

    The share that the policy spreads evenly is taken out first. With that probability the whole slate is random
    instead, so each arm has its part of the share at every position, whatever was drawn.
    """

    def __init__(self, arms: int) -> None:
        self._left, self._places, self._shuffled = (np.zeros(arms, np.int64) for _ in range(3))
        self._chances = np.zeros(arms)
        # For each slate, the first that has been the same as it so far.
        self._twins, self._next_twins = np.zeros(SLATES, np.int64), np.zeros(SLATES, np.int64)

    @outlined
    def draw(
        self,
        learner: Learner,
        x: Floats,
        arms: Ints,
        explore: float,
        slates: Any,
        found: Floats,
        shares: Floats,
        rng: Random,
    ) -> None:
        """`slates` has a row for each position, whose first number becomes the place among `arms` of the one shown.

        `found` gets each position's propensity and its least probability, and `shares` the last one's distribution.
        """
        size, even, at_random = arms.size, 1.0, False
        fill(self._twins, SLATES, 0)
        for i in range(size):
            self._shuffled[i] = i
        for position in range(slates.shape[0]):
            fill(shares, size, 0.0)
            for slate in range(SLATES):
                if self._twins[slate] == slate:
                    left = self._find_left(arms, slates[:position, slate])
                    learner.probabilities(x, self._left[:left], self._chances[:left])
                    taken = self._take_out_even(left, even)
                    even = taken if position == 0 else even
                    self._extend(slate, left, slates[position], shares, rng)
            for slate in range(SLATES):
                self._twins[slate] = self._next_twins[slate]
            share = explore + (1.0 - explore) * even
            at_random = rng.uniform() < share if position == 0 else at_random
            other = position + rng.below(size - position)
            self._shuffled[position], self._shuffled[other] = self._shuffled[other], self._shuffled[position]
            mix_even(shares, size, share)
            found[position, 0] = min(shares[self._shuffled[position] if at_random else slates[position, 0]], 1.0)
            found[position, 1] = _least(shares, size)
        for position in range(slates.shape[0] if at_random else 0):
            slates[position, 0] = self._shuffled[position]

    def _find_left(self, arms: Ints, used: Ints) -> int:
        fill(self._chances, arms.size, 1.0)
        for place in used:
            self._chances[place] = 0.0
        left = 0
        for i in range(arms.size):
            self._left[left], self._places[left] = arms[i], i
            left += self._chances[i] > 0.0
        return left

    def _take_out_even(self, left: int, most: float) -> float:
        even = min(left * _least(self._chances, left), most)
        for i in range(left if even < 1.0 - 1e-9 else 0):
            self._chances[i] = max(self._chances[i] - even / left, 0.0) / (1.0 - even)
        return even

    def _extend(self, first: int, left: int, drawn: Ints, shares: Floats, rng: Random) -> None:
        """Draw the next arm of each slate that is a twin of this one."""
        count = 0
        for slate in range(first, SLATES):
            if self._twins[slate] == first:
                drawn[slate], count, twin = self._places[pick(self._chances, left, rng)], count + 1, first
                while self._twins[twin] != first or drawn[twin] != drawn[slate]:
                    twin += 1
                self._next_twins[slate] = twin
        for i in range(left):
            shares[self._places[i]] += self._chances[i] * count / SLATES


def _least(values: Floats, size: int) -> float:
    least = 1.0
    for i in range(size):
        least = min(least, values[i])
    return least
