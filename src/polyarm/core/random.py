"""Random numbers for compiled code.

The generator is SplitMix64 (Steele, Lea and Flood, 2014): one word of state, so a stream costs nothing to
start, save or restore.
"""

import math
import secrets

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError, shown
from polyarm.core.options import outlined
from polyarm.core.state import State

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_LAYERS = 1024
# Where the tail starts, and each layer's area, for 1,024 layers under exp(-x²/2).
_TAIL = 4.038849846109505
_AREA = _TAIL * math.exp(-0.5 * _TAIL**2) + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))


def _ziggurat() -> Floats:
    """The right edges of layers of equal area, from the base up."""
    edges = [_AREA / math.exp(-0.5 * _TAIL**2), _TAIL]
    while len(edges) < _LAYERS:
        edges.append(math.sqrt(-2 * math.log(_AREA / edges[-1] + math.exp(-0.5 * edges[-1] ** 2))))
    return np.array([*edges, 0.0])


_EDGES = _ziggurat()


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


def gamma_constants(shape: float) -> tuple[float, float]:
    """What a gamma draw needs, for a shape of 1 or more. Keep them while the shape stays the same."""
    d = shape - 1.0 / 3.0
    return d, 1.0 / math.sqrt(9.0 * d)


def propose_gamma(d: float, c: float, x: float, u: float) -> tuple[float, bool]:
    """A candidate, as a multiple of d, and whether it is sure to be accepted.

    The chance to refuse it is at most 2q / (2 + q), where q = x⁴ (root + 4) / (540 d root). That is so close to
    the exact test that few but the refused ones need its logarithm.
    """
    root = 1.0 + c * x
    excess = (x * x) * (x * x) * (root + 4.0)
    return root * root * root, (root > 0.0) & (u * (1080.0 * d * root + excess) > 2.0 * excess)


def reserved(start: np.uint64, index: int) -> np.int64:
    return np.int64(scramble(start + np.uint64(index + 1) * _STEP))


class Random(State):
    """The `rng` that rules, models and environments are given."""

    def __init__(self, word: np.uint64 | int = 0) -> None:
        self.word = np.uint64(word)

    def restart(self, seed: np.uint64, stream: int) -> None:
        self.word = scramble(seed + scramble(np.uint64(stream) * _STEP))

    def bits(self) -> np.int64:
        self.word += _STEP
        return np.int64(scramble(self.word))

    def uniform(self) -> float:
        """A number from 0 up to, but not including, 1."""
        return float((self.bits() >> 11) & (2**53 - 1)) * 2.0**-53

    def below(self, count: int) -> int:
        """One of 0 to count - 1."""
        return int(self.uniform() * count)

    def normal(self) -> float:
        """A standard normal draw, by the ziggurat (Marsaglia and Tsang, 2000)."""
        bits = self.bits()
        layer = bits & (_LAYERS - 1)
        x = float(bits >> 11) * 2.0**-52 * _EDGES[layer]
        return x if abs(x) < _EDGES[layer + 1] else self._normal_at_edge(x, layer)

    @outlined
    def _normal_at_edge(self, x: float, layer: np.int64) -> float:
        while abs(x) >= _EDGES[layer + 1]:
            if layer == 0:
                beyond = -math.log(1.0 - self.uniform()) / _TAIL
                if beyond * beyond < -2.0 * math.log(1.0 - self.uniform()):
                    return math.copysign(_TAIL + beyond, x)
                continue
            low, high = math.exp(-0.5 * _EDGES[layer] ** 2), math.exp(-0.5 * _EDGES[layer + 1] ** 2)
            if low + self.uniform() * (high - low) < math.exp(-0.5 * x * x):
                break
            layer = self.bits() & (_LAYERS - 1)
            x = (2.0 * self.uniform() - 1.0) * _EDGES[layer]
        return x

    @outlined
    def gamma(self, shape: float) -> float:
        """A Gamma(shape, 1) draw for a shape of 1 or more (Marsaglia and Tsang, 2000)."""
        d, c = gamma_constants(shape)
        return self.settle_gamma(d, c, self.normal(), self.uniform())

    @outlined
    def settle_gamma(self, d: float, c: float, x: float, u: float) -> float:
        """The gamma draw that starts from this normal and this uniform one."""
        for _ in range(1000):  # Each try succeeds 19 times in 20. The bound keeps a NaN from looping for ever.
            v, sure = propose_gamma(d, c, x, u)
            if sure or (v > 0.0 and u > 1.0 - math.exp(0.5 * x * x + d * (1.0 - v + math.log(v)))):
                break
            x, u = self.normal(), self.uniform()
        return d * v

    def reserve(self, count: int) -> np.uint64:
        """Set aside so many words, which `reserved` gives in any order, and so many at once."""
        start = self.word
        self.word += np.uint64(count) * _STEP
        return start

    @outlined
    def log_odds(self, alpha: float, beta: float) -> float:
        """ln(p / (1 - p)) for p from Beta(alpha, beta). It tells apart draws that would round to 0 or 1."""
        result = 0.0
        for shape, sign in (alpha, 1.0), (beta, -1.0):
            result += sign * (math.log(self.gamma(shape + 1.0)) + math.log(1.0 - self.uniform()) / shape)
        return result

    def beta(self, alpha: float, beta: float) -> float:
        return float(1.0 / (1.0 + np.exp(-self.log_odds(alpha, beta))))
