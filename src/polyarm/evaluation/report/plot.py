"""The picture of a report."""

import textwrap

import polars as pl
from matplotlib.figure import Figure

from polyarm.core.figures import COLOURS, picture
from polyarm.evaluation.report.verdicts import BETTER, CANNOT_TELL, WORSE

# Colour and shape both carry the verdict, so that it survives a grey printer.
STYLES = {BETTER: (COLOURS[0], "^"), WORSE: (COLOURS[1], "v"), CANNOT_TELL: ("#6b7280", "o")}
MOST_SHOWN = 30
LONGEST_NAME = 90
# An interval this many times as wide as the usual one runs off the edge, so as not to flatten the rest.
WIDEST = 4


def plot_lifts(ranking: pl.DataFrame, reward: str) -> Figure:
    shown = ranking[1 : MOST_SHOWN + 1].with_row_index("place")
    figure = picture(9, 1.6 + 0.36 * len(shown))
    axes = figure.subplots()
    for verdict, (colour, marker) in STYLES.items():
        rows = shown.filter(pl.col("verdict") == verdict)
        if len(rows):
            axes.hlines(rows["place"], rows["lift_low"], rows["lift_high"], color=colour, linewidth=2)
            axes.plot(rows["lift"], rows["place"], marker, color=colour, markersize=8, label=verdict)
    axes.axvline(0, color="black", linewidth=1)

    width = pl.col("lift_high") - pl.col("lift_low")
    usual = shown.filter(width <= WIDEST * width.quantile(0.5, "lower"))
    ends = [0.0, *usual["lift_low"], *usual["lift_high"], *shown["lift"]]
    margin = 0.08 * (max(ends) - min(ends)) or 1
    axes.set_xlim(min(ends) - margin, max(ends) + margin)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    # Users' names are not mathematics, whatever dollar signs they hold.
    axes.set_yticks(shown["place"].to_list(), [_label(name) for name in shown["policy"]], parse_math=False)
    axes.set_xlabel(
        f"lift in {_label(reward)} over the logged {ranking['value'][0]:.4g}, with 95% interval", parse_math=False
    )
    if len(shown) < len(ranking) - 1:
        axes.set_title(f"The first {len(shown)} of {len(ranking) - 1} candidates", loc="left", fontsize=10)
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    return figure


def _label(name: str) -> str:
    cut = name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
    return textwrap.fill(cut, LONGEST_NAME // 2 + 5)
