"""Arms whose values take random walks: exercises 2.5 and 2.11."""

from matplotlib.figure import Figure

import polyarm as pa
from polyarm.book.drawing import Family, RunOptions, curves, legend, slide, study
from polyarm.book.testbed import FAMILIES, optimist_and_realist
from polyarm.core.figures import tidy

_WALK = pa.GaussianArms([0] * 10, drift=0.01)
_WALK_TEXT = "Ten equal arms that drift by N(0, 0.01²) a step"


def step_sizes(options: RunOptions) -> Figure:
    policies = {
        "Constant step size, α = 0.1": pa.EpsilonGreedy(0.1, pa.Average(0.1, initial_value=0)),
        "Sample averages": pa.EpsilonGreedy(0.1),
    }
    result = pa.simulate(policies, _WALK, 10_000, options.runs or 1000, options.seed)
    return curves(result, "Sample averages fall behind a drifting world", f"{_WALK_TEXT}; ε = 0.1", "reward", "optimal")


def parameter_study(options: RunOptions) -> Figure:
    runs = options.runs or 24
    families: dict[str, Family] = {
        **FAMILIES,
        "UCB (c)": (FAMILIES["UCB (c)"][0], 2, 9),
        "Gradient bandit (α)": (FAMILIES["Gradient bandit (α)"][0], -9, -2),
        "ε-greedy, α = 0.1 (ε)": (lambda value: pa.EpsilonGreedy(value, pa.Average(0.1, 0)), -9, -2),
    }
    figure, (axes,) = slide(
        "Under drift, a constant step size wins",
        f"{_WALK_TEXT}. Each point is the mean of the same {runs:,} runs of 200,000 steps.",
    )
    figure.set_size_inches(11, 5.4)
    study(axes, families, _WALK, steps=200_000, last=100_000, runs=runs, seed=options.seed)
    tidy(axes, "ε, α, c or Q₁", "Average reward over the last 100,000 steps")
    legend(axes, "lower center", bbox_to_anchor=(0.5, 1), ncols=5, columnspacing=1.2)
    return figure


def optimism(options: RunOptions) -> Figure:
    arms = pa.GaussianArms(10, drift=0.03)
    result = pa.simulate(optimist_and_realist(), arms, 10_000, options.runs or 1000, options.seed)
    problem = "The testbed, drifting by N(0, 0.03²) a step; α = 0.1"
    return curves(result, "Optimism explores once, and the world moves on", problem, "optimal")
