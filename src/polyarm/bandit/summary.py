"""What a bandit believes about each arm, as a table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from polyarm.bandit.arm_statistics import ArmStatistics
from polyarm.bandit.schema import BanditSchema
from polyarm.bandit.state import SHORT_CALLS, BanditState
from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError
from polyarm.core.jit.memory import Calls, Memory
from polyarm.core.problem import Problem
from polyarm.models.tabular.normal import Normal
from polyarm.rules.greedy import Greedy

if TYPE_CHECKING:
    import polars as pl


def summarise(schema: BanditSchema, statistics: ArmStatistics, calls: Calls, context: Any) -> "pl.DataFrame":
    import polars as pl

    model, counts = schema.concrete.estimator, statistics.counts.copy()
    pooled = context is None and schema.uses_context
    x = np.zeros(0) if pooled else schema.row(context)[0]
    if model.posterior and not pooled:
        value, spread, here, best = _posteriors(calls, x, counts.size)
        counts = here.round() if schema.policy.keyed else counts
        low, high = np.clip(model.interval(value, spread), *model.reward_range)
    elif context is not None:
        raise InputError(f"{schema.policy!r} has no posterior for one context. Use values(context).")
    else:
        # No posterior to ask, so the plain record stands in, with a normal one.
        spread = _standard_errors(counts, statistics.means, statistics.squares)
        value = np.where(counts > 0, statistics.means, np.nan)
        if not pooled:
            calls.values(x[None], value[None])
            value[np.isinf(value)] = np.nan
        low, high = Normal().interval(value, np.where(counts > 0, spread, np.nan))
        centre = np.where(counts > 0, value, np.average(statistics.means, weights=counts + 1e-300))
        best = _chances_of_best(centre, spread)
    order, columns = schema.arms.order(), {"value": value, "low": low, "high": high, "probability_best": best}
    return pl.DataFrame(
        [
            pl.Series("arm", list(schema.arms.index), strict=False),
            pl.Series("count", counts[order].astype(np.int64)),
            *(pl.Series(name, column[order], nan_to_null=True) for name, column in columns.items()),
        ]
    )


def _posteriors(calls: Calls, x: Floats, arms: int) -> Floats:
    out = np.zeros((4, arms))
    calls.posteriors(x, out)
    return out


def _chances_of_best(means: Floats, spreads: Floats) -> Floats:
    problem = Problem(range(means.size))
    learner = Greedy(Normal(mean=means.tolist(), sd=spreads.tolist(), noise=1)).start(problem)
    return _posteriors(Calls(Memory(BanditState(learner, problem)), SHORT_CALLS, {}), np.zeros(0), means.size)[3]  # type: ignore[no-any-return]


def _standard_errors(counts: Floats, means: Floats, squares: Floats) -> Floats:
    """Each arm's variance has two imagined rewards added, which scatter as all the rewards do."""
    total = max(counts.sum(), 1.0)
    pooled = (squares.sum() + counts @ (means - counts @ means / total) ** 2) / total or 1.0
    return np.maximum(np.sqrt((squares + 2.0 * pooled) / (counts + 1.0) / np.maximum(counts, 1.0)), 1e-50)
