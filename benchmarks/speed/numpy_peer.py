"""The testbed in NumPy, vectorised across runs, as fast as we know how to write it.

Nothing is allocated for each arm inside the loop, ties are broken once by a tiny jitter, and UCB keeps
1 / sqrt(N). It records the three mean curves, but not the bands or the totals of each run.
"""

import numpy as np


def simulate(rule: str, arms: int, steps: int, runs: int, clicks: bool) -> float:
    """Returns the mean regret."""
    rng = np.random.default_rng(0)
    means = rng.random((runs, arms)) if clicks else rng.standard_normal((runs, arms))
    best, first = means.max(axis=1), np.arange(runs) * arms
    estimates, counts = rng.random((runs, arms)) * 1e-12, np.zeros(runs * arms)
    widths, scores = 1e9 * (1 + rng.random((runs, arms))), np.empty((runs, arms))
    alphas, betas = np.ones((runs, arms)), np.ones((runs, arms))
    curves = np.zeros((steps, 3))
    for step in range(steps):
        if rule == "epsilon":
            chosen = estimates.argmax(axis=1)
            explorers = np.flatnonzero(rng.random(runs) < 0.1)
            chosen[explorers] = rng.integers(arms, size=explorers.size)
        elif rule == "ucb":
            np.multiply(widths, 2 * np.sqrt(np.log(step + 1.000001)), out=scores)
            scores += estimates
            chosen = scores.argmax(axis=1)
        else:
            chosen = rng.beta(alphas, betas).argmax(axis=1)
        cells = first + chosen
        expected = means.ravel()[cells]
        rewards = rng.random(runs) < expected if clicks else expected + rng.standard_normal(runs)
        if rule == "thompson":
            alphas.ravel()[cells] += rewards
            betas.ravel()[cells] += ~rewards
        else:
            counts[cells] = n = counts[cells] + 1
            old = estimates.ravel()[cells]
            estimates.ravel()[cells] = old + (rewards - old) / n
            if rule == "ucb":
                widths.ravel()[cells] = 1 / np.sqrt(n)
        curves[step] = rewards.sum(), (best - expected).sum(), np.count_nonzero(expected == best)
    return float(curves[:, 1].sum() / runs)
