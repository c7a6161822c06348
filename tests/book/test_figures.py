import pytest

from polyarm.book.bayesian import lai_robbins
from polyarm.book.contents import FIGURES
from polyarm.book.drawing import RunOptions

# For each figure, a line that should end above another in its last panel, and runs enough to show it.
LESSONS = {
    "figure-2.2": ("ε = 0.1", "ε = 0 (greedy)", 100),
    "figure-2.3": ("Optimistic", "Realistic", 500),
    "figure-2.4": ("UCB", "ε-greedy", 200),
    "figure-2.5": ("α = 0.1, with ", "α = 0.1, without", 100),
    "exercise-2.5": ("Constant", "Sample", 50),
    "optimism-under-drift": ("Realistic", "Optimistic", 100),
    "softmax-temperature": ("T = 0.25", "T = 4", 100),
    "decaying-epsilon": ("ε = 0.1", "ε = 1 / √t", 100),
    "priors": ("Strong and right", "Strong and wrong", 100),
    "logarithmic-regret": ("ε-greedy", "Thompson", 4),
    "forgetting": ("Never", "Window", 100),
    "context": ("UCB over", "UCB, blind", 20),
}
STUDIES = {"figure-2.6": ("UCB (c)", 300), "exercise-2.11": ("ε-greedy, α = 0.1 (ε)", 2)}


def lines(name, runs):
    axes = FIGURES[name](RunOptions(runs)).axes[-1]
    return {line.get_label(): line.get_ydata() for line in axes.lines}


@pytest.mark.parametrize("name", LESSONS)
def test_the_curves_show_what_the_title_says(name):
    *labels, runs = LESSONS[name]
    drawn = lines(name, runs)
    above, below = (next(y[-50:].mean() for label, y in drawn.items() if label.startswith(each)) for each in labels)
    assert above > below


@pytest.mark.parametrize("name", STUDIES)
def test_a_parameter_study_has_the_known_winner(name):
    winner, runs = STUDIES[name]
    drawn = lines(name, runs)
    assert max(drawn, key=lambda label: max(drawn[label])) == winner


def test_the_testbed_has_ten_arms():
    assert len(FIGURES["figure-2.1"](RunOptions()).axes[0].texts) == 10


def test_no_figure_goes_untested():
    assert FIGURES.keys() == {"figure-2.1", *LESSONS, *STUDIES}


def test_the_lai_robbins_constant():
    # KL(0.25, 0.5) = 0.25 ln 0.5 + 0.75 ln 1.5 = 0.130812
    assert lai_robbins([0.5, 0.25, 0.5]) == pytest.approx(0.25 / 0.130812, rel=1e-5)
