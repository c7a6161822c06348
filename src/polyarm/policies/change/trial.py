"""After rewards have moved: did the rivals move with the favourite, or has the world changed?"""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined
from polyarm.core.state import State
from polyarm.models.statistics.moments import ArmMoments
from polyarm.policies.change.contrasts import Contrasts

# Rivals are tried if they were behind by less than so many times the favourite's move.
_REACH_OF_A_FALL, _REACH_OF_A_RISE = 1.8, 0.7
# An arm is cleared at so many standard errors, for moves that go up to this share further.
_CLEARING_ERRORS, _MARGIN = 1.7, 0.4
# A swing that multiplies all rates also narrows their gaps, but by no more than this share.
_MOST_CLOSING = 0.6
# With a context, a change most often just closes the gaps, and one that closes this share of them all counts.
_CLOSING_IN_CONTEXT = 0.3


class Trial(State):
    """Plays rivals beside the favourite, until each is cleared or the arms are shown to have moved apart.

    `cleared` outlasts a trial. It has, for each arm, how far the favourite may fall below its long-run mean, and
    how far rise above it, without the arm being tried again. So a weekly swing is tried once, and a new low anew.
    """

    axes = {
        "usual": "arms",
        "ever": "arms",
        "doubts": "arms",
        "owed": "arms",
        "unchosen": "arms",
        "suspects": "arms",
        "favourite": "pooled",
        "rivals": "pooled",
        "errors": "pooled",
    }

    def __init__(self, arms: int, predicts: bool) -> None:
        self.favourite, self.rivals, self.each = Contrasts(1), Contrasts(1), Contrasts(arms)
        # Each arm's mean reward before the alarm, and in the long run; and the variance of its predicted gap.
        self.usual, self.ever, self.doubts = np.zeros(arms), np.zeros(arms), np.zeros(arms)
        # The rewards that an arm is owed though it is far behind, the choices still to be made for those, and
        # whether it has done too well in them.
        self.owed, self.unchosen, self.suspects = np.zeros(arms), np.zeros(arms), np.zeros(arms, np.bool_)
        # The move that raised the alarm, or 0 before any; its size as measured since; and a reward's variance.
        self.alarm = self.move = self.noise = self.kurtosis = 0.0
        # Since then: the favourite's errors, and the sums of its rewards less their usual and less their long-run
        # means. `depth` is how far it has surely strayed from the second.
        self.errors, self.moved, self.strayed, self.depth = ArmMoments(1), 0.0, 0.0, 0.0
        self.unweighed = self.age = 0.0
        self.under_way, self._closing = False, _CLOSING_IN_CONTEXT if predicts else 1.0

    def begin(self, alarm: float, noise: float, kurtosis: float, cleared: Floats) -> None:
        self.alarm, self.noise, self.kurtosis = alarm, noise, kurtosis
        self._take_stock(cleared)

    def call_off(self) -> None:
        self.alarm, self.unweighed, self.under_way = 0.0, 0.0, False

    def wants(self, arm: int, gap: float, cleared: Floats) -> bool:
        """Could a rival that was this far behind now be ahead?"""
        near = gap < (_REACH_OF_A_FALL if self.alarm < 0.0 else _REACH_OF_A_RISE) * self.move
        passed = cleared[arm, int(self.alarm > 0.0)]
        return bool((near and (passed == 0.0 or self.depth > passed)) or self.suspects[arm])

    def add(self, arm: int, reward: float, error: float, gap: float, favoured: bool) -> None:
        self.unweighed, self.owed[arm] = self.unweighed + 1.0, max(self.owed[arm] - 1.0, 0.0)
        if favoured:
            self.moved += reward - self.usual[arm]
            self.strayed += reward - self.ever[arm]
            self.errors.add(0, error)
            self.favourite.add(0, error, gap)
        else:
            self.rivals.add(0, error, gap)
            self.each.add(arm, error, gap)

    def due(self) -> bool:
        return self.unweighed >= 8.0 + self.owed.size

    @outlined
    def changed(self, cleared: Floats, log_odds: float) -> bool:
        """Weigh the rewards since this was last asked. A false answer of yes has about these log odds against it."""
        self.age, self.unweighed = self.age + self.unweighed * self.under_way, 0.0
        apart = False
        if self.favourite.waiting(0) > 0.0:
            self.rivals.close_block(self.favourite)
            self.each.close_block(self.favourite)
            self.favourite.close_block(self.favourite)
            imagined = 3.0 * self.kurtosis
            noise = (self.errors.squares[0] + imagined * self.noise) / (self.errors.counts[0] + imagined)
            apart = self._overtaken(self.rivals, 0, self._closing, noise, log_odds) or self._misfit(noise, log_odds)
            self._clear(cleared, noise)
        self._take_stock(cleared)
        return apart

    def _take_stock(self, cleared: Floats) -> None:
        # The alarm's own guess of the move counts as a prior.
        imagined = 2.0 * self.noise / self.alarm**2
        self.move = abs(self.moved + 0.7 * imagined * self.alarm) / (self.errors.counts[0] + imagined)
        count = max(self.errors.counts[0], 1.0)
        self.depth = math.copysign(1.0, self.alarm) * self.strayed / count - 2.5 * math.sqrt(self.noise / count)
        undecided = False
        for arm in range(self.owed.size):
            undecided |= self.owed[arm] > 0.0 or self.wants(arm, 0.0, cleared)
        self.under_way = undecided and self.age < self.owed.size * 20.0 + 200.0 * self.noise / self.move**2

    def _overtaken(self, contrasts: Contrasts, arm: int, closing: float, noise: float, log_odds: float) -> bool:
        """Do the trial's own rewards show that the arm has closed more than this share of its gap?"""
        if contrasts.count(arm) == 0.0:
            return False
        lead = contrasts.gain(arm) - closing * contrasts.gap(arm)
        return lead > math.sqrt((3.0 + 2.0 * log_odds) * contrasts.variance(arm, noise, self.kurtosis))

    def _misfit(self, noise: float, log_odds: float) -> bool:
        """A χ² test of the gains. A shared swing may stretch all the gaps alike, but does not close them."""
        each, arms, gains, products, gaps = self.each, 0.0, 0.0, 0.0, 0.0
        for arm in range(self.owed.size):
            if self._overtaken(each, arm, 1.0, noise, log_odds):
                return True
            if each.count(arm) > 0.0:
                gain, gap = each.gain(arm), each.gap(arm)
                weight = 1.0 / (each.variance(arm, noise, self.kurtosis) + self.doubts[arm])
                arms, gains = arms + 1.0, gains + weight * gain * gain
                products, gaps = products + weight * gain * gap, gaps + weight * gap * gap
        closing = min(max(products / gaps, -1.0), _MOST_CLOSING) if gaps > 0.0 else 0.0
        misfit = gains - 2.0 * closing * products + closing * closing * gaps
        return misfit > arms + 2.0 * math.sqrt(arms * log_odds) + 2.0 * log_odds - 3.0

    def _clear(self, cleared: Floats, noise: float) -> None:
        """An arm is cleared when it is shown to be still behind, or when it or the rivals as a whole moved too."""
        each, rivals, z = self.each, self.rivals, _CLEARING_ERRORS
        followed = rivals.count(0) > 0.0 and rivals.gain(0) + z * math.sqrt(noise / rivals.count(0)) < self.move
        for arm in range(self.owed.size):
            safe = False
            if each.count(arm) > 0.0:
                gain, gap, error = each.gain(arm), each.gap(arm), math.sqrt(noise / each.count(arm))
                safe = gain + z * error < max(gap, self.move)
                self.suspects[arm] = not safe and gain - 1.5 * error > _MOST_CLOSING * gap
            for side in range(2 if safe or followed else 0):
                reached = max(self.depth, 0.0) if side == (self.alarm > 0.0) else 0.0
                cleared[arm, side] = max(cleared[arm, side], reached + _MARGIN * self.move)
