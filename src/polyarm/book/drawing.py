"""The two forms that most of the figures take: learning curves, and a parameter study."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from polyarm.core.figures import line_style, picture, tidy
from polyarm.environments.environment import Environment
from polyarm.rules.base.rule import Policy
from polyarm.simulation.plots import draw_band
from polyarm.simulation.result import Result
from polyarm.simulation.sweep import sweep

_MEASURES = {"reward": "Average reward", "regret": "Total regret", "optimal": "Optimal action"}
# A policy as a function of `value`, and the first and last powers of two to try.
Family = tuple[Callable[[float], Policy], int, int]


@dataclass(frozen=True)
class RunOptions:
    """`runs` takes the place of each figure's own number."""

    runs: int | None = None
    seed: int | None = 0


def slide(title: str, method: str, panels: int = 1) -> tuple[Figure, list[Axes]]:
    """A figure whose title states the lesson, with the method in small print below."""
    figure = picture(7.2 if panels == 1 else 10.0, 4.6)
    figure.suptitle(title, x=0.01, horizontalalignment="left", fontsize=14, fontweight="bold")
    figure.supxlabel(method, x=0.01, horizontalalignment="left", fontsize=9, color="0.35")
    return figure, list(figure.subplots(1, panels, squeeze=False)[0])


def curves(result: Result, title: str, problem: str, *measures: str) -> Figure:
    figure, panels = slide(title, f"{problem}. Mean of {result.runs:,} runs, with 95% bands.", len(measures))
    steps = result.curve_steps()
    # Past 2,000 points a line only gets thicker.
    stride = 1 if len(steps) <= 2000 else len(steps) // 1000
    some = slice(stride - 1, None, stride)
    for axes, measure in zip(panels, measures, strict=True):
        for index, (mean, margin) in enumerate(zip(*result.curve(measure), strict=True)):
            draw_band(axes, index, steps[some], mean[some], margin[some], label=result.labels[index])
        tidy(axes, "Steps", _MEASURES[measure])
        axes.locator_params("x", nbins=6)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        if measure == "optimal":
            axes.set_ylim(0, 1)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend(panels[-1], "upper left" if measures[-1] == "regret" else "lower right")
    return figure


def legend(axes: Axes, place: Any, **style: Any) -> None:
    for handle in axes.legend(loc=place, edgecolor="none", framealpha=0.85, **style).get_lines():
        handle.set_linewidth(2.5)


def study(axes: Axes, families: Mapping[str, Family], environment: Environment, **settings: int | None) -> None:
    """Each family's average reward against its parameter. `settings` are those of `simulate`."""
    ticks: set[float] = set()
    for index, (label, (make, first, last)) in enumerate(families.items()):
        values = [2.0**power for power in range(first, last + 1)]
        rewards = sweep(make, value=values, environment=environment, **settings).summary()["reward"]
        axes.plot(values, rewards, marker="o", markersize=4, label=label)[0].set(**line_style(index))
        ticks.update(values)
    axes.set_xscale("log", base=2)
    axes.set_xticks(sorted(ticks), [str(Fraction(tick)) for tick in sorted(ticks)])
