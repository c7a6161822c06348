"""Pictures of simulations and sweeps."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, PercentFormatter

from polyarm.core.arrays import Floats
from polyarm.core.figures import fitted, line_style, picture, tidy

if TYPE_CHECKING:
    from polyarm.simulation.result import Result
    from polyarm.simulation.sweep import Sweep

_AXES = {"reward": "Average reward", "regret": "Total regret", "optimal": "Best arm chosen"}
_MOST_POINTS = 1000


def draw_curves(result: "Result", measures: Sequence[str]) -> Figure:
    figure = picture(max(4.3 * len(measures), 7.0), 4.2 + 0.12 * len(result.labels))
    steps = result.curve_steps()
    for axes, measure in zip(figure.subplots(1, len(measures), squeeze=False)[0], measures, strict=True):
        means, margins = result.curve(measure)
        group = 1 if measure == "regret" else _group_size(means, margins)
        starts = np.arange(0, steps.size, group)
        sizes = np.diff(starts, append=steps.size)
        for index, (mean, margin) in enumerate(zip(means, margins, strict=True)):
            x, y, band = (np.add.reduceat(each, starts) / sizes for each in (steps, mean, margin))
            # Steps of one run are far from independent in which arm is chosen, but nearly so in its noise.
            _draw(axes, index, x, y, band / np.sqrt(sizes) if measure == "reward" else band)
        tidy(axes, "Step", _AXES[measure])
        if measure == "optimal":
            axes.set_ylim(0, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _finish(figure, result.title, result.labels)


def _group_size(means: Floats, margins: Floats) -> int:
    """How many steps to average into a point, so that noise such as rare clicks' does not hide the curves."""
    noise = np.nan_to_num(margins.mean() / max(np.ptp(means), 1e-300), nan=1.0)
    return -(-means.shape[1] // (_MOST_POINTS if noise < 0.05 else 50))  # type: ignore[no-any-return]


def draw_sweep(sweep: "Sweep") -> Figure:
    figure = picture(7.0, 4.6)
    axes = figure.subplots()
    name, *others = sweep.settings[0]
    values = [setting[name] for setting in sweep.settings]
    numeric = all(isinstance(value, int | float) for value in values)
    ticks = list(dict.fromkeys(map(repr, values)))
    x = np.array(values if numeric else [ticks.index(repr(value)) for value in values], dtype=float)
    groups = [", ".join(f"{other}={setting[other]!r}" for other in others) for setting in sweep.settings]
    mean, margin = sweep.result.estimate("reward")
    for index, group in enumerate(dict.fromkeys(groups)):
        rows = [row for row in np.argsort(x) if groups[row] == group]
        _draw(axes, index, x[rows], mean[rows], margin[rows], marker="o")
    if not numeric:
        axes.set_xticks(range(len(ticks)), [fitted(tick, 24) for tick in ticks], parse_math=False)
    elif x.min() > 0 and x.max() >= 8 * x.min():
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(FormatStrFormatter("%.3g"))
    tidy(axes, name, _AXES["reward"])
    title = f"{type(sweep.policies[0]).__name__} on {sweep.result.title}"
    return _finish(figure, title, list(dict.fromkeys(groups)) if others else [])


def _draw(axes: Axes, index: int, x: Floats, y: Floats, band: Floats, **style: Any) -> None:
    line = axes.plot(x, y, linewidth=1.4, **line_style(index), **style)[0]
    axes.fill_between(x, y - band, y + band, color=line.get_color(), alpha=0.18, linewidth=0)


def _finish(figure: Figure, title: str, labels: Sequence[str]) -> Figure:
    figure.suptitle(fitted(title, int(10 * figure.get_figwidth())), parse_math=False)
    if labels:
        columns = max(1, int(10 * figure.get_figwidth()) // (8 + min(max(map(len, labels)), 60)))
        legend = figure.legend(
            figure.axes[0].lines,
            ["-"] * len(labels),
            loc="outside lower center",
            ncols=columns,
            frameon=False,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=fitted(label, 60), parse_math=False)
    return figure
