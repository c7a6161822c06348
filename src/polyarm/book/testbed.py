"""Figures 2.1 to 2.6, on the 10-armed testbed."""

import numpy as np
from matplotlib.figure import Figure

import polyarm as pa
from polyarm.book.drawing import Family, RunOptions, curves, legend, slide, study
from polyarm.core.figures import COLOURS, tidy
from polyarm.core.numerics.random import seed_word

TESTBED = "The 10-armed testbed"
RUNS = 2000


def on_testbed(policies: dict[str, pa.Policy], options: RunOptions, shift: float = 0) -> pa.Result:
    return pa.simulate(policies, pa.GaussianArms(10, shift=shift), 1000, options.runs or RUNS, options.seed)


def one_problem(options: RunOptions) -> Figure:
    means = np.random.default_rng(seed_word(options.seed)).standard_normal(10)
    figure, (axes,) = slide(
        "One problem from the 10-armed testbed",
        "Each true value $q_*(a)$ is drawn from N(0, 1), and each reward from N($q_*(a)$, 1).",
    )
    noise = np.linspace(-3, 3, 121)
    width = 0.36 * np.exp(-(noise**2) / 2)
    for arm, mean in enumerate(means, 1):
        colour = COLOURS[1] if mean == means.max() else COLOURS[0]
        axes.fill_betweenx(mean + noise, arm - width, arm + width, color=colour, alpha=0.4, linewidth=0)
        axes.hlines(mean, arm - 0.36, arm + 0.36, color="black")
        axes.text(arm, mean + 0.08, f"$q_*({arm})$", horizontalalignment="center", verticalalignment="bottom")
    axes.axhline(0, color="0.5", linestyle="--", linewidth=0.8, zorder=0.9)
    axes.set_xticks(range(1, 11))
    tidy(axes, "Action (the best in orange)", "Reward distribution")
    return figure


def epsilon_greedy(options: RunOptions) -> Figure:
    policies: dict[str, pa.Policy] = {
        "ε = 0.1": pa.EpsilonGreedy(0.1),
        "ε = 0.01": pa.EpsilonGreedy(0.01),
        "ε = 0 (greedy)": pa.EpsilonGreedy(0),
    }
    return curves(on_testbed(policies, options), "A little exploration beats none", TESTBED, "reward", "optimal")


def optimist_and_realist() -> dict[str, pa.Policy]:
    return {
        "Optimistic, greedy: Q₁ = 5, ε = 0": pa.EpsilonGreedy(0, pa.Average(0.1, initial_value=5)),
        "Realistic, ε-greedy: Q₁ = 0, ε = 0.1": pa.EpsilonGreedy(0.1, pa.Average(0.1, initial_value=0)),
    }


def optimism(options: RunOptions) -> Figure:
    result = on_testbed(optimist_and_realist(), options)
    return curves(result, "Optimistic initial values explore early", f"{TESTBED}, α = 0.1", "optimal")


def upper_confidence_bound(options: RunOptions) -> Figure:
    result = on_testbed({"UCB, c = 2": pa.UCB(c=2), "ε-greedy, ε = 0.1": pa.EpsilonGreedy(0.1)}, options)
    return curves(result, "UCB explores where it is unsure", TESTBED, "reward")


def gradient(options: RunOptions) -> Figure:
    policies: dict[str, pa.Policy] = {
        f"α = {step_size}, {'with' if baseline else 'without'} baseline": pa.Gradient(step_size, baseline)
        for baseline in (True, False)
        for step_size in (0.1, 0.4)
    }
    result = on_testbed(policies, options, shift=4)
    figure = curves(result, "The gradient bandit needs its baseline", f"{TESTBED}, shifted by +4", "optimal")
    legend(figure.axes[0], "lower right", ncols=2)
    return figure


FAMILIES: dict[str, Family] = {
    "UCB (c)": (lambda value: pa.UCB(c=value), -4, 2),
    "ε-greedy (ε)": (lambda value: pa.EpsilonGreedy(value), -7, -2),
    "Gradient bandit (α)": (lambda value: pa.Gradient(value), -5, 2),
    "Optimistic greedy, α = 0.1 (Q₁)": (lambda value: pa.EpsilonGreedy(0, pa.Average(0.1, value)), -2, 2),
}


def parameter_study(options: RunOptions) -> Figure:
    runs = options.runs or RUNS
    figure, (axes,) = slide(
        "Every method is best at a middling setting", f"{TESTBED}. Each point is the mean of {runs:,} runs."
    )
    study(axes, FAMILIES, pa.GaussianArms(10), steps=1000, runs=runs, seed=options.seed)
    tidy(axes, "ε, α, c or Q₁", "Average reward over the first 1,000 steps")
    legend(axes, "lower center")
    return figure
