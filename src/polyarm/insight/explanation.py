"""What `explain` found, as tables and a picture."""

from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polyarm.core.arrays import Floats
from polyarm.insight.summary import ArmSummary, summarise

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NEGLIGIBLE = "negligible"
_SHOWN_ARMS, _SHOWN_FEATURES = 12, 3


class Explanation:
    """`importances` and `effects` have a row for each feature, and a column for each arm."""

    def __init__(
        self,
        arms: list[Any],
        features: list[str],
        wins: pl.DataFrame,
        importances: Floats,
        effects: NDArray[Any],
        switches: Floats,
        rows: int,
        total: int,
    ) -> None:
        alike = len(set(map(type, arms))) == 1
        self._arms = pl.Series("arm", arms if alike else list(map(str, arms)))
        self._features = pl.Series("feature", features)
        self._wins, self._importances, self._effects, self._switches = wins, importances, effects, switches
        self._order = np.argsort(-wins["share"].to_numpy(), kind="stable")
        self.rows, self.total = rows, total

    def wins(self) -> pl.DataFrame:
        """One row an arm, the most frequent winner first.

        `share` of the contexts have it as their best arm, by a mean `gain` over the next. It wins `precision` of
        the contexts that meet the `condition`, and `coverage` of its wins meet it.
        """
        return self._arms.to_frame().hstack(self._wins)[self._order]

    def importances(self) -> pl.DataFrame:
        """For each arm, how far each feature moves its value, in the reward's units, and which way."""
        features = np.argsort(-self._importances[:, self._order].T, axis=1, kind="stable").ravel()
        arms = np.repeat(self._order, len(self._features))
        columns = {
            "arm": self._arms.gather(arms),
            "feature": self._features.gather(features),
            "importance": self._importances[features, arms],
            "effect": self._effects[features, arms].tolist(),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def features(self) -> pl.DataFrame:
        """One row a feature: the share of contexts whose best arm `switches` when given another's value of it."""
        table = pl.DataFrame({"feature": self._features, "switches": self._switches}, nan_to_null=True)
        return table.sort("switches", descending=True, nulls_last=True, maintain_order=True)

    def plot(self) -> "Figure":
        """For each of the leading arms, where it wins and the features that matter most to it."""
        from polyarm.insight.plot import MOST_ARMS, MOST_FEATURES, draw_arms

        return draw_arms(self.title, self._leading(MOST_ARMS, MOST_FEATURES), len(self._arms))

    @property
    def title(self) -> str:
        sampled = f", sampled from {self.total:,}" if self.rows < self.total else ""
        return f"What the bandit has learned, on {self.rows:,} contexts{sampled}"

    def _leading(self, arms: int, features: int) -> list[ArmSummary]:
        """The first rows of `wins`, each with its arm's first rows of `importances` that are not negligible."""
        importances, width = self.importances(), len(self._features)
        matters = pl.col("importance").is_not_null() & (pl.col("effect") != NEGLIGIBLE)
        return [
            summarise(win, importances.slice(place * width, width).filter(matters).head(features).to_dicts())
            for place, win in enumerate(self.wins().head(arms).to_dicts())
        ]

    def _lines(self) -> list[list[str]]:
        return [
            [arm, wins, where, *(f"{row['feature']} ±{row['importance']:.3g}: {row['effect']}" for row in rows)]
            for arm, wins, where, rows in self._leading(_SHOWN_ARMS, _SHOWN_FEATURES)
        ]

    def _rest(self) -> str:
        left = len(self._arms) - _SHOWN_ARMS
        return f"wins() and importances() have the other {left:,} arms." if left > 0 else ""

    def __repr__(self) -> str:
        arms = ["\n  ".join([f"{arm}: {won}", *filter(None, rest)]) for arm, won, *rest in self._lines()]
        return "\n".join(filter(None, [self.title, *arms, self._rest()]))

    def _repr_html_(self) -> str:
        def row(tag: str, *cells: str) -> str:
            return "<tr>" + "".join(f'<{tag} style="text-align: left">{cell}</{tag}>' for cell in cells) + "</tr>"

        lines = [list(map(escape, line)) for line in self._lines()]
        head = row("th", "Arm", "Wins", "Where", "Features that move its value most")
        body = "".join(row("td", *line[:3], "<br>".join(line[3:])) for line in lines)
        # The classes keep a notebook from setting the text between two dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table><caption>{self.title}</caption>'
            f"<thead>{head}</thead><tbody>{body}</tbody></table>{self._rest()}</div>"
        )
