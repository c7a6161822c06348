"""What `evaluate` found."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from polyarm.bandit.bandit import Bandit
from polyarm.evaluation.estimators.estimate import Baseline, Estimate
from polyarm.evaluation.log.log import LOGGED
from polyarm.evaluation.report import page
from polyarm.evaluation.report.verdicts import BETTER, CANNOT_TELL, WORSE, Verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NUMBERS = ("value", "low", "high", "lift", "lift_low", "lift_high", "effective_rows")


@dataclass(frozen=True)
class CandidateResult:
    """One candidate's result."""

    name: str
    estimate: Estimate
    verdict: Verdict
    #: Makes the bandit to ship. A table of probabilities has none.
    as_bandit: Callable[[], Bandit] | None


class Report:
    """The value of each candidate, its lift over the logged policy, and how far to trust them."""

    def __init__(
        self, title: str, reward: str, baseline: Baseline, results: list[CandidateResult], notes: list[str]
    ) -> None:
        #: The log's name, size and estimator, in one line.
        self.title = title
        self.reward = reward
        #: What is worth knowing about the log and the method, in plain words.
        self.notes = notes
        self._baseline = baseline
        self._results = results
        better = [result for result in results if result.verdict.word == BETTER]
        self._better = sorted(better, key=lambda result: -result.estimate.value.value)
        if self._better and self._better[0].as_bandit is None:
            notes.append(f"{self.winner} is a table, which cannot decide new cases, so it cannot be saved as a bandit.")

    def summary(self) -> pl.DataFrame:
        """A row for the logged policy, then one for each candidate, with 95% intervals."""
        logged = self._baseline
        rows: list[tuple[str | float | None, ...]] = [
            (LOGGED, logged.mean, *logged.value.interval(), 0.0, 0.0, 0.0, float(logged.rows), None)
        ]
        for result in self._results:
            value, lift = result.estimate.value, result.estimate.lift
            numbers = (value.value, *value.interval(), lift.value, *lift.interval())
            rows.append((result.name, *numbers, result.estimate.effective_rows, result.verdict.word))
        schema = {"policy": pl.String, **dict.fromkeys(NUMBERS, pl.Float64), "verdict": pl.String}
        return pl.DataFrame(rows, schema=schema, orient="row").with_columns(pl.col("effective_rows").round(6))

    def ranking(self) -> pl.DataFrame:
        """The summary with the `better` first, then the undecided, then the `worse`, each from the highest down."""
        place = pl.col("verdict").replace_strict({BETTER: 1, CANNOT_TELL: 2, WORSE: 3}, default=0)
        return self.summary().sort(place, -pl.col("value"), maintain_order=True)

    def diagnostics(self) -> pl.DataFrame:
        """A row for each candidate: how well the log covers it, and why its verdict is `cannot tell`.

        `weight_cap` is where shrinkage cut the weights, if it did. `unsupported` is the share of the
        candidate's choices on which the log has no evidence. `more_rows` is null where none would help.
        """
        schema = {
            "policy": pl.String,
            **dict.fromkeys(("effective_rows", "largest_weight", "weight_cap", "unsupported"), pl.Float64),
            "more_rows": pl.Int64,
            "reason": pl.String,
        }
        rows = [
            (
                result.name,
                round(result.estimate.effective_rows, 6),
                result.estimate.largest_weight,
                result.estimate.cap,
                result.estimate.unsupported,
                result.verdict.more_rows,
                result.verdict.reason or None,
            )
            for result in self._results
        ]
        return pl.DataFrame(rows, schema=schema, orient="row")

    @property
    def winner(self) -> str | None:
        """The name of the highest candidate that is `better`, if any is."""
        return self._better[0].name if self._better else None

    @cached_property
    def best(self) -> Bandit | None:
        """The winner as a bandit, fitted on the whole log when first asked for; None if nothing is better.

        A fitted bandit comes back as a copy of what was judged. A table of probabilities cannot decide
        anything new, so it is passed over.
        """
        return next((result.as_bandit() for result in self._better if result.as_bandit), None)

    @property
    def conclusion(self) -> str:
        """The answer in one sentence."""
        if self._better:
            lift = self._better[0].estimate.lift
            low, high = lift.interval()
            share = f" ({lift.value / self._baseline.mean:+.1%})" if self._baseline.range[0] >= 0 else ""
            return (
                f"{self.winner} beats the logged policy: mean {self.reward} is higher by {lift.value:.3g}{share}, "
                f"with a 95% interval from {low:.3g} to {high:.3g}."
            )
        if all(result.verdict.reason == "" for result in self._results):
            return "Every candidate is worse than the logged policy."
        return "The log cannot tell that any candidate beats the logged policy."

    def plot(self) -> "Figure":
        """Each candidate's lift with its interval, best first."""
        from polyarm.evaluation.report.plot import plot_lifts

        return plot_lifts(self.ranking(), self.reward)

    def to_html(self) -> str:
        """One page that needs no other file: the conclusion, the plot, the tables and the notes."""
        return page.render(self.title, self.conclusion, self.notes, self.ranking(), self.diagnostics(), self.plot())

    def _repr_html_(self) -> str:
        return page.framed(self.to_html())

    def __repr__(self) -> str:
        return "\n".join([self.title, str(self.summary()), self.conclusion, *self.notes])
