"""Peers that are told the structure of one made-up problem."""

from typing import Any

import numpy as np

import polyarm as pa
from benchmarks.candidates.traffic import Traffic, logistic


def per_context(traffic: Traffic, seed: int) -> list[int]:
    """Told which field decides."""
    bandit, shown = pa.Bandit(traffic.means.shape[1], pa.PerContext(pa.Auto()), seed), []
    for key, rewards in zip(traffic.told["keys"].tolist(), traffic.rewards.tolist(), strict=True):
        shown.append(bandit.choose(key))
        bandit.update(shown[-1], rewards[shown[-1]], key)
    return shown


def biased_thompson(traffic: Traffic, seed: int) -> list[Any]:
    """Beta Thompson sampling, told each position's bias."""
    random, shown, seen = np.random.default_rng([seed, 1]), [], np.array(traffic.seen)
    clicks, looks = np.zeros((2, traffic.means.shape[1]))
    for rewards, looked in zip(traffic.rewards, traffic.looks(), strict=True):
        shown.append(slate := np.argsort(-random.beta(1 + clicks, 1 + np.maximum(looks - clicks, 0)))[: seen.size])
        clicks[slate] += rewards[slate] * looked
        looks[slate] += seen
    return shown


def _logistic_ucb(traffic: Traffic, priors: Any, weights: Any, offsets: Any) -> list[Any]:
    """A logistic model whose weights are independent, under mean + one standard deviation.

    `weights(step)` gives each candidate's weights, as numbers into `priors`. `offsets` are added to the log odds.
    """
    means, variances, shown, seen = np.zeros(priors.size), priors.copy(), [], traffic.seen
    for step, (rewards, looked) in enumerate(zip(traffic.rewards, traffic.looks(), strict=True)):
        own = weights(step)
        scores = offsets[step] + means[own].sum(axis=1)
        shown.append(slate := np.argsort(-scores - np.sqrt(variances[own].sum(axis=1)))[: len(seen)])
        for position, place in enumerate(slate):
            chance, each = seen[position] * logistic(scores[place]), own[place]
            damping = 1.0 + chance * (1 - chance) * variances[each].sum()
            means[each] += variances[each] * (rewards[place] * looked[position] - chance) / damping
            variances[each] -= variances[each] ** 2 * chance * (1 - chance) / damping
    return shown


def field_ucb(traffic: Traffic, seed: int) -> list[Any]:
    """Told the fields that matter, the size of their effects and the overall rate."""
    values, sizes, arms = traffic.told["values"], traffic.told["sizes"], traffic.means.shape[1]
    rows = np.column_stack([np.zeros(len(values), int), 1 + values + np.cumsum(sizes) - sizes])
    priors = np.repeat(np.r_[0.3**2, np.full(sizes.sum(), 0.5**2)], arms)
    offsets = np.full(len(values), np.log(traffic.means.mean()) - 0.4)
    return _logistic_ucb(traffic, priors, lambda step: rows[step] * arms + np.arange(arms)[:, None], offsets)


def score_ucb(traffic: Traffic, seed: int) -> list[Any]:
    """Told the weight of the ranker's score, each position's bias, and how much items differ besides."""
    items = traffic.told["items"]
    priors = np.full(items.max() + 1, 0.6**2)
    return _logistic_ucb(traffic, priors, lambda step: items[step][:, None], -3.0 + 0.8 * traffic.told["score"])


def demand_thompson(traffic: Traffic, seed: int) -> list[int]:
    """Thompson sampling, told that the chance of a sale is logistic in the price and the context."""
    random, price, shown = np.random.default_rng([seed, 1]), traffic.told["price"], []
    size = traffic.told["x"].shape[1] + 1
    mean, covariance = np.zeros(size), 4.0 * np.eye(size)
    for x, rewards in zip(traffic.told["x"], traffic.rewards, strict=True):
        rows = np.column_stack([np.tile(x, (price.size, 1)), (price - price.mean()) / price.std()])
        draw = mean + np.linalg.cholesky(covariance) @ random.normal(size=size)
        shown.append(arm := int(np.argmax(price * logistic(rows @ draw))))
        chance, gain = logistic(rows[arm] @ mean), covariance @ rows[arm]
        damping = 1.0 + chance * (1 - chance) * (rows[arm] @ gain)
        mean = mean + gain * ((rewards[arm] > 0) - chance) / damping
        covariance = covariance - np.outer(gain, gain) * chance * (1 - chance) / damping
    return shown
