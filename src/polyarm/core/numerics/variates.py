"""From random bits to draws. Nothing here branches or reads a table, so a loop over any of it is vectorised."""

import math

import numpy as np

from polyarm.core.jit.intrinsics import bit_cast
from polyarm.core.jit.options import fused

_SINE = tuple(np.float32((-1) ** n / math.factorial(2 * n + 1)) for n in range(6))
_COSINE = tuple(np.float32((-1) ** n / math.factorial(2 * n)) for n in range(6))
_LOG = tuple(np.float32(2 / (2 * n + 1)) for n in range(6))  # ln m = 2 (s + s³/3 + ...), for s = (m - 1) / (m + 1).
_ROOT_HALF_BITS = np.float32(math.sqrt(0.5)).view(np.int32)


def to_uniform(bits: np.int64) -> float:
    return float((bits >> 11) & (2**53 - 1)) * 2.0**-53


@fused
def to_normals(bits: np.int64) -> tuple[float, float]:
    """Box and Muller's (1958) transform of two uniform numbers, of 40 and 24 bits.

    Single precision halves the work. Each draw has about six digits, and reaches 7.5 standard deviations.
    """
    radial = np.float32(((bits >> 23) & (2**41 - 1)) | 1) * np.float32(2.0**-41)
    radius = np.sqrt(np.float32(-2.0) * _single_log(radial))
    half = np.float32(np.int32(bits << 40 >> 39 | 1)) * np.float32(math.pi * 2.0**-25)  # Half the angle.
    sine, cosine = half * _series(half * half, _SINE), _series(half * half, _COSINE)
    return np.float64(radius * (sine + sine) * cosine), np.float64(radius * (cosine - sine) * (cosine + sine))


@fused
def _single_log(x: np.float32) -> np.float32:
    bits = bit_cast(np.float32(x), np.int32)
    twos = np.int32(np.int32(bits - _ROOT_HALF_BITS) >> 23)
    mantissa = bit_cast(np.int32(bits - (twos << 23)), np.float32)
    s = (mantissa - np.float32(1.0)) / (mantissa + np.float32(1.0))
    return np.float32(np.float32(twos) * np.float32(math.log(2.0)) + s * _series(s * s, _LOG))


@fused
def _series(x: np.float32, terms: tuple[np.float32, ...]) -> np.float32:
    """The polynomial with these six coefficients."""
    square = x * x
    return terms[0] + x * terms[1] + square * (terms[2] + x * terms[3] + square * (terms[4] + x * terms[5]))


def gamma_constants(shape: float) -> tuple[float, float]:
    """What a gamma draw needs, for a shape of 1 or more. Keep them while the shape stays the same."""
    d = shape - 1.0 / 3.0
    return d, 1.0 / math.sqrt(9.0 * d)


@fused
def propose_gamma(d: float, c: float, x: float, u: float) -> tuple[float, bool]:
    """A candidate, as a multiple of d, and whether it is sure to be accepted (Marsaglia and Tsang, 2000).

    The chance to refuse it is at most 2q / (2 + q), where q = x⁴ (root + 4) / (540 d root). That is so close to
    the exact test that few but the refused ones need its logarithm.
    """
    root = 1.0 + c * x
    excess = (x * x) * (x * x) * (root + 4.0)
    return root * root * root, (root > 0.0) & (u * (1080.0 * d * root + excess) > 2.0 * excess)
