"""Which tokens of a context and of an arm make pairs, and what is first expected of them."""

import numpy as np

from polyarm.models.sparse.tokens import Tokens

# A group holds the weights of two terms' pairs, or one weight for all their values that are the same.
PAIRS, MATCHES = range(2)
# Two vectors have at most this many products. If they are long, each number of one meets only a band of the other.
PRODUCTS = 4096
# The prior probability that matches matter, relative to pairs.
_MATCH_ODDS = 0.3


def band(context: Tokens, c: int, arm: Tokens, a: int, token: int) -> tuple[int, int]:
    """The first token of the context's run `c` that this one of the arm's run `a` meets, and the one after the last."""
    start, size = context._starts[c], context._starts[c + 1] - context._starts[c]
    length = arm._starts[a + 1] - arm._starts[a]
    if size * length <= PRODUCTS or not (context._dense[c] and arm._dense[a]):
        return start, start + size
    width = max(PRODUCTS // length, 1)
    first = start + min((token - arm._starts[a]) * size // length, size - width)
    return first, first + width


def odds_of(context: Tokens, c: int, arm: Tokens, a: int, kind: int) -> float:
    """The prior probability that the group matters."""
    return float(0.99 * context._odds[c] * arm._odds[a] * (_MATCH_ODDS if kind == MATCHES else 1.0))


def match_key(context: Tokens, c: int, arm: Tokens, a: int) -> np.uint64:
    return np.uint64(((context._terms[c] << 20) + arm._terms[a]) * 0x2545F491)
