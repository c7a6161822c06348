"""The usual context, which has every known feature and nothing new, packed by a few calls into C."""

import struct
import sys
from collections.abc import Callable
from operator import itemgetter
from typing import Any

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.features.contexts import Name

_FLOAT = np.dtype(np.float64)
# A double's top byte holds its sign and most of its exponent. These are the ones below 2**321, about 4e96.
_TOP_BYTES = slice(7 if sys.byteorder == "little" else 0, None, 8)
_MODERATE = bytes(byte for byte in range(256) if byte & 0x7F < 0x54)


class Usual:
    """`numbers` has the columns of those that are encoded as they are, and `texts` those of the categories."""

    def __init__(self, numbers: dict[Name, int], texts: dict[Name, dict[str, int]], features: int, width: int) -> None:
        covered = features > 0 and len(numbers) + len(texts) == features
        names = [*numbers, *texts]
        named = all(isinstance(name, str) for name in names)
        self._names = features if covered and named else -1
        self._length = features if covered and list(numbers.items()) == list(enumerate(range(width))) else -1
        self._texts = tuple(texts.items())
        self._numbers = itemgetter(*numbers) if len(numbers) > 1 else lambda row: [row[name] for name in numbers]
        columns = set(numbers.values())
        self._pack = struct.Struct("".join("d" if column in columns else "8x" for column in range(width))).pack
        self._copy: Callable[..., None] = struct.Struct(f"{8 * width}s").pack_into

    def write(self, context: Any, length: int | None, out: Floats) -> bool:
        """Fill `out`, or return False and leave anything else, errors included, to the encoder."""
        form = type(context)
        try:
            if form is dict and len(context) == self._names:
                packed = self._pack(*self._numbers(context))
            elif length != self._length:
                return False
            elif form is np.ndarray and context.dtype is _FLOAT and context.shape == (length,):
                packed = context.tobytes()
            elif form is list or form is tuple:
                packed = self._pack(*context)
            else:
                return False
            if packed[_TOP_BYTES].translate(None, _MODERATE):
                return False
            self._copy(out, 0, packed)
            for name, columns in self._texts:
                out[columns[context[name]]] = 1.0
        except (KeyError, TypeError, OverflowError, struct.error):
            return False
        return True
