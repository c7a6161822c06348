"""What `explain` found, as tables and a picture."""

from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError
from polyarm.insight.arm_features import ArmFeatures
from polyarm.insight.effects import NEGLIGIBLE, UNCERTAIN
from polyarm.insight.summary import Panel, summarise

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN_ARMS, _SHOWN_FEATURES, _SHOWN_ARM_FEATURES = 12, 3, 8
_MAY_BE_NOISE = "These are all within the bandit's own uncertainty, and may be noise."
_MATTERS = pl.col("importance").is_not_null() & ~pl.col("effect").is_in([NEGLIGIBLE, UNCERTAIN])


class ByArm(NamedTuple):
    """`importances` and `effects` have a row for each feature and a column for each arm, unless the offers differ."""

    arms: list[Any]
    wins: pl.DataFrame
    features: list[str]
    switches: Floats
    importances: Floats | None
    effects: NDArray[Any] | None


class Explanation:
    def __init__(self, by_arm: ByArm, of_arms: ArmFeatures | None, rows: int, total: int) -> None:
        arms, self._wins, features, self._switches, self._importances, self._effects = by_arm
        alike = len(set(map(type, arms))) == 1
        self._arms = pl.Series("arm", arms if alike else list(map(str, arms)))
        self._features, self._of_arms = pl.Series("feature", features, pl.String), of_arms
        self._order = np.argsort(-self._wins["share"].to_numpy(), kind="stable")
        self.rows, self.total = rows, total

    def wins(self) -> pl.DataFrame:
        """One row an arm, the most frequent winner first.

        `share` of the contexts have it as their best arm, by a mean `gain` over the next. It wins `precision` of
        the contexts that meet the `condition`, and `coverage` of its wins meet it.
        """
        return self._arms.to_frame().hstack(self._wins)[self._order]

    def importances(self) -> pl.DataFrame:
        """For each arm, how far each feature moves its value, in the reward's units, and which way."""
        if self._importances is None or self._effects is None:
            raise InputError(
                "Each context had its own arms, so see arm_features() and interactions(), or give one offer."
            )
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

    def arm_features(self) -> pl.DataFrame:
        """How far each of the arms' features moves the value, in the reward's units, and which way."""
        return self._arm_features().effects

    def interactions(self) -> pl.DataFrame:
        """For whom: each arm's `feature` whose effect a feature of the `context` changes, by how much, and how."""
        return self._arm_features().interactions

    def _arm_features(self) -> ArmFeatures:
        if self._of_arms is None:
            raise InputError(
                "Arms' features are explained only for Auto() or a rule over Sparse() that was given some."
            )
        return self._of_arms

    def plot(self) -> "Figure":
        """The arms' features and, for each of the leading arms, where it wins and what matters most to it."""
        from polyarm.insight.plot import MOST_ARMS, MOST_FEATURES, draw_panels

        panels = self._panels(_SHOWN_ARM_FEATURES)
        arms = self._leading(MOST_ARMS - len(panels), MOST_FEATURES)
        some = f": {len(arms)} of {len(self._arms):,} arms" if 0 < len(arms) < len(self._arms) else ""
        return draw_panels(self.title + some, panels + arms)

    @property
    def title(self) -> str:
        sampled = f", sampled from {self.total:,}" if self.rows < self.total else ""
        what = "contexts" if len(self._features) else "offers" if self.rows > 1 else "offer"
        return f"What the bandit has learned, on {self.rows:,} {what}{sampled}"

    def _panels(self, most: int) -> list[Panel]:
        if self._of_arms is None:
            return []
        effects, interactions = (table.filter(_MATTERS).head(most) for table in self._of_arms[:2])
        pairs = interactions.with_columns(feature=pl.format("{} × {}", "feature", "context")).to_dicts()
        headline = "what moves the value" if len(effects) else "none stands out"
        caution = "" if self._of_arms.sure or not len(effects) else _MAY_BE_NOISE
        panels = [Panel("The arms' features", headline, caution, effects.to_dicts())]
        return panels + [Panel("For whom", "what the context changes", "", pairs)] * bool(pairs)

    def _leading(self, arms: int, features: int) -> list[Panel]:
        """The first rows of `wins`, each with its arm's first rows of `importances` that are not negligible."""
        if not self._by_arm:
            return []
        importances, width = self.importances(), len(self._features)
        return [
            summarise(win, importances.slice(place * width, width).filter(_MATTERS).head(features).to_dicts())
            for place, win in enumerate(self.wins().head(arms).to_dicts())
        ]

    @property
    def _by_arm(self) -> bool:
        """Is there anything to say of each arm?"""
        return self._importances is not None and len(self._features) > 0

    def _lines(self) -> list[list[str]]:
        return [
            [arm, wins, where, *(f"{row['feature']} ±{row['importance']:.3g}: {row['effect']}" for row in rows)]
            for arm, wins, where, rows in self._panels(_SHOWN_ARM_FEATURES)
            + self._leading(_SHOWN_ARMS, _SHOWN_FEATURES)
        ]

    def _rest(self) -> str:
        left = len(self._arms) - _SHOWN_ARMS
        return f"wins() and importances() have the other {left:,} arms." if left > 0 and self._by_arm else ""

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
