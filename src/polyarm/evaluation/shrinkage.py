"""Capping the heaviest weights, where that is likely to remove more variance than it adds bias.

After Su, Dimakopoulou, Krishnamurthy and Dudík (2020), "Doubly robust off-policy evaluation with shrinkage".
"""

import numpy as np

from polyarm.evaluation.tally import CAPS, Tally

# Only a tail is ever capped. Capping the bulk would turn the estimator into the direct method.
MOST_CAPPED = 0.25


def shrunk_correction(tally: Tally) -> tuple[float, float | None]:
    """The sum of weight × residual under the cap of least estimated squared error, and that cap."""
    # Entry j of each: the sum over the rows whose weight reaches cap j.
    above = np.cumsum(tally.by_cap[:, ::-1], axis=1)[:, ::-1]
    matched, _, total, _, _, total_square = above[:, 0]
    count, residual, correction, residual_square, mixed, correction_square = above[:, 1:]
    caps = CAPS[:-1]

    removed = correction - caps * residual
    removed_variance = correction_square - 2 * caps * mixed + caps**2 * residual_square
    variance = total_square - correction_square + caps**2 * residual_square
    # What a cap removes is its bias plus noise; the noise's share of the square is taken out.
    error = variance + np.maximum(removed**2 - removed_variance, 0)
    error[(count == 0) | (count > MOST_CAPPED * matched)] = np.inf
    best = int(error.argmin())
    if error[best] >= total_square:
        return float(total), None
    return float(total - removed[best]), float(caps[best])
