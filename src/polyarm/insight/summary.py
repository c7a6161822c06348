"""One arm's part of an explanation, in the words that its text, table and picture share."""

from typing import Any, NamedTuple


class ArmSummary(NamedTuple):
    arm: str
    wins: str
    where: str
    features: list[dict[str, Any]]
    """Its first rows of `Explanation.importances`."""


def summarise(win: dict[str, Any], features: list[dict[str, Any]]) -> ArmSummary:
    """From the arm's row of `Explanation.wins`."""
    wins, where = "never best", win["condition"] or ""
    if win["share"]:
        share = f"{win['share']:.0%}" if 0.01 <= win["share"] <= 0.99 else f"{100 * win['share']:.4g}%"
        wins = f"best in {share} of contexts" + ("" if win["gain"] is None else f", by {win['gain']:.3g}")
    if where and min(win["precision"], win["coverage"]) < 0.995:
        where += f" [precision {win['precision']:.0%}, coverage {win['coverage']:.0%}]"
    return ArmSummary(str(win["arm"]), wins, where, features)
