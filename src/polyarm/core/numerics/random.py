"""Random numbers for compiled code.

The generator is SplitMix64 (Steele, Lea and Flood, 2014): one word of state, so a stream costs nothing to
start, save or restore. Its n-th word needs none of those before it, so many can be made at once.
"""

import math
import secrets

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, shown
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.maths import log
from polyarm.core.numerics.variates import gamma_constants, propose_gamma, to_normals, to_uniform
from polyarm.core.state import State

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def seed_word(seed: int | None) -> np.uint64:
    """A user's seed as one well-mixed word. `None` takes fresh entropy."""
    if seed is None:
        return np.uint64(secrets.randbits(64))
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed is {shown(seed)}, but must be a whole number from 0 up, or None.")
    return np.uint64(np.random.SeedSequence(int(seed)).generate_state(1, np.uint64)[0])


def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * _FIRST
    word = (word ^ (word >> np.uint64(27))) * _SECOND
    return word ^ (word >> np.uint64(31))


def reserved(start: np.uint64, index: int) -> np.int64:
    return np.int64(scramble(start + np.uint64(index + 1) * _STEP))


class Random(State):
    """The `rng` that rules, models and environments are given."""

    # May its draws be taken before they are needed? Not if it is to be saved and to resume exactly.
    works_ahead = False

    def __init__(self, word: np.uint64 | int = 0) -> None:
        self.word = np.uint64(word)

    def restart(self, seed: np.uint64, stream: int) -> None:
        self.word = scramble(seed + scramble(np.uint64(stream) * _STEP))

    def bits(self) -> np.int64:
        self.word += _STEP
        return np.int64(scramble(self.word))

    def uniform(self) -> float:
        """A number from 0 up to, but not including, 1."""
        return to_uniform(self.bits())

    def below(self, count: int) -> int:
        """One of 0 to count - 1."""
        return int(self.uniform() * count)

    def normal(self) -> float:
        return to_normals(self.bits())[0]

    def reserve(self, count: int) -> np.uint64:
        """Set aside so many words, which `reserved` gives in any order, and so many at once."""
        start = self.word
        self.word += np.uint64(count) * _STEP
        return start

    @outlined
    def uniforms(self, out: Floats) -> None:
        start = self.reserve(out.size)
        for i in range(out.size):
            out[i] = to_uniform(reserved(start, i))

    def normals(self, out: Floats) -> None:
        make_normals(self, out)

    @outlined
    def gamma(self, shape: float) -> float:
        """A Gamma(shape, 1) draw for a shape of 1 or more."""
        d, c = gamma_constants(shape)
        return self.settle_gamma(d, c, self.normal(), self.uniform())

    @outlined
    def settle_gamma(self, d: float, c: float, x: float, u: float) -> float:
        """The gamma draw that starts from this normal and this uniform one."""
        for _ in range(1000):  # Each try succeeds 19 times in 20. The bound keeps a NaN from looping for ever.
            v, sure = propose_gamma(d, c, x, u)
            if sure or (v > 0.0 and log(1.0 - u) < 0.5 * x * x + d * (1.0 - v + log(v))):
                break
            x, u = self.normal(), self.uniform()
        return d * v

    @outlined
    def log_odds(self, alpha: float, beta: float) -> float:
        """ln(p / (1 - p)) for p from Beta(alpha, beta). It tells apart draws that would round to 0 or 1."""
        result = 0.0
        for shape, sign in (alpha, 1.0), (beta, -1.0):
            result += sign * (math.log(self.gamma(shape + 1.0)) + math.log(1.0 - self.uniform()) / shape)
        return result

    def beta(self, alpha: float, beta: float) -> float:
        return float(1.0 / (1.0 + np.exp(-self.log_odds(alpha, beta))))


@outlined
def make_normals(rng: Random, out: Floats) -> None:
    pairs = out.size >> 1
    start = rng.reserve(pairs)
    for i in range(pairs):
        out[i], out[pairs + i] = to_normals(reserved(start, i))
    if out.size & 1:
        out[2 * pairs] = to_normals(rng.bits())[0]
