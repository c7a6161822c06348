"""A user's own counts of trials and successes."""

import functools
from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from polyarm.core.arrays import Floats
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import pick
from polyarm.environments.environment import CoinWorld, TableEnvironment, World

if TYPE_CHECKING:
    from polyarm.tables.counts import Counts


class CountArms(TableEnvironment):
    """Arms whose rates each run draws from what the counts make plausible.

    The rates are taken to come from one Beta distribution, centred on the pooled rate, whose width the
    counts decide. Taking the observed rates as true would invent a gain among identical arms.
    """

    arm: str | None = None
    trials: str | None = None
    successes: str | None = None
    encoding: str | None = None

    def check(self) -> None:
        self.counts  # noqa: B018

    @functools.cached_property
    def counts(self) -> "Counts":
        from polyarm.tables.counts import read_counts

        return read_counts(self.table, self.arm, self.trials, self.successes, self.encoding)

    @property
    def names(self) -> tuple[Hashable, ...]:
        return self.counts.arms

    @property
    def natural_steps(self) -> int:
        return int(self.counts.trials.sum()) or super().natural_steps

    def pays_clicks(self) -> bool:
        return True

    def start(self) -> World:
        return CountWorld(self.counts.trials, self.counts.successes)


class CountWorld(CoinWorld):
    def __init__(self, trials: Floats, successes: Floats) -> None:
        from scipy.special import betaln, softmax

        super().__init__(trials.size)
        self.successes, self.failures = successes.astype(float), (trials - successes).astype(float)
        self.pooled = float((successes.sum() + 0.5) / (trials.sum() + 1.0))
        # The prior Beta(pooled · s, (1 - pooled) · s) has a width near 1 / sqrt(s). Its own prior is flat in
        # the width's square root, which leaves real room for arms that hardly differ.
        self.strengths = np.geomspace(1.0, 1e6 * max(trials.max(), 1.0), 200)
        evidence = [
            np.sum(betaln(alpha + self.successes, beta + self.failures) - betaln(alpha, beta))
            for alpha, beta in np.outer(self.strengths, [self.pooled, 1.0 - self.pooled])
        ]
        self.chances = softmax(evidence - 0.25 * np.log(self.strengths))

    def reset(self, rng: Random) -> None:
        strength = self.strengths[pick(self.chances, self.chances.size, rng)]
        alpha, beta = self.pooled * strength, (1.0 - self.pooled) * strength
        for arm in range(self.means.size):
            self.means[arm] = rng.beta(alpha + self.successes[arm], beta + self.failures[arm])
