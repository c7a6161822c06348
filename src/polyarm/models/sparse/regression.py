"""A Bayesian linear model over each pair of a context's token and an arm's."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.intrinsics import greater, lesser
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import scramble
from polyarm.core.numerics.vectors import fill
from polyarm.core.state import State
from polyarm.models.sparse import groups
from polyarm.models.sparse.groups import GAINS, VARIANCES, Groups, count_uses, drift, variance_of, weigh
from polyarm.models.sparse.pairs import MATCHES, PAIRS, PRODUCTS, band, match_key, odds_of
from polyarm.models.sparse.surprise import Surprise
from polyarm.models.sparse.table import ABSENT, DRIFT, PRECISION, SHIFT, TIME, TRACE, WeightTable
from polyarm.models.sparse.tokens import NO_VALUE, Tokens

# The constant's prior variance: wide enough for a click in ten thousand.
_CONSTANT = 16.0
# A group with a smaller variance is left out of predictions, and taught only by one reward in so many.
_DORMANT, _DORMANT_TURN = 1e-3, 4
# A weight that will be used again is worth more to learn, so its doubt counts for more as its group's weights recur.
_WORTH, _WORTH_OF_REUSE = 0.3, 0.35
# A weight's recent movement covers at most this much information: about so many clicks.
_MEMORY = 40.0
# After a change a group predicts badly, and its variance falls. It must still be able to drift, as if it had this one.
_LEAST_MOVING = 0.2
_REMEMBERED = 2048


class PairRegression(State):
    """Each weight has its own mean and variance, by assumed-density filtering (Opper, 1998; Graepel et al., 2010).

    A weight's record leaves out its prior, so when its group's variance changes, all that it has learned is weighed
    anew. Each side has a constant token, so single values are pairs too.
    """

    def __init__(self, salt: int, context_terms: int, arm_terms: int, discount: float | None) -> None:
        self.groups = Groups(context_terms, arm_terms)
        self.salt, self.time = np.uint64(salt), 0.0
        self._adapts, self._log_discount = discount is None, math.log(discount or 1.0)
        # What an arm's token is worth in this context, which arms that share the token need not work out again.
        self._keys, self._worths = np.zeros(_REMEMBERED, np.uint64), np.zeros((_REMEMBERED, 3))
        self._edition = np.uint64(0)
        self._shifts, self._doubts = np.zeros(VARIANCES.size), np.zeros(VARIANCES.size)
        # The keys and amounts of one group's weights that are present.
        self._present, self._amounts = np.zeros(2 * PRODUCTS + 1, np.uint64), np.zeros(2 * PRODUCTS + 1)

    def new_context(self) -> None:
        self._edition += np.uint64(0x9E3779B97F4A7C15)

    def start_afresh(self) -> None:
        """Under other keys, so that the old weights go stale."""
        self.salt = scramble(self.salt)
        self.groups.clear()

    def _group(self, context: Tokens, c: int, arm: Tokens, a: int, kind: int) -> tuple[Floats, float]:
        """The record of the group of these two runs, and its prior variance."""
        record = self.groups.records[context._terms[c], arm._terms[a], kind]
        return record, variance_of(record, odds_of(context, c, arm, a, kind)) if c or a else _CONSTANT

    def _evidence(self, weight: Floats, group: Floats) -> tuple[float, float]:
        """A weight's precision and shift, less what has been forgotten since it was last taught."""
        if self._adapts:
            kept = 1.0 / (1.0 + weight[PRECISION] * greater(group[groups.DRIFT] - weight[DRIFT], 0.0))
        else:
            kept = math.exp(self._log_discount * (self.time - weight[TIME]))
        return kept * weight[PRECISION], kept * weight[SHIFT]

    def _posterior(self, table: WeightTable, key: np.uint64, group: Floats, prior: float) -> tuple[float, float]:
        slot = table.find(key + self.salt)
        if slot == ABSENT:
            return 0.0, prior
        precision, shift = self._evidence(table.records[slot], group)
        variance = prior / (1.0 + prior * precision)
        return (1.0 + group[groups.GAIN]) * shift * variance, variance

    @outlined
    def _worth(self, table: WeightTable, context: Tokens, arm: Tokens, a: int, token: int, out: Floats) -> None:
        """What `predict` gives, for one unit of the arm's token, over all its pairs with the context's."""
        key, value, mean, variance, worth = arm._keys[token], arm._values[token], 0.0, 0.0, 0.0
        for c in range(context._runs):
            group, prior = self._group(context, c, arm, a, PAIRS)
            if prior <= _DORMANT and value == NO_VALUE:
                continue
            first, last = band(context, c, arm, a, token)
            matched = doubt = 0.0
            for i in range(first, last if prior > _DORMANT else 0):
                m, v = self._posterior(table, key ^ context._keys[i], group, prior)
                mean, doubt = mean + context._amounts[i] * m, doubt + context._amounts[i] ** 2 * v
            for i in range(first, last if value != NO_VALUE else 0):
                matched += context._amounts[i] if context._values[i] == value else 0.0
            if matched != 0.0:
                matches, prior = self._group(context, c, arm, a, MATCHES)
                m, v = self._posterior(table, match_key(context, c, arm, a), matches, prior)
                mean, doubt = mean + matched * m * (prior > _DORMANT), doubt + matched**2 * v * (prior > _DORMANT)
            variance, worth = variance + doubt, worth + doubt * (_WORTH + _WORTH_OF_REUSE * group[groups.REUSE])
        out[0], out[1], out[2] = mean, variance, worth

    @outlined
    def predict(self, table: WeightTable, context: Tokens, arm: Tokens) -> tuple[float, float, float, float]:
        """The mean; the variance; the part of it that other arms do not all share; and that, as worth exploring."""
        mean = variance = own = worth = 0.0
        for a in range(arm._runs):
            for token in range(arm._starts[a], arm._starts[a + 1]):
                key, amount = arm._keys[token], arm._amounts[token]
                # A vector's numbers lie side by side, so that none displaces another.
                place = np.int64(arm._keys[arm._starts[a]] >> np.uint64(40)) + token if arm._dense[a] else np.int64(key)
                place &= _REMEMBERED - 1
                if self._keys[place] != key + self._edition:
                    self._keys[place] = key + self._edition
                    self._worth(table, context, arm, a, token, self._worths[place])
                mean += amount * self._worths[place, 0]
                variance += amount * amount * self._worths[place, 1]
                own += amount * amount * self._worths[place, 1] * (a > 0)
                worth += amount * amount * self._worths[place, 2] * (a > 0)
        return mean, variance, own, worth

    @outlined
    def learn(self, table: WeightTable, context: Tokens, arm: Tokens, surprise: Surprise) -> None:
        for c in range(context._runs):
            for a in range(arm._runs):
                turn = (int(self.time) + context._terms[c] + arm._terms[a]) % _DORMANT_TURN == 0
                awake, size, matched = turn or self._group(context, c, arm, a, PAIRS)[1] > _DORMANT, 0, 0.0
                may_match = context._values[context._starts[c]] != NO_VALUE != arm._values[arm._starts[a]]
                for token in range(arm._starts[a], arm._starts[a + 1] if awake or may_match else 0):
                    first, last = band(context, c, arm, a, token)
                    key, value = arm._keys[token], arm._values[token]
                    for i in range(first, last):
                        amount = context._amounts[i] * arm._amounts[token]
                        matched += amount if may_match and context._values[i] == value else 0.0
                        self._present[size], self._amounts[size] = key ^ context._keys[i], amount
                        size += awake and amount != 0.0 and size < self._present.size - 1
                if size:
                    self._teach(table, context, c, arm, a, PAIRS, size, surprise)
                if matched != 0.0:
                    self._present[0], self._amounts[0] = match_key(context, c, arm, a), matched
                    self._teach(table, context, c, arm, a, MATCHES, 1, surprise)
        self.new_context()

    @outlined
    def _teach(
        self, table: WeightTable, context: Tokens, c: int, arm: Tokens, a: int, kind: int, size: int, surprise: Surprise
    ) -> None:
        """One group's weights, and then the group itself, by what each of its priors would have predicted."""
        group, prior = self._group(context, c, arm, a, kind)
        error, whole, shifts, doubts = surprise._error, surprise._whole, self._shifts, self._doubts
        pull, mean, variance, movement, new, gaps = error / (whole * surprise._unit), 0.0, 0.0, 0.0, 0, 0.0
        moving = greater(prior, _LEAST_MOVING)
        fill(shifts, VARIANCES.size, 0.0)
        fill(doubts, VARIANCES.size, 0.0)
        for i in range(size):
            weight, amount = table.records[table.claim(self._present[i] + self.salt)], self._amounts[i]
            precision, shift = self._evidence(weight, group)
            new, gaps = new + (weight[TIME] == 0.0), gaps + (self.time - weight[TIME]) * (weight[TIME] > 0.0)
            for k in range(VARIANCES.size):
                spread = amount * VARIANCES[k] / (1.0 + VARIANCES[k] * precision)
                shifts[k], doubts[k] = shifts[k] + spread * shift * GAINS[k], doubts[k] + spread * amount
            spread = amount * prior / (1.0 + prior * precision)
            mean, variance = mean + spread * shift, variance + spread * amount
            # To this weight the reward is a measurement, whose noise includes all the other weights' doubt.
            information = amount / greater(whole - spread * amount, 1e-6 * whole)
            weight[PRECISION], weight[SHIFT] = (
                precision + information * amount,
                shift + information * (error + spread * shift),
            )
            movement, spread = movement + amount * weight[TRACE], amount * moving / (1.0 + moving * precision)
            replaced = lesser(greater(spread * amount, amount * amount / _MEMORY) / whole, 1.0)
            weight[TRACE], weight[DRIFT], weight[TIME] = (
                (1.0 - replaced) * weight[TRACE] + spread * pull,
                group[groups.DRIFT],
                self.time,
            )
        for k in range(VARIANCES.size if prior > _DORMANT else 0):
            shifts[k], doubts[k] = shifts[k] - (1.0 + group[groups.GAIN]) * mean, doubts[k] - variance
        priors = self.groups.priors[context._terms[c], arm._terms[a], kind]
        surprise.losses(shifts, doubts, priors[groups.USUAL])
        weigh(group, priors, odds_of(context, c, arm, a, kind), shifts)
        count_uses(group, size, new, gaps)
        drift(group, moving, movement, pull, 1.0 / whole)
