"""How much to explore, and when."""

from matplotlib.figure import Figure

import polyarm as pa
from polyarm.book.drawing import RunOptions, curves, legend
from polyarm.book.testbed import TESTBED, on_testbed


def temperature(options: RunOptions) -> Figure:
    model = pa.Average(initial_value=0)
    result = on_testbed({f"T = {value}": pa.Softmax(value, model) for value in (0.02, 0.25, 1, 4)}, options)
    figure = curves(result, "Softmax: too cold locks in, too hot never settles", TESTBED, "reward", "optimal")
    legend(figure.axes[-1], "upper center", ncols=4, columnspacing=1)
    return figure


def decaying_epsilon(options: RunOptions) -> Figure:
    policies = {
        "ε = 1 / √t": pa.EpsilonGreedy(pa.InverseDecay(1, power=0.5)),
        "ε = 1 / t, which fades too fast": pa.EpsilonGreedy(pa.InverseDecay(1)),
        "ε = 0.1": pa.EpsilonGreedy(0.1),
        "ε = 0.01": pa.EpsilonGreedy(0.01),
    }
    result = pa.simulate(policies, pa.GaussianArms(10), 10_000, options.runs or 1000, options.seed)
    return curves(result, "A fixed ε pays for ever; a decaying one need not", TESTBED, "optimal", "regret")
