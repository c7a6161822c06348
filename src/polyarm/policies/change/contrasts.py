"""How arms fare against a reference that is played beside them."""

import math

import numpy as np

from polyarm.core.state import State

_COUNT, _ERROR, _SQUARE, _GAP = range(4)


class Contrasts(State):
    """Sums of errors of prediction, and of predicted gaps to the best arm, less the reference's in the same block.

    A move that all arms share cancels within each block, whatever share of the block an arm had (Cochran, 1954).
    """

    axes = {"block": "arms fixed", "sums": "arms fixed"}

    def __init__(self, arms: int) -> None:
        self.block, self.sums = np.zeros((arms, 4)), np.zeros((arms, 4))

    def add(self, arm: int, error: float, gap: float) -> None:
        block = self.block[arm]
        block[_COUNT] += 1.0
        block[_ERROR] += error
        block[_SQUARE] += error * error
        block[_GAP] += gap

    def close_block(self, reference: "Contrasts") -> None:
        """The reference is a single arm, with at least one reward in the block."""
        count = reference.block[0, _COUNT]
        error, gap = reference.block[0, _ERROR] / count, reference.block[0, _GAP] / count
        for arm in range(self.sums.shape[0]):
            block, sums, n = self.block[arm], self.sums[arm], self.block[arm, _COUNT]
            weight = count / (n + count)
            sums[_COUNT] += weight * n
            sums[_ERROR] += weight * (block[_ERROR] - n * error)
            sums[_SQUARE] += weight * (block[_SQUARE] - 2.0 * error * block[_ERROR] + n * error * error)
            sums[_GAP] += weight * (block[_GAP] - n * gap)
            block[_COUNT] = block[_ERROR] = block[_SQUARE] = block[_GAP] = 0.0

    def waiting(self, arm: int) -> float:
        return float(self.block[arm, _COUNT])

    def count(self, arm: int) -> float:
        """How many rewards the contrast is worth."""
        return float(self.sums[arm, _COUNT])

    def gain(self, arm: int) -> float:
        """How much the arm has gained on the reference, beyond what was predicted."""
        return float(self.sums[arm, _ERROR] / self.count(arm))

    def gap(self, arm: int) -> float:
        """How far behind the reference it was predicted to be."""
        return max(float(self.sums[arm, _GAP] / self.count(arm)), 0.0)

    def variance(self, arm: int, noise: float, kurtosis: float) -> float:
        """Of the gain. It is widened as in Bernstein's inequality, so that a few rare successes prove nothing."""
        gain, count = self.gain(arm), self.count(arm)
        widened = noise + abs(gain) * math.sqrt(noise * (kurtosis - 3.0)) / 2.0
        return max(widened, float(self.sums[arm, _SQUARE]) / count - gain * gain) / count
