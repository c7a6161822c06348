"""A Bayesian linear model over each pair of a context's token and an arm's."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.maths import exp, log
from polyarm.core.numerics.vectors import fill
from polyarm.core.state import State
from polyarm.models.sparse import groups
from polyarm.models.sparse.groups import GAINS, VARIANCES, Groups
from polyarm.models.sparse.knobs import Knobs
from polyarm.models.sparse.table import ABSENT, DRIFT, PRECISION, SHIFT, TIME, TRACE, WeightTable
from polyarm.models.sparse.tokens import NO_VALUE, Tokens

# Two vectors have at most this many products. If they are long, each number of one meets only a band of the other.
_PRODUCTS = 4096
_REMEMBERED = 2048
PAIRS, MATCHES = range(2)


class PairRegression(State):
    """Each weight has its own mean and variance, by assumed-density filtering (Opper, 1998; Graepel et al., 2010).

    A weight's record leaves out its prior, so when its group's variance changes, all that it has learned is weighed
    anew. Variances are in units of `unit`². Each side has a constant token, so single values are pairs too.
    """

    def __init__(self, salt: int, context_terms: int, arm_terms: int, discount: float | None) -> None:
        self.groups = Groups(context_terms, arm_terms)
        self.salt, self.time = np.uint64(salt), 0.0
        self._adapts, self._log_discount = discount is None, math.log(discount or 1.0)
        # What an arm's token is worth in this context, which arms that share the token need not work out again.
        self._keys, self._worths, self._edition = np.zeros(_REMEMBERED, np.uint64), np.zeros((_REMEMBERED, 3)), 0
        self._errors, self._variances = np.zeros(VARIANCES.size), np.zeros(VARIANCES.size)
        # The weights of one group that are present: their keys and amounts.
        self._pair_keys, self._pair_amounts = np.zeros(2 * _PRODUCTS + 1, np.uint64), np.zeros(2 * _PRODUCTS + 1)
        self._k = Knobs()
        self._sign = self._mean = self._variance = 0.0

    def forget_context(self) -> None:
        self._edition += 1

    def _prior(self, context: Tokens, c: int, arm: Tokens, a: int, kind: int) -> tuple[Floats, float, float]:
        """The record of the group of these two runs, the prior probability that it matters, and its variance."""
        record = self.groups.records[context._terms[c], arm._terms[a], kind]
        odds = context._odds[c] * arm._odds[a] * (self._k.SLAB if c > 0 and a > 0 else 0.99)
        odds *= self._k.MATCH if kind == MATCHES else 1.0
        return record, odds, self._k.BIAS if c == a == 0 else self.groups.variance(record, odds)

    def _evidence(self, table: WeightTable, slot: int, drift: float) -> tuple[float, float]:
        """A weight's precision and shift, less what has been forgotten since it was last taught."""
        record = table.records[slot]
        if self._adapts:
            kept = 1.0 / (1.0 + record[PRECISION] * max(drift - record[DRIFT], 0.0))
        else:
            kept = math.exp(self._log_discount * (self.time - record[TIME]))
        return kept * record[PRECISION], kept * record[SHIFT]

    def _posterior(self, table: WeightTable, key: np.uint64, prior: float, drift: float) -> tuple[float, float]:
        slot = table.find(key)
        if slot == ABSENT:
            return 0.0, prior
        precision, shift = self._evidence(table, slot, drift)
        variance = prior / (1.0 + prior * precision)
        return shift * variance, variance

    def _band(self, context: Tokens, c: int, arm: Tokens, a: int, token: int) -> tuple[int, int]:
        """The first of the context run's tokens that the arm's token meets, and the one after the last."""
        start, size, length = (
            context._starts[c],
            context._starts[c + 1] - context._starts[c],
            arm._starts[a + 1] - arm._starts[a],
        )
        if size * length <= _PRODUCTS or not (context._dense[c] and arm._dense[a]):
            return start, start + size
        width = max(_PRODUCTS // length, 1)
        first = start + min((token - arm._starts[a]) * size // length, size - width)
        return first, first + width

    def _match_key(self, context: Tokens, c: int, arm: Tokens, a: int) -> np.uint64:
        return self.salt + np.uint64(((context._terms[c] << 20) + arm._terms[a]) * 0x2545F491)

    @outlined
    def _worth(self, table: WeightTable, context: Tokens, arm: Tokens, a: int, token: int, out: Floats) -> None:
        """The mean and variance of one unit of the arm's token, over all its pairs with the context's."""
        key, value, mean, variance, useful = arm._keys[token] + self.salt, arm._values[token], 0.0, 0.0, 0.0
        for c in range(context._runs):
            record, _, prior = self._prior(context, c, arm, a, PAIRS)
            first, last = self._band(context, c, arm, a, token)
            matched = part = 0.0
            for i in range(first, last):
                amount = context._amounts[i]
                matched += amount if context._values[i] == value else 0.0
                if prior > self._k.PRUNE:
                    m, v = self._posterior(table, key ^ context._keys[i], prior, record[groups.DRIFT])
                    mean, part = mean + amount * m * (1.0 + record[groups.GAIN]), part + amount * amount * v
            variance += part
            useful += part * (1.0 + self._k.REL * record[groups.REUSE])
            if matched != 0.0 and value != NO_VALUE:
                record, _, prior = self._prior(context, c, arm, a, MATCHES)
                m, v = self._posterior(table, self._match_key(context, c, arm, a), prior, record[groups.DRIFT])
                mean, variance, useful = (
                    mean + matched * m,
                    variance + matched * matched * v,
                    useful + matched * matched * v,
                )
        out[0], out[1], out[2] = mean, variance, useful

    @outlined
    def predict(self, table: WeightTable, context: Tokens, arm: Tokens) -> tuple[float, float, float]:
        """The mean, the variance, and the part of the variance that the other arms do not all share."""
        mean = variance = own = 0.0
        edition = np.uint64(self._edition) * np.uint64(0x9E3779B97F4A7C15)
        for a in range(arm._runs):
            for token in range(arm._starts[a], arm._starts[a + 1]):
                key, amount = arm._keys[token], arm._amounts[token]
                place = np.int64((arm._keys[arm._starts[a]] if arm._dense[a] else key) >> np.uint64(40))
                place = (place + (token if arm._dense[a] else 0)) & (_REMEMBERED - 1)
                if self._keys[place] != key + edition:
                    self._keys[place] = key + edition
                    self._worth(table, context, arm, a, token, self._worths[place])
                mean += amount * self._worths[place, 0]
                variance += amount * amount * self._worths[place, 1]
                own += amount * amount * self._worths[place, 2] * (a > 0)
        return mean, variance, own

    @outlined
    def learn(
        self, table: WeightTable, context: Tokens, arm: Tokens, error: float, variance: float, unit: float
    ) -> None:
        """From a prediction's error, whose variance, noise included, was this."""
        for c in range(context._runs):
            for a in range(arm._runs):
                size, matched = 0, 0.0
                for token in range(arm._starts[a], arm._starts[a + 1]):
                    first, last = self._band(context, c, arm, a, token)
                    key, value = arm._keys[token] + self.salt, arm._values[token]
                    for i in range(first, last):
                        amount = context._amounts[i] * arm._amounts[token]
                        matched += amount if context._values[i] == value and value != NO_VALUE else 0.0
                        self._pair_keys[size], self._pair_amounts[size] = key ^ context._keys[i], amount
                        size += amount != 0.0 and size < self._pair_keys.size - 1
                if size:
                    self._learn_group(table, context, c, arm, a, PAIRS, size, error, variance, unit)
                if matched != 0.0:
                    self._pair_keys[0], self._pair_amounts[0] = self._match_key(context, c, arm, a), matched
                    self._learn_group(table, context, c, arm, a, MATCHES, 1, error, variance, unit)
        self.forget_context()

    @outlined
    def _learn_group(
        self,
        table: WeightTable,
        context: Tokens,
        c: int,
        arm: Tokens,
        a: int,
        kind: int,
        size: int,
        error: float,
        whole: float,
        unit: float,
    ) -> None:
        record, odds, prior = self._prior(context, c, arm, a, kind)
        means, variances, drift = self._errors, self._variances, record[groups.DRIFT]
        fill(means, means.size, 0.0)
        fill(variances, means.size, 0.0)
        mean = variance = movement = 0.0
        for i in range(size):
            slot, amount = table.claim(self._pair_keys[i]), self._pair_amounts[i]
            precision, shift = self._evidence(table, slot, drift)
            if precision > 0.0:
                record[groups.GAP] += 0.01 * (self.time - table.records[slot, TIME] - record[groups.GAP])
            record[groups.SEEN] = 0.999 * record[groups.SEEN] + 1.0
            record[groups.HIT] = 0.999 * record[groups.HIT] + (precision > 0.0)
            for k in range(VARIANCES.size):
                spread = amount * VARIANCES[k] / (1.0 + VARIANCES[k] * precision)
                means[k], variances[k] = means[k] + spread * shift * GAINS[k], variances[k] + spread * amount
            spread = amount * prior / (1.0 + prior * precision)
            own_mean, own_variance = spread * shift, spread * amount
            mean, variance = mean + own_mean * (1.0 + record[groups.GAIN]), variance + own_variance
            # To this weight the reward is a measurement, whose noise includes all the other weights' doubt.
            noise = max(whole - own_variance, 1e-6 * whole)
            weight = table.records[slot]
            weight[PRECISION] = precision + amount * amount / noise
            weight[SHIFT] = shift + amount * (error + own_mean) / noise
            movement += amount * weight[TRACE]
            kept = 1.0 - max(own_variance, min(amount * amount / self._k.MEM, whole)) / whole
            weight[TRACE] = kept * weight[TRACE] + spread * error / (whole * unit)
            weight[DRIFT], weight[TIME] = drift, self.time
        record[groups.REUSE] = math.log((record[groups.SEEN] + 1.0) / (record[groups.SEEN] - record[groups.HIT] + 1.0))
        offsets = self.groups.offsets[context._terms[c], arm._terms[a], kind]
        if prior <= self._k.PRUNE:
            mean = variance = 0.0
        for k in range(VARIANCES.size):
            other = self._k.B * (variances[k] - variance)
            if self._sign != 0.0:
                now = self._mean / math.sqrt(1.0 + self._k.KAPPA * self._variance)
                d = (self._mean + means[k] - mean) / math.sqrt(1.0 + self._k.KAPPA * max(self._variance + other, 0.0)) - now
                means[k] = log(1.0 + exp(min(-self._sign * (now + d - offsets[k]), 30.0)))
                offsets[k] += (d - offsets[k]) * self._k.OFF
            else:
                total = max(whole + other, 1e-6 * whole)
                means[k] = 0.5 * (((error + mean - means[k]) / unit) ** 2 / total + log(total))
        self.groups.weigh(record, self.groups.scores[context._terms[c], arm._terms[a], kind], odds, means, variances)
        self.groups.follow(record, prior / (1.0 + self._k.E * record[groups.GAP]), movement, error / (whole * unit), 1.0 / whole, c == a == 0)
