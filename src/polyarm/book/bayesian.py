"""Posteriors: priors, the price of learning, forgetting, and context."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter
from scipy.special import rel_entr

import polyarm as pa
from polyarm.book.drawing import RunOptions, curves, legend

_RATES = (0.6, 0.5, 0.4)
_RATES_TEXT = "three arms that pay 60%, 50% and 40% of the time"


def priors(options: RunOptions) -> Figure:
    policies = {
        "Weak: Beta(1, 1)": pa.Thompson(pa.Beta()),
        "Strong and wrong: 50%, 60%, 40%": pa.Thompson(pa.Beta([50, 60, 40], [50, 40, 60])),
        "Strong and right: 60%, 50%, 40%": pa.Thompson(pa.Beta([60, 50, 40], [40, 50, 60])),
    }
    result = pa.simulate(policies, pa.BernoulliArms(_RATES), 1000, options.runs or 1000, options.seed)
    problem = f"Thompson sampling on {_RATES_TEXT}. A strong prior is worth 100 pulls"
    return curves(result, "A strong prior helps only if it is right", problem, "regret", "optimal")


def lai_robbins(rates: Sequence[float]) -> float:
    """Σ gap / KL(rate, best) over the worse arms: in the limit, the least regret for each unit of ln t.

    No policy that does well on every set of rates has less (Lai and Robbins, 1985).
    """
    best = max(rates)
    worse = np.array([rate for rate in rates if rate < best])
    return float(np.sum((best - worse) / (rel_entr(worse, best) + rel_entr(1 - worse, 1 - best))))


def logarithmic_regret(options: RunOptions) -> Figure:
    policies = {"Thompson sampling": pa.Thompson(pa.Beta()), "ε-greedy, ε = 0.1": pa.EpsilonGreedy(0.1)}
    result = pa.simulate(policies, pa.BernoulliArms(_RATES), 100_000, options.runs or 200, options.seed)
    figure = curves(result, "Thompson sampling's regret grows as ln t", _RATES_TEXT.capitalize(), "regret")
    axes, steps, slope = figure.axes[0], result.curve_steps(), lai_robbins(_RATES)
    label = f"Lai-Robbins, {slope:.1f} ln t, which bounds\nthe final slope, not the height"
    axes.plot(steps, slope * np.log(steps), "k--", linewidth=1.2, label=label)
    axes.set(xscale="log", xlim=(100, steps[-1]), ylim=(0, 1.6 * slope * np.log(steps[-1])))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    legend(axes, "upper left")
    return figure


def forgetting(options: RunOptions) -> Figure:
    policies = {
        "Never forgets": pa.Thompson(pa.Beta()),
        "Discount 0.997": pa.Thompson(pa.Beta(discount=0.997)),
        "Window of 500": pa.Thompson(pa.Beta(window=500)),
    }
    arms = pa.Switching([pa.BernoulliArms([0.7, 0.5, 0.3]), pa.BernoulliArms([0.7, 0.5, 0.9])], every=2000)
    result = pa.simulate(policies, arms, 4000, options.runs or 1000, options.seed)
    problem = "Thompson sampling on rates of 70%, 50% and 30%. At step 2,000 the last rises to 90%"
    figure = curves(result, "Forgetting costs a little, until the world changes", problem, "optimal", "regret")
    for axes in figure.axes:
        axes.axvline(2000, color="0.5", linestyle=":", linewidth=1)
    return figure


def context(options: RunOptions) -> Figure:
    policies = {
        "UCB over a linear model of the context": pa.UCB(1, pa.Linear(ridge=1)),
        "UCB, blind to the context": pa.UCB(1),
    }
    result = pa.simulate(policies, pa.LinearArms(5, 5), 1000, options.runs or 1000, options.seed)
    problem = "Five arms whose rewards are linear in five features, plus noise"
    figure = curves(result, "When the best arm depends on the context, use it", problem, "reward", "optimal")
    legend(figure.axes[-1], "center right")
    return figure
