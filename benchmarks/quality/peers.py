"""The contextual peers. Each plays one stream, and returns its choices."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.quality.streams import Stream
from polyarm.core.arrays import Floats

Player = Callable[[Stream, int], list[int]]


def with_intercept(stream: Stream) -> Floats:
    return np.column_stack([np.ones(len(stream.prepared)), stream.prepared])


def play_ridge(stream: Stream, variances: Floats, boldness: Floats) -> list[int]:
    """A ridge regression for each arm, choosing by mean + boldness * width.

    `variances` are the weights' prior variances, in units of the noise's.
    """
    arms = stream.means.shape[1]
    inverses = np.tile(np.diag(variances), (arms, 1, 1))
    weights = np.zeros((arms, len(variances)))
    choices = []
    for x, rewards, bold in zip(with_intercept(stream), stream.rewards, boldness, strict=True):
        gains = inverses @ x
        squares, means = gains @ x, weights @ x
        arm = int(np.argmax(means + bold * np.sqrt(squares)))
        step = gains[arm] / (1 + squares[arm])
        weights[arm] += step * (rewards[arm] - means[arm])
        inverses[arm] -= np.outer(step, gains[arm])
        choices.append(arm)
    return choices


def linucb(c: float, stream: Stream, seed: int) -> list[int]:
    # The jitter splits ties evenly.
    boldness = c + 1e-9 * np.random.default_rng([seed, 1]).random(stream.means.shape)
    return play_ridge(stream, np.ones(stream.prepared.shape[1] + 1), boldness)


def matched_thompson(stream: Stream, seed: int) -> list[int]:
    """Linear Thompson sampling, told the noise and the size of the weights."""
    variances = np.full(stream.prepared.shape[1] + 1, stream.prior**2)
    variances[0] = np.mean(stream.means.mean(axis=0) ** 2)
    draws = np.random.default_rng([seed, 1]).normal(0, stream.noise, stream.means.shape)
    return play_ridge(stream, variances / stream.noise**2, draws)


def vowpal_wabbit(options: str, stream: Stream, seed: int) -> list[int]:
    from vowpalwabbit import Workspace

    random = np.random.default_rng([seed, 1])
    learner = Workspace(f"--cb_explore_adf -q sa --quiet --random_seed {seed} {options}")
    actions = [f"|a arm{arm}" for arm in range(stream.means.shape[1])]
    choices = []
    for x, rewards in zip(stream.prepared, stream.rewards, strict=True):
        shared = "shared |s " + " ".join(f"f{j}:{v:.5g}" for j, v in enumerate(x.tolist()) if v)
        lines = [shared, *actions]
        chances = learner.predict(lines)
        totals = np.cumsum(chances)
        arm = int(np.searchsorted(totals, random.random() * totals[-1]))
        lines[arm + 1] = f"0:{-rewards[arm]}:{chances[arm]} {actions[arm]}"
        learner.learn(lines)
        choices.append(arm)
    learner.finish()
    return choices


def mabwiser(stream: Stream, seed: int) -> list[int]:
    """MABWiser's LinUCB with its defaults. It cannot choose before a fit, so each arm goes once."""
    from mabwiser.mab import MAB, LearningPolicy

    contexts = with_intercept(stream)
    choices = list(range(stream.means.shape[1]))
    learner = MAB(list(choices), LearningPolicy.LinUCB(), seed=seed)
    learner.fit(choices, stream.rewards[choices, choices], contexts[choices])
    for step in range(len(choices), len(contexts)):
        x = contexts[step : step + 1]
        arm = learner.predict(x)
        learner.partial_fit([arm], [stream.rewards[step, arm]], x)
        choices.append(arm)
    return choices


PEERS: dict[str, Player] = {
    "LinUCB": partial(linucb, 1.0),
    "LinUCB 0.3": partial(linucb, 0.3),
    "Thompson": matched_thompson,
    "VW": partial(vowpal_wabbit, ""),
    "SquareCB": partial(vowpal_wabbit, "--squarecb"),
    "MABWiser": mabwiser,
}
