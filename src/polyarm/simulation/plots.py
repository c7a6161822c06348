"""Pictures of simulations and sweeps."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, PercentFormatter

from polyarm.core.arrays import Floats, Ints
from polyarm.core.figures import fitted, line_style, picture, tidy

if TYPE_CHECKING:
    from polyarm.simulation.result import Result
    from polyarm.simulation.sweep import Sweep

_AXES = {"reward": "Average reward", "regret": "Total regret", "optimal": "Best arm chosen"}


def draw_curves(result: "Result", measures: Sequence[str]) -> Figure:
    figure = picture(max(4.3 * len(measures), 7.0), 4.2 + 0.12 * len(result.labels))
    for axes, measure in zip(figure.subplots(1, len(measures), squeeze=False)[0], measures, strict=True):
        coarse = measure != "regret" and _too_noisy(result, measure)
        for index, (mean, margin) in enumerate(zip(*result.curve(measure, coarse), strict=True)):
            _draw(axes, index, result.curve_steps(coarse), mean, margin)
        tidy(axes, "Step", _AXES[measure])
        if measure == "optimal":
            axes.set_ylim(0, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _finish(figure, result.title, result.labels)


def _too_noisy(result: "Result", measure: str) -> bool:
    """Would the jitter from step to step, as with rare clicks or few runs, hide the curves?"""
    means = result.curve(measure)[0]
    bearable = 0.03 * np.ptp(means) * min(2000 / means.shape[1], 1.0)  # Many points to a pixel draw a solid band.
    return result.curve_steps(coarse=True).size >= 10 and bool(np.abs(np.diff(means)).mean() > bearable)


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


def _draw(axes: Axes, index: int, x: Floats | Ints, y: Floats, band: Floats, **style: Any) -> None:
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
