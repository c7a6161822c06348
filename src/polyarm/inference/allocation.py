"""How to split the next traffic, from each arm's trials and successes so far."""

import numpy as np
import polars as pl

from polyarm.bandit.bandit import Bandit
from polyarm.models.tabular.beta import Beta
from polyarm.rules.probability_matching import ProbabilityMatching
from polyarm.tables.counts import Counts


def allocation(counts: Counts, explore: float) -> pl.DataFrame:
    """Each arm's rate, with its share: its chance of being best, after `explore` has been spread evenly."""
    trials, successes = counts.trials, counts.successes
    posterior = Beta((1 + successes).tolist(), (1 + trials - successes).tolist())
    beliefs = Bandit(list(counts.arms), ProbabilityMatching(posterior)).summary()
    rate = np.divide(successes, trials, out=np.array(beliefs["value"]), where=trials > 0)
    return pl.DataFrame(
        {
            "arm": counts.arms,
            "trials": trials.astype(np.int64),
            "successes": successes if (successes % 1).any() else successes.astype(np.int64),
            "rate": rate,
            # The posterior's central interval never quite reaches an observed 0% or 100%.
            "low": np.minimum(beliefs["low"].to_numpy(), rate),
            "high": np.maximum(beliefs["high"].to_numpy(), rate),
            "probability_best": beliefs["probability_best"],
            "share": (1 - explore) * beliefs["probability_best"] + explore / len(counts.arms),
        }
    )
