"""The picture of an explanation."""

from matplotlib.figure import Figure

from polyarm.core.figures import COLOURS, fitted, picture, tidy
from polyarm.insight.summary import Panel

MOST_ARMS, MOST_FEATURES = 6, 5


def draw_panels(title: str, arms: list[Panel]) -> Figure:
    # An effect that differs by context has a line for each.
    lines = [[_lines(row["effect"]) for row in arm.features] for arm in arms]
    heights = [max(len(each), 1) * (1.6 if any("\n" in text for text in each) else 1) for each in lines]
    figure = picture(9, 0.9 + 0.65 * len(arms) + 0.25 * sum(heights))
    panels = figure.subplots(len(arms), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, colour, texts, (arm, wins, where, rows) in zip(panels, COLOURS, lines, arms, strict=False):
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
        effects.set_yticks(places, texts, parse_math=False, fontsize=9)
        effects.tick_params(length=0)
        effects.spines["right"].set_visible(False)
        where = fitted(where, 100)
        heading = f"{_cut(arm, 40)}: {wins}"
        pad = 6 + 12 * len(where.splitlines())
        axes.set_title(heading, loc="left", weight="bold", size=10.5, pad=pad, parse_math=False)
        axes.annotate(where, (0, 1), (0, 4), "axes fraction", "offset points", size=9, va="bottom", parse_math=False)
    panels[-1].set_xlim(left=0)
    panels[-1].set_xlabel("How far the feature moves the arm's value (standard deviation)")
    figure.suptitle(title)
    return figure


def _lines(effect: str) -> str:
    parts = effect.replace("; where ", "\0where ", 1).split("\0")
    return "\n".join(_cut(part, 44 if len(parts) == 1 else 72) for part in parts)


def _cut(text: str, width: int) -> str:
    text = " ".join(text.splitlines())
    return text if len(text) <= width else text[: width - 1] + "…"
