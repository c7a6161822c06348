"""The picture of an explanation."""

from matplotlib.figure import Figure

from polyarm.core.figures import COLOURS, fitted, picture, tidy
from polyarm.insight.summary import ArmSummary

MOST_ARMS, MOST_FEATURES = 6, 5


def draw_arms(title: str, arms: list[ArmSummary], total: int) -> Figure:
    heights = [max(len(arm.features), 1) for arm in arms]
    figure = picture(9, 0.9 + 0.65 * len(arms) + 0.25 * sum(heights))
    panels = figure.subplots(len(arms), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, colour, (arm, wins, where, rows) in zip(panels, COLOURS, arms, strict=False):
        places = range(len(rows))
        axes.barh(places, [row["importance"] for row in rows], color=colour, height=0.7)
        # Users' names are not mathematics, whatever dollar signs they hold.
        axes.set_yticks(places, [_cut(row["feature"], 24) for row in rows], parse_math=False)
        axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)
        if not rows:
            axes.text(0.01, 0.5, "No feature stands out.", transform=axes.transAxes, va="center", size=9, color="0.35")
        tidy(axes, "", "")
        axes.grid(False, axis="y")
        effects = axes.secondary_yaxis("right")
        effects.set_yticks(places, [_cut(row["effect"], 44) for row in rows], parse_math=False, fontsize=9)
        effects.tick_params(length=0)
        effects.spines["right"].set_visible(False)
        where = fitted(where, 100)
        heading = f"{_cut(arm, 40)}: {wins}"
        pad = 6 + 12 * len(where.splitlines())
        axes.set_title(heading, loc="left", weight="bold", size=10.5, pad=pad, parse_math=False)
        axes.annotate(where, (0, 1), (0, 4), "axes fraction", "offset points", size=9, va="bottom", parse_math=False)
    panels[-1].set_xlim(left=0)
    panels[-1].set_xlabel("How far the feature moves the arm's value (standard deviation)")
    figure.suptitle(title + (f": {len(arms)} of {total:,} arms" if total > len(arms) else ""))
    return figure


def _cut(text: str, width: int) -> str:
    text = " ".join(text.splitlines())
    return text if len(text) <= width else text[: width - 1] + "…"
