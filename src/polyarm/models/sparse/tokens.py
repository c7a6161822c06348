"""One side of a request as a sparse vector."""

import math

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.random import scramble
from polyarm.core.state import State
from polyarm.features.hashed import requests
from polyarm.features.hashed.requests import AMOUNT, ENTRY, KEY, KIND, NAME, NUMBER, TERM, VECTOR
from polyarm.models.sparse.scales import NumberScales, VectorScales

# Stands for the value of a token that can equal no other's.
NO_VALUE = -1.0
# Before any reward: about how many of a side's features matter, and the probability that an arm's name does.
_FEATURES_THAT_MATTER, _NAME_ODDS = 2.0, 0.8
# The spacing of a curve's knots, in standard deviations, and how far out the line goes.
_COARSE, _FINE, _LONGEST_LINE = 1.5, 0.4, 4.0
# How likely each further reading of a number is to matter, relative to the line.
_COARSE_ODDS, _FINE_ODDS, _CATEGORY_ODDS = 0.4, 0.05, 0.03
_STEP = np.uint64(0x9E3779B97F4A7C15)


class Tokens(State):
    """A token has a key, an amount, and a value by which it matches others. Each term present is a *run* of tokens.

    A curve is a line between knots, so a number has a token for the knot on either side of it.
    """

    def __init__(self, side: int, terms: int, columns: int, longest: int) -> None:
        self.numbers, self.vectors = NumberScales(terms), VectorScales(columns)
        self._side, self._size, self._runs = side, 0, 0
        tokens = 2 * longest + 1
        self._keys, self._amounts, self._values = np.zeros(tokens, np.uint64), np.zeros(tokens), np.zeros(tokens)
        # For each run: its term, its first token, how plausible it is that it matters, and whether it is a vector.
        self._terms, self._starts = np.zeros(terms, np.int64), np.zeros(terms + 1, np.int64)
        self._odds, self._dense = np.zeros(terms), np.zeros(terms, np.bool_)
        self._salt = np.uint64(0)

    @outlined
    def read(self, x: Floats, at: int, learn: bool) -> int:
        """Take the entries from `at` up to the next arm's, and return where that starts."""
        start, end, features = at, int(x[requests.LENGTH]), 0
        self._size = self._runs = 0
        self._begin(requests.CONSTANT_TERM, 1.0)
        self._add(0, 1.0, NO_VALUE)
        while at < end and (x[at + KIND] != NAME or (at == start and self._side == requests.ARM)):
            kind, term, key, amount = x[at + KIND], int(x[at + TERM]), x[at + KEY], x[at + AMOUNT]
            at, features = at + ENTRY, features + (term != self._terms[self._runs - 1] and kind != NAME)
            if kind == VECTOR:
                self._read_vector(term, int(key), x[at : at + int(amount)], learn)
                at += int(amount)
            elif kind == NUMBER:
                self._read_number(term, amount, learn)
            else:
                if term != self._terms[self._runs - 1]:
                    self._begin(term, _NAME_ODDS if kind == NAME else 1.0)
                self._add(int(key), amount, int(key) >> requests.EXACT_BITS)
        self._starts[self._runs] = self._size
        for run in range(1 + self._side, self._runs):
            self._odds[run] *= _FEATURES_THAT_MATTER / (2.0 + features)
        return at

    def _begin(self, term: int, odds: float) -> None:
        run, self._runs = self._runs, self._runs + 1
        self._terms[run], self._starts[run], self._odds[run], self._dense[run] = term, self._size, odds, False
        self._salt = scramble(np.uint64(2 * term + self._side + 1) * _STEP)

    def _add(self, key: int, amount: float, value: float) -> None:
        i, self._size = self._size, self._size + 1
        self._keys[i], self._amounts[i], self._values[i] = scramble(self._salt + np.uint64(key)), amount, value

    def _read_number(self, term: int, value: float, learn: bool) -> None:
        if learn:
            self.numbers.learn(term, value)
        z = self.numbers.standard(term, value)
        if abs(z) > 2.0:  # Beyond this, each knot is further from the last, so a long tail takes few.
            z = math.copysign(2.0 + math.log(min(abs(z), 1e9) - 1.0), z)
        self._begin(term, 1.0)
        self._add(0, min(max(z, -_LONGEST_LINE), _LONGEST_LINE), NO_VALUE)
        for curve, spacing, odds in (1, _COARSE, _COARSE_ODDS), (2, _FINE, _FINE_ODDS):
            knot = math.floor(z / spacing)
            past, key = z / spacing - knot, 1000 * self.numbers.epochs[term] + 500 + int(knot)
            self._begin(term + curve, odds)
            self._add(key, 1.0 - past, NO_VALUE)
            self._add(key + 1, past, NO_VALUE)
        if abs(value) < 2.0**62 and value == math.floor(value):
            self._begin(term + 3, _CATEGORY_ODDS)
            self._add(int(value) & (2**63 - 1), 1.0, int(value) & requests.LIKENESS)

    def _read_vector(self, term: int, column: int, vector: Floats, learn: bool) -> None:
        if learn:
            self.vectors.learn(column, vector)
        self._begin(term, 1.0)
        first, self._dense[self._runs - 1] = self._size, True
        keys, values, salt = self._keys[first:], self._values[first:], self._salt
        for j in range(vector.size):
            keys[j], values[j] = scramble(salt + np.uint64(j)), -2.0 - j - 1e4 * vector.size
        self.vectors.standardise(column, vector, self._amounts[first:])
        self._size += vector.size
