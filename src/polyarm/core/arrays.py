"""Names for the array types in signatures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
# Single or double precision, which the arithmetic on them keeps.
Reals = NDArray[Any]
Ints = NDArray[np.int64]
