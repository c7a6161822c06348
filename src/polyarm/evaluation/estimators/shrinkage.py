"""Shrinking the doubly robust correction, where that is likely to remove more variance than it adds bias.

Weights are capped after Su, Dimakopoulou, Krishnamurthy and Dudík (2020), "Doubly robust off-policy evaluation
with shrinkage".
"""

import numpy as np

from polyarm.evaluation.estimators.sums import CAPS, WeightedSums

# Only a tail is ever capped: this share of the rows and, unless they are a few freaks, of the weight. Capping the
# bulk would turn the estimator into the direct method.
MOST_CAPPED, FREAKS = 0.2, 5
# What a cap removes is its bias plus noise. Only the square beyond this many variances is taken for bias.
NOISE = 2


def shrunk_correction(sums: WeightedSums, damped: bool) -> tuple[float, float | None]:
    """The sum of weight × residual under the cap of least estimated squared error, and that cap.

    If `damped`, a sum that is within its own noise is also cut, by half at most: the model is then likely right.
    """
    # Entry j of each: the sum over the rows whose weight reaches cap j.
    above = np.cumsum(sums.by_cap[:, ::-1], axis=1)[:, ::-1]
    count, weight, residual, correction, residual_square, mixed, correction_square = above
    total, total_variance = sums.correction.sum(), sums.correction_squares

    removed = correction - CAPS * residual
    removed_variance = correction_square - 2 * CAPS * mixed + CAPS**2 * residual_square
    variance = total_variance - correction_square + CAPS**2 * residual_square
    error = variance + np.maximum(removed**2 - NOISE * removed_variance, 0)
    bulk = (count > FREAKS) & (weight - CAPS * count > MOST_CAPPED * sums.weight.sum())
    error[bulk | (count == 0) | (count > MOST_CAPPED * sums.matched)] = np.inf
    best, cap = int(error.argmin()), None
    if error[best] < total_variance:
        total, total_variance, cap = total - removed[best], variance[best], float(CAPS[best])
    if damped and total_variance > 0:
        # The posterior mean of the model's bias, if its prior variance is the sum's square plus its noise.
        total *= 1 - total_variance / (total**2 + 2 * total_variance)
    return float(total), cap
