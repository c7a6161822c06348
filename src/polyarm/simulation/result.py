"""What a simulation found, as tables and a picture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, listed, shown
from polyarm.simulation import recorder
from polyarm.simulation.job import Outcome
from polyarm.simulation.plan import Plan
from polyarm.simulation.run_totals import OPTIMAL, REGRET, REWARD, WRONG_PICK

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

MEASURES = {"reward": REWARD, "regret": REGRET, "optimal": OPTIMAL}
# A run has one pick, so there is no curve of it.
_RUN_MEASURES = MEASURES | {"wrong_pick": WRONG_PICK}


class Result:
    def __init__(self, labels: Sequence[str], outcomes: Sequence[Outcome], plan: Plan) -> None:
        self.labels, self._outcomes, self._plan = list(labels), outcomes, plan
        self.environment, self.steps, self.runs = plan.environment, plan.steps, plan.runs

    def summary(self) -> "pl.DataFrame":
        """One row a policy: reward a step, total regret with its 95% interval, and share of best choices.

        `wrong_pick` is the share of runs that end with the highest estimate on an arm that is not then best. With
        contexts, it is the pick for the last step's context, before its reward. All but the reward are null
        where the environment does not tell its expected rewards.
        """
        regret, margin = self.estimate("regret")
        return frame(
            policy=self.labels,
            reward=self.estimate("reward")[0],
            regret=regret,
            regret_low=regret - margin,
            regret_high=regret + margin,
            optimal=self.estimate("optimal")[0],
            wrong_pick=self.estimate("wrong_pick")[0],
        )

    def each_run(self, measure: str = "regret") -> Floats:
        """The summary's measure before averaging: a row for each policy, and a column for each run."""
        column = _column(measure, _RUN_MEASURES)
        totals = np.array(
            [_known(outcome.totals, column, column in (OPTIMAL, WRONG_PICK)) for outcome in self._outcomes]
        )
        return totals if measure in ("regret", "wrong_pick") else totals / self._plan.scored

    def estimate(self, measure: str) -> tuple[Floats, Floats]:
        """Each policy's mean over the runs, and half the width of its 95% interval."""
        values = self.each_run(measure)
        return values.mean(axis=1), self._margin(values.var(axis=1))

    def gains(self, baseline: int | str = 0) -> "pl.DataFrame":
        """Each policy's expected total reward less the baseline's, which is given by position or label.

        `gain_low` to `gain_high` holds 95% of the runs: the range to expect, not the error of the mean.
        Where expected rewards are unknown, the rewards that were paid are compared.
        """
        position = self.labels.index(baseline) if baseline in self.labels else baseline
        if not isinstance(position, int) or not 0 <= position < len(self.labels):
            raise InputError(f"The baseline {shown(baseline)} is none of {listed(self.labels)}.")
        losses = self.each_run()
        if np.isnan(losses).any():
            losses = -self.each_run("reward") * self._plan.scored
        gains = losses[position] - losses
        low, high = np.quantile(gains, [0.025, 0.975], axis=1)
        return frame(policy=self.labels, gain=gains.mean(axis=1), gain_low=low, gain_high=high)

    def curves(self) -> "pl.DataFrame":
        """Means over the runs at each step; regret is the total so far.

        Beyond 10,000 steps a row covers a bin of steps, and `step` is the bin's last.
        """
        steps = self.curve_steps()
        return frame(
            policy=[label for label in self.labels for _ in steps],
            step=np.tile(steps, len(self.labels)),
            **{measure: self.curve(measure)[0].ravel() for measure in MEASURES},
        )

    def records(self) -> "pl.DataFrame":
        """A row for each step of the runs that `record=` named: its arm, reward and regret, and any context or user.

        Runs count from 0, as the columns of `each_run` do, and steps from 1.
        """
        import polars as pl

        runs, names = self._plan.recorded, self.environment.names
        if not runs:
            raise InputError("No run was recorded. Give simulate record=True, or some runs, such as record=[0, 1].")
        cells = np.concatenate([steps for outcome in self._outcomes for steps in outcome.records])
        arms = cells[:, recorder.ARM].astype(np.int64)
        return frame(
            policy=pl.Series(self.labels).gather(np.arange(len(cells)) // (len(runs) * self.steps)),
            run=np.tile(np.repeat(runs, self.steps), len(self.labels)),
            step=np.arange(len(cells)) % self.steps + 1,
            arm=pl.Series(names, strict=False).gather(arms) if names else arms,
            reward=cells[:, recorder.REWARD],
            regret=cells[:, recorder.REGRET],
            **self._contexts(cells[:, recorder.CONTEXT :]),
        )

    def _contexts(self, x: Floats) -> dict[str, Any]:
        features = self.environment.table_features
        if features and features.users is not None:
            return {"user": features.users.gather(x[:, 0].astype(np.int64))}
        return {f"context_{j}": feature for j, feature in enumerate(x.T)}

    def curve_steps(self, coarse: bool = False) -> Ints:
        """The last step of each bin. There are at most 50 `coarse` ones."""
        return np.minimum(np.arange(1, self._plan.bins(coarse) + 1) * self._plan.bin_sizes[coarse], self.steps)

    def curve(self, measure: str, coarse: bool = False) -> tuple[Floats, Floats]:
        """A row for each policy: the mean at each of `curve_steps`, and half the width of its 95% band."""
        column, fine = _column(measure), self._plan.bins(False)
        rows = slice(fine, None) if coarse else slice(fine)
        mean, square = (
            np.array([_known(each.curve[rows], i, i == OPTIMAL) for each in self._outcomes]) / self.runs
            for i in (column, column + 3)
        )
        return mean, self._margin(np.maximum(square - mean**2, 0.0))

    def plot(self, measures: str | Sequence[str] | None = None) -> "Figure":
        """The curves, with 95% bands: by default, all that are known."""
        from polyarm.simulation.plots import draw_curves

        known = ["reward"] if np.isnan(self.each_run()).any() else list(MEASURES)
        measures = known if measures is None else [measures] if isinstance(measures, str) else measures
        if unknown := [measure for measure in measures if measure in MEASURES and measure not in known]:
            raise InputError(
                f"{self.environment!r} does not tell its expected rewards, so there is no {listed(unknown)} to plot. "
                "Plot 'reward'."
            )
        return draw_curves(self.title, self.labels, {measure: self._legible_curve(measure) for measure in measures})

    def _legible_curve(self, measure: str) -> tuple[Ints, Floats, Floats]:
        """In coarse bins where the jitter from step to step, as with rare clicks or few runs, would hide it."""
        means = self.curve(measure)[0]
        bearable = 0.03 * np.ptp(means) * min(2000 / means.shape[1], 1.0)  # Many points to a pixel draw a solid band.
        coarse = measure != "regret" and self._plan.bins(True) >= 10 and bool(np.abs(np.diff(means)).mean() > bearable)
        return self.curve_steps(coarse), *self.curve(measure, coarse)

    def _margin(self, variance: Floats) -> Floats:
        from scipy.special import stdtrit

        if self.runs == 1:
            return np.full_like(variance, np.nan)
        return np.asarray(stdtrit(self.runs - 1, 0.975) * np.sqrt(variance / (self.runs - 1)))

    @property
    def title(self) -> str:
        return f"{self.environment!r}: {self.runs:,} runs of {self.steps:,} steps"

    def __repr__(self) -> str:
        return f"{self.title}\n{self.summary()}"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def frame(**columns: Any) -> "pl.DataFrame":
    """A table in which what cannot be known is null."""
    import polars as pl

    return pl.DataFrame(columns, nan_to_null=True, strict=False)


def _known(sums: Floats, column: int, counted: bool) -> Floats:
    """A world whose means are NaN makes the regret NaN, and then its counts of best choices and picks mean nothing."""
    return np.where(np.isnan(sums[:, REGRET]) & counted, np.nan, sums[:, column])


def _column(measure: str, measures: dict[str, int] = MEASURES) -> int:
    if measure not in measures:
        raise InputError(f"The measure is {shown(measure)}, but must be one of {listed(measures)}.")
    return measures[measure]
