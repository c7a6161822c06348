"""What a bandit believes about each arm, as a table."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from polyarm.bandit.schema import BanditSchema
from polyarm.bandit.state import SHORT_CALLS, BanditState
from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError
from polyarm.core.jit.memory import Calls, Memory
from polyarm.core.problem import Problem
from polyarm.models.tabular.normal import Normal
from polyarm.rules.greedy import Greedy

if TYPE_CHECKING:
    import polars as pl


def summarise(
    schema: BanditSchema, record: Floats, calls: Calls, x: Floats | None, index: dict[Hashable, int], context: Any
) -> "pl.DataFrame":
    """`record` has rows of the arms' counts, means and squares. With no `x`, that is all there is to go by."""
    import polars as pl

    model, (counts, means, squares) = schema.concrete.estimator, record
    arms = np.sort(np.fromiter(index.values(), np.int64))
    if model.posterior and x is not None:
        value, spread, here, best = _posteriors(calls, x, arms)
        counts = here.round() if schema.policy.keyed else counts
        low, high = np.clip(model.interval(value, spread), *model.reward_range)
    elif context is not None:
        raise InputError(f"{schema.policy!r} has no posterior for one context. Use values(context).")
    else:
        # No posterior to ask, so the plain record stands in, with a normal one.
        spread = _standard_errors(counts, means, squares)
        value = np.where(counts > 0, means, np.nan)
        if x is not None:
            values = np.zeros((1, schema.size()))
            calls.values(x[None], values)
            value = np.where(np.isinf(values[0, arms]), np.nan, values[0, arms])
        low, high = Normal().interval(value, np.where(counts > 0, spread, np.nan))
        centre = np.where(counts > 0, value, np.average(means, weights=counts + 1e-300))
        best = _chances_of_best(centre, spread)
    order = arms.searchsorted(list(index.values()))
    columns = {"value": value, "low": low, "high": high, "probability_best": best}
    return pl.DataFrame(
        [
            pl.Series("arm", list(index), strict=False),
            pl.Series("count", counts[order].astype(np.int64)),
            *(pl.Series(name, column[order], nan_to_null=True) for name, column in columns.items()),
        ]
    )


def _posteriors(calls: Calls, x: Floats, arms: Ints) -> Floats:
    out = np.zeros((4, arms.size))
    calls.posteriors(x, arms, out)
    return out


def _chances_of_best(means: Floats, spreads: Floats) -> Floats:
    problem = Problem(range(means.size))
    learner = Greedy(Normal(mean=means.tolist(), sd=spreads.tolist(), noise=1)).start(problem)
    calls = Calls(Memory(BanditState(learner, problem)), SHORT_CALLS, {})
    return _posteriors(calls, np.zeros(0), np.arange(means.size))[3]  # type: ignore[no-any-return]


def _standard_errors(counts: Floats, means: Floats, squares: Floats) -> Floats:
    """Each arm's variance has two imagined rewards added, which scatter as all the rewards do."""
    total = max(counts.sum(), 1.0)
    pooled = (squares.sum() + counts @ (means - counts @ means / total) ** 2) / total or 1.0
    return np.maximum(np.sqrt((squares + 2.0 * pooled) / (counts + 1.0) / np.maximum(counts, 1.0)), 1e-50)
