"""Pictures of simulations and sweeps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, PercentFormatter

from polyarm.core.arrays import Floats, Ints
from polyarm.core.figures import fitted, line_style, picture, tidy

_AXES = {"reward": "Average reward", "regret": "Total regret", "optimal": "Best arm chosen"}


def draw_curves(title: str, labels: Sequence[str], curves: Mapping[str, tuple[Ints, Floats, Floats]]) -> Figure:
    """A panel for each measure, from its steps and each policy's means and margins at them."""
    figure = picture(max(4.3 * len(curves), 7.0), 4.2 + 0.12 * len(labels))
    for axes, measure in zip(figure.subplots(1, len(curves), squeeze=False)[0], curves, strict=True):
        steps, means, margins = curves[measure]
        for index, (mean, margin) in enumerate(zip(means, margins, strict=True)):
            draw_band(axes, index, steps, mean, margin)
        tidy(axes, "Step", _AXES[measure])
        if measure == "optimal":
            axes.set_ylim(0, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _finish(figure, title, labels)


def draw_sweep(title: str, settings: Sequence[dict[str, Any]], mean: Floats, margin: Floats) -> Figure:
    figure = picture(7.0, 4.6)
    axes = figure.subplots()
    name, *others = settings[0]
    values = [setting[name] for setting in settings]
    numeric = all(isinstance(value, int | float) for value in values)
    ticks = list(dict.fromkeys(map(repr, values)))
    x = np.array(values if numeric else [ticks.index(repr(value)) for value in values], dtype=float)
    groups = [", ".join(f"{other}={setting[other]!r}" for other in others) for setting in settings]
    for index, group in enumerate(dict.fromkeys(groups)):
        rows = [row for row in np.argsort(x) if groups[row] == group]
        draw_band(axes, index, x[rows], mean[rows], margin[rows], marker="o")
    if not numeric:
        axes.set_xticks(range(len(ticks)), [fitted(tick, 24) for tick in ticks], parse_math=False)
    elif x.min() > 0 and x.max() >= 8 * x.min():
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(FormatStrFormatter("%.3g"))
    tidy(axes, name, _AXES["reward"])
    return _finish(figure, title, list(dict.fromkeys(groups)) if others else [])


def draw_band(axes: Axes, index: int, x: Floats | Ints, y: Floats, band: Floats, **style: Any) -> None:
    line = axes.plot(x, y, linewidth=1.4, **line_style(index), **style)[0]
    axes.fill_between(x, y - band, y + band, color=line.get_color(), alpha=0.18, linewidth=0)


def _finish(figure: Figure, title: str, labels: Sequence[str]) -> Figure:
    figure.suptitle(fitted(title, int(10 * figure.get_figwidth())), parse_math=False)
    if labels:
        columns = max(1, int(10 * figure.get_figwidth()) // (8 + min(max(map(len, labels)), 60)))
        lines = figure.axes[0].lines
        # The labels are set afterwards, since a legend drops those that start with an underscore.
        legend = figure.legend(lines, ["-"] * len(labels), loc="outside lower center", ncols=columns, frameon=False)
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=fitted(label, 60), parse_math=False)
    return figure
