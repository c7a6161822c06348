"""Every figure, by the name of its file."""

from collections.abc import Callable

from matplotlib.figure import Figure

from polyarm.book import bayesian, drift, exploration, testbed
from polyarm.book.drawing import RunOptions

FIGURES: dict[str, Callable[[RunOptions], Figure]] = {
    "figure-2.1": testbed.one_problem,
    "figure-2.2": testbed.epsilon_greedy,
    "figure-2.3": testbed.optimism,
    "figure-2.4": testbed.upper_confidence_bound,
    "figure-2.5": testbed.gradient,
    "figure-2.6": testbed.parameter_study,
    "exercise-2.5": drift.step_sizes,
    "exercise-2.11": drift.parameter_study,
    "optimism-under-drift": drift.optimism,
    "softmax-temperature": exploration.temperature,
    "decaying-epsilon": exploration.decaying_epsilon,
    "priors": bayesian.priors,
    "logarithmic-regret": bayesian.logarithmic_regret,
    "forgetting": bayesian.forgetting,
    "context": bayesian.context,
}
