"""A short condition that picks out the contexts in which an arm wins.

A condition is one or two clauses joined by "or", and a clause is up to three terms joined by "and". The search
is greedy, from several starts, for the highest correlation between meeting the condition and winning.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polyarm.core.arrays import Floats
from polyarm.insight.binning import Binning

Mask = NDArray[np.bool_]
_MOST_TERMS, _MOST_NAMED, _STARTS = 3, 4, 6
# What a term must add to the correlation to be worth reading.
_PRICE = 0.03
# A condition with a lower correlation would mislead more than it told.
_LEAST_CORRELATION = 0.3


class Term(NamedTuple):
    text: str
    rows: Mask


class Clause(NamedTuple):
    score: float
    terms: list[Term]


def find_condition(binnings: list[Binning], wins: Mask) -> Term | None:
    if wins.all():
        return Term("everywhere", wins)
    found = _best_condition(binnings, wins)
    if found is None or found.rows.all():
        return None
    return found if np.corrcoef(found.rows, wins)[0, 1] >= _LEAST_CORRELATION else None


def _best_condition(binnings: list[Binning], wins: Mask) -> Term | None:
    first = _Search(binnings, wins, np.zeros_like(wins)).best()
    if first is None:
        return None
    one = _joined(first.terms)
    second = _Search(binnings, wins, one.rows).best()
    if second is None or second.score - _PRICE * len(first.terms) <= first.score:
        return one
    # The first clause was cut to stand alone, and may do better now that it has help.
    first = _Search(binnings, wins, _joined(second.terms).rows).best() or first
    return _either(first.terms, second.terms)


def _either(first: list[Term], second: list[Term]) -> Term:
    """One clause or the other, with what they share said once."""
    shared = [term for term in first if any((term.rows == other.rows).all() for other in second)]
    rests = [
        [term.text for term in clause if not any((term.rows == other.rows).all() for other in shared)]
        for clause in (first, second)
    ]
    if not all(rests):
        return _joined(shared)
    text = " or ".join(f"({' and '.join(rest)})" if len(rest) > 1 else rest[0] for rest in rests)
    return Term(f"{_joined(shared).text} and ({text})" if shared else text, _joined(first).rows | _joined(second).rows)


def _joined(terms: list[Term]) -> Term:
    return Term(" and ".join(term.text for term in terms), np.logical_and.reduce([term.rows for term in terms]))


class _Search:
    """For the best clause to add to a condition that the `covered` rows meet already."""

    def __init__(self, binnings: list[Binning], wins: Mask, covered: Mask) -> None:
        self.binnings, self.wins, self.covered = binnings, wins, covered

    def best(self) -> Clause | None:
        starts = sorted(self._next_terms([]), key=lambda found: -found[0])[:_STARTS]
        clauses = [clause for score, term in starts for clause in self._grown(Clause(score - _PRICE, [term]))]
        best = max(clauses, key=lambda clause: clause.score, default=None)
        return best if best and best.score > 0 else None

    def _grown(self, clause: Clause) -> Iterator[Clause]:
        yield clause
        for size in range(2, _MOST_TERMS + 1):
            terms = clause.terms
            # Add a term, and then choose each again, given the others.
            for _ in range(size + 1):
                kept = terms[1 - size :]
                score, term = max(self._next_terms(kept), key=lambda found: found[0], default=(0.0, terms[0]))
                terms = [*kept, term]
            clause = Clause(score - _PRICE * size, terms)
            yield clause

    def _next_terms(self, terms: list[Term]) -> Iterator[tuple[float, Term]]:
        """The best term of each sort on each binning, with the correlation that it would bring the condition to."""
        within = ~self.covered & (_joined(terms).rows if terms else True)
        for binning in self.binnings:
            met = np.bincount(binning.codes[within], minlength=binning.size + 1)
            won = np.bincount(binning.codes[within & self.wins], minlength=binning.size + 1)
            for sets in _sets_of_levels(binning, won / np.maximum(met, 1), met > 0):
                counts = sets @ met
                scores = np.where((counts > 0) & (counts < met.sum()), self._correlation(sets @ won, counts), -2)
                if scores.size and scores.max() > -2:
                    levels = sets[scores.argmax()]
                    yield float(scores.max()), Term(spelled(binning, levels), levels[binning.codes])

    def _correlation(self, won: Any, met: Any) -> Floats:
        won = (won + (self.covered & self.wins).sum()) / self.wins.size
        met, share = (met + self.covered.sum()) / self.wins.size, self.wins.mean()
        spread = np.sqrt(met * (1 - met) * share * (1 - share))
        return np.asarray((won - met * share) / np.where(spread > 0, spread, np.inf))


def _sets_of_levels(binning: Binning, rates: Floats, present: Mask) -> Iterator[Mask]:
    """Tables with a row for each term of one sort, which says which levels meet it."""
    levels = np.arange(binning.size + 1)
    given = levels < binning.size
    if binning.ordered:
        below = levels <= levels[:-2, None]
        yield from (below, ~below & given)
    else:
        named = np.flatnonzero(present[:-2])
        for sign in -1, 1:
            order = named[np.argsort(sign * rates[named], kind="stable")][:_MOST_NAMED]
            sets = (levels == order[:, None]).cumsum(axis=0) > 0
            yield sets if sign < 0 else ~sets
    yield np.array([~given, given])


def spelled(binning: Binning, levels: Mask) -> str:
    """The term that these levels meet."""
    if binning.term:
        return f"{binning.name} {'has' if levels[0] else 'lacks'} {binning.labels[0]}"
    used = np.bincount(binning.codes, minlength=levels.size) > 0
    if (levels != levels[-1])[:-1][used[:-1]].all():
        return f"{binning.name} is missing" if levels[-1] else f"{binning.name} is given"
    if binning.ordered:
        cut = binning.labels[int(np.flatnonzero(np.diff(levels))[0])]
        return f"{binning.name} {'≤' if levels[0] else '>'} {cut}"
    # Where every row has a named level, either side can be named, and the shorter is.
    negated = bool(levels[-1] if used[-2:].any() else (used & ~levels).sum() < (used & levels).sum())
    named = [binning.labels[level] for level in np.flatnonzero(used & (levels != negated))]
    if len(named) == 1:
        return f"{binning.name} {'≠' if negated else '='} {named[0]}"
    return f"{binning.name} {'not in' if negated else 'in'} ({', '.join(named)})"
