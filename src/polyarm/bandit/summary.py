"""What a bandit believes about each arm, as a table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from polyarm.bandit.engine import Engine
from polyarm.bandit.mind import Mind
from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError
from polyarm.core.problem import Problem
from polyarm.models.tabular.normal import Normal
from polyarm.rules.greedy import Greedy

if TYPE_CHECKING:
    import polars as pl


def summarise(mind: Mind, context: Any) -> "pl.DataFrame":
    import polars as pl

    engine, record = mind.engine, mind.engine.agent.record
    engine.close()
    model, counts = engine.policy.estimator, record.counts.copy()
    pooled = context is None and mind.uses_context
    x = np.zeros(0) if pooled else mind.read_one(context)[0]
    if model.posterior and not pooled:
        value, spread, here, best = _posteriors(engine, x)
        counts = here.round() if mind.policy.keyed else counts
        low, high = np.clip(model.interval(value, spread), *model.reward_range)
    elif context is not None:
        raise InputError(f"{mind.policy!r} has no posterior for one context. Use values(context).")
    else:
        # No posterior to ask, so the plain record stands in, with a normal one.
        spread = _standard_errors(counts, record.means, record.squares)
        value = np.where(counts > 0, record.means, np.nan)
        if not pooled:
            engine.run("values", x[None], value[None])
            value[np.isinf(value)] = np.nan
        low, high = Normal().interval(value, np.where(counts > 0, spread, np.nan))
        centre = np.where(counts > 0, value, np.average(record.means, weights=counts + 1e-300))
        stand_in = Greedy(Normal(mean=centre.tolist(), sd=spread.tolist(), noise=1))
        best = _posteriors(Engine(stand_in, Problem(mind.arms.names), mind.arms), np.zeros(0))[3]
    return pl.DataFrame(
        [
            pl.Series("arm", mind.arms.names, strict=False),
            pl.Series("count", counts.astype(np.int64)),
            *(
                pl.Series(name, column, nan_to_null=True)
                for name, column in {
                    "value": value,
                    "low": low,
                    "high": high,
                    "probability_best": best,
                }.items()
            ),
        ]
    )


def _posteriors(engine: Engine, x: Floats) -> Floats:
    out = np.zeros((4, engine.problem.arms))
    engine.posteriors(x, out)
    return out


def _standard_errors(counts: Floats, means: Floats, squares: Floats) -> Floats:
    """Each arm's variance has two imagined rewards added, which scatter as all the rewards do."""
    total = max(counts.sum(), 1.0)
    pooled = (squares.sum() + counts @ (means - counts @ means / total) ** 2) / total or 1.0
    return np.maximum(np.sqrt((squares + 2.0 * pooled) / (counts + 1.0) / np.maximum(counts, 1.0)), 1e-50)
