"""The contextual peers. Each plays one stream, and returns its choices."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.neural_network import MLPRegressor

from benchmarks.quality.streams import Stream
from polyarm.core.arrays import Floats

Player = Callable[[Stream, int], list[int]]


def with_intercept(stream: Stream) -> Floats:
    return np.column_stack([np.ones(len(stream.prepared)), stream.prepared])


def play_ridge(stream: Stream, variances: Floats, boldness: Floats) -> list[int]:
    """`variances` are the weights' prior variances, in units of the noise's."""
    arms = stream.means.shape[1]
    inverses, weights = np.tile(np.diag(variances), (arms, 1, 1)), np.zeros((arms, len(variances)))
    return continue_ridge(inverses, weights, with_intercept(stream), stream.rewards, boldness)


def continue_ridge(inverses: Floats, weights: Floats, contexts: Floats, payouts: Floats, boldness: Floats) -> list[int]:
    """A ridge regression for each arm, choosing by mean + boldness * width."""
    choices = []
    for x, rewards, bold in zip(contexts, payouts, boldness, strict=True):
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


def neural_linear(c: float, decay: float, stream: Stream, seed: int) -> list[int]:
    """LinUCB on a network's hidden layer, with a regression for each arm.

    Each time that the history has grown by 15%, the network trains on and the regressions are fitted anew.
    `c` is in units of the rewards' sd, and `decay` is the network's L2 penalty.
    """
    random, (steps, arms) = np.random.default_rng([seed, 1]), stream.means.shape
    network = MLPRegressor(hidden_layer_sizes=[64], alpha=decay, learning_rate_init=0.005, random_state=seed)
    contexts, choices = stream.prepared, [step % arms for step in range(2 * arms)]
    network.partial_fit(contexts[:1], np.zeros((1, arms)))  # This makes its weights.
    while (seen := len(choices)) < steps:
        end, chosen = min(int(1.15 * seen) + 10, steps), np.array(choices)
        paid = stream.rewards[np.arange(seen), chosen]
        centre, scale = paid.mean(), paid.std() or 1.0
        paid = (paid - centre) / scale
        for rows in random.integers(seen, size=(60, 200)):
            # An arm that was not chosen has its own prediction as its target, and so adds no gradient.
            targets = network.predict(contexts[rows])
            targets[np.arange(len(rows)), chosen[rows]] = paid[rows]
            network.partial_fit(contexts[rows], targets)
        hidden = np.maximum(contexts[:end] @ network.coefs_[0] + network.intercepts_[0], 0)
        features = np.column_stack([np.ones(end), hidden])
        own = [features[:seen][chosen == arm] for arm in range(arms)]
        inverses = np.linalg.inv([x.T @ x + np.eye(x.shape[1]) for x in own])
        weights = np.array([inverses[arm] @ (x.T @ paid[chosen == arm]) for arm, x in enumerate(own)])
        payouts = (stream.rewards[seen:end] - centre) / scale
        choices += continue_ridge(inverses, weights, features[seen:], payouts, np.full(end - seen, c))
    return choices


# The defaults of ε-greedy and of SquareCB, a nearly greedy SquareCB, and one that takes larger steps.
VW_OPTIONS = ["", "--squarecb", "--squarecb --gamma_scale 1000", "--squarecb --gamma_scale 30 -l 2"]
# Pairs of c and decay: the best two of four that were tried on pendigits and magic, with a seed that is not scored.
NEURAL_SETTINGS = [(1.0, 1.0), (0.5, 2.0)]

# Each peer's settings, by the names that their results are cached under.
PEERS: dict[str, dict[str, Player]] = {
    "LinUCB": {"LinUCB": partial(linucb, 1.0)},
    "LinUCB 0.3": {"LinUCB 0.3": partial(linucb, 0.3)},
    "Thompson": {"Thompson": matched_thompson},
    "VW": {f"VW {options}".strip(): partial(vowpal_wabbit, options) for options in VW_OPTIONS},
    "Neural-linear": {f"Neural-linear {c} {decay}": partial(neural_linear, c, decay) for c, decay in NEURAL_SETTINGS},
}
