"""Functions that vectorise. Those in `math` are calls into C, which take a loop one number at a time."""

import math

import numpy as np

from polyarm.core.jit.intrinsics import bit_cast, greater
from polyarm.core.jit.options import fused, outlined
from polyarm.core.state import State

_LN2_HIGH, _LN2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10
# Adding this rounds a float to a whole number, which is then its lowest bits.
_ROUNDER = 1.5 * 2.0**52
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EARLY_SQRT_LOGS = np.sqrt(np.log(np.arange(4096).clip(1)))


@fused
def exp(x: float) -> float:
    """eˣ to within 1e-15 of its value, for x up to 709. Below -708 it is 0."""
    shifted = greater(x, -708.0) * (1.0 / _LN2_HIGH) + _ROUNDER
    twos = shifted - _ROUNDER
    r = greater(x, -708.0) - twos * _LN2_HIGH - twos * _LN2_LOW
    r2 = r * r
    r4 = r2 * r2
    low = 1.0 + r + r2 * (1 / 2 + r * (1 / 6)) + r4 * (1 / 24 + r * (1 / 120) + r2 * (1 / 720 + r * (1 / 5040)))
    high = 1 / 40320 + r * (1 / 362880) + r2 * (1 / 3628800 + r * (1 / 39916800)) + r4 * (1 / 479001600)
    power = bit_cast((bit_cast(np.float64(shifted), np.int64) + 1023) << 52, np.float64)
    return float((low + r4 * r4 * high) * power) if x > -708.0 else 0.0


@fused
def log(x: float) -> float:
    """ln x to within 1e-15 of its value, for finite x from 1e-307 up."""
    bits = bit_cast(np.float64(x), np.int64)
    twos = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = bit_cast(bits - (twos << 52), np.float64)
    s = (mantissa - 1.0) / (mantissa + 1.0)  # ln m = 2 (s + s³/3 + s⁵/5 + ...)
    s2 = s * s
    s4 = s2 * s2
    s8 = s4 * s4
    low = 1.0 + s2 * (1 / 3) + s4 * (1 / 5 + s2 * (1 / 7))
    high = 1 / 9 + s2 * (1 / 11) + s4 * (1 / 13 + s2 * (1 / 15)) + s8 * (1 / 17 + s2 * (1 / 19))
    return float(twos * (_LN2_HIGH + _LN2_LOW) + 2.0 * s * (low + s8 * high))


class SqrtLogCache(State):
    """sqrt(ln t) for a t that counts up. Many at a time cost hardly more than one."""

    def __init__(self) -> None:
        self._values = np.zeros(64)
        self._first = -self._values.size

    def at(self, t: int) -> float:
        if 0 <= t < _EARLY_SQRT_LOGS.size:
            return float(_EARLY_SQRT_LOGS[t])
        if not 0 <= t - self._first < self._values.size:
            self._fill(t)
        return float(self._values[t - self._first])

    @outlined
    def _fill(self, t: int) -> None:
        self._first = t
        for i in range(self._values.size):
            self._values[i] = math.sqrt(log(float(t + i)))
