"""A part of an explanation, in the words that its text, table and picture share."""

from typing import Any, NamedTuple


class Panel(NamedTuple):
    """About one arm, or about the features of them all."""

    subject: str
    headline: str
    where: str
    features: list[dict[str, Any]]
    """Each with its importance and effect."""


def summarise(win: dict[str, Any], features: list[dict[str, Any]]) -> Panel:
    """From the arm's row of `Explanation.wins`."""
    wins, where = "never best", win["condition"] or ""
    if win["share"]:
        share = f"{win['share']:.0%}" if 0.01 <= win["share"] <= 0.99 else f"{100 * win['share']:.4g}%"
        wins = f"best in {share} of contexts" + ("" if win["gain"] is None else f", by {win['gain']:.3g}")
    if where and min(win["precision"], win["coverage"]) < 0.995:
        where += f" [precision {win['precision']:.0%}, coverage {win['coverage']:.0%}]"
    return Panel(str(win["arm"]), wins, where, features)
