"""The Gaussian process and its clusters, run as plain Python against matrix algebra."""

import numpy as np
import pytest

from polyarm.models.kernel.clusters import Clusters
from polyarm.models.kernel.covariance import RELEVANCE, Covariance
from polyarm.models.kernel.gaussian_process import SparseGaussianProcess


def fitted(rows, budget):
    random = np.random.default_rng(0)
    contexts = random.normal(size=(rows, 3)) * [1, 100, 0.01]
    rewards = np.sin(2 * contexts[:, 0]) + 0.3 * random.normal(size=rows)
    prior, process = Covariance(3, shrinks=True), SparseGaussianProcess(budget, 3)
    prior.logs[:] = [-0.5, 1.0, 0.2, 0.4, -0.3, 0.1]
    for x in contexts:
        prior.features.update(x)
    prior.settle()
    for x, reward in zip(contexts, rewards, strict=True):
        process.add(prior, x, reward)
    process.solve(prior, 0.0, 1.0)
    return prior, process, contexts, rewards


def places(prior, contexts):
    out = np.zeros(contexts.shape)
    for x, place in zip(contexts, out, strict=True):
        prior.place(x, place)
    return out


def squares(first, second):
    return ((first[:, None] - second) ** 2).sum(axis=2)


def log_evidence(prior, clusters, noise_variance):
    size = clusters.size
    centres, counts, rewards = places(prior, clusters.centres[:size]), clusters.counts[:size], clusters.rewards[:size]
    blurs = clusters.variances[:size] @ (prior.stretches / prior.features.scale) ** 2
    alike = 1 / (1 + squares(centres, centres) + blurs + blurs[:, None])
    inner = noise_variance * (1 + prior.signal * (1 - np.diag(alike)))
    within = np.sum(clusters.scatters[:size] / inner + (counts - 1) * np.log(inner))
    alike += np.diag((1 - np.diag(alike)) / counts)
    covariance = noise_variance * (prior.level + prior.signal * alike + np.diag(1 / counts))
    return -0.5 * (rewards @ np.linalg.solve(covariance, rewards) + np.linalg.slogdet(covariance)[1] + within)


def test_within_its_budget_the_process_is_the_exact_posterior():
    prior, process, contexts, rewards = fitted(rows=25, budget=32)
    seen, asked = places(prior, contexts), places(prior, np.array([[0.3, -20.0, 0.004]]))
    covariance = prior.level + prior.signal / (1 + squares(seen, seen)) + np.eye(25)
    cross = prior.level + prior.signal / (1 + squares(asked, seen)[0])
    assert process.predict(prior, asked[0]) == pytest.approx(cross @ np.linalg.solve(covariance, rewards), rel=2e-3)
    explained = cross @ np.linalg.solve(covariance, cross)
    assert process.variance(prior) == pytest.approx(prior.level + prior.signal - explained, rel=2e-3)


@pytest.mark.parametrize("rows", [10, 60])
def test_slopes_are_those_of_the_evidence_before_and_after_merging(rows):
    prior, process, *_ = fitted(rows, budget=16)
    process.report_slopes(prior, 1.0, 0.2)
    reported = prior._slopes.copy()
    reported[RELEVANCE - 1] = reported[RELEVANCE:].sum()
    reported[RELEVANCE:] -= prior.shares * reported[RELEVANCE - 1]
    measured = []
    for parameter in range(6):
        ends = []
        for step in 1e-5, -1e-5:
            prior.logs[parameter] += step
            prior.settle()
            ends.append(log_evidence(prior, process.clusters, 0.2))
            prior.logs[parameter] -= step
        measured.append((ends[0] - ends[1]) / 2e-5)
    assert reported == pytest.approx(measured, abs=0.01)


def test_merging_keeps_the_count_and_the_means_and_variances_of_everything():
    _, process, contexts, rewards = fitted(rows=100, budget=8)
    clusters = process.clusters
    counts, centres, means = (part[: clusters.size] for part in (clusters.counts, clusters.centres, clusters.rewards))
    assert clusters.size < 8
    assert counts.sum() == clusters.total == 100
    assert counts @ means == pytest.approx(rewards.sum())
    assert counts @ means**2 + clusters.scatters[: clusters.size].sum() == pytest.approx(rewards @ rewards)
    assert counts @ centres == pytest.approx(contexts.sum(axis=0))
    assert counts @ (centres**2 + clusters.variances[: clusters.size]) == pytest.approx((contexts**2).sum(axis=0))


def test_the_closest_pair_is_merged():
    prior, process = Covariance(1, shrinks=True), SparseGaussianProcess(4, 1)
    for x in 0.0, 5.0, 10.0:
        prior.features.update(np.array([x]))
    prior.settle()
    for x in 0.0, 5.0, 10.0, 5.5:
        process.add(prior, np.array([x]), 1.0)
    assert sorted(process.clusters.centres[:3, 0]) == [0, 5.25, 10]


def test_a_cluster_that_has_faded_away_gives_up_its_room():
    clusters = Clusters(4, 1)
    clusters.add(np.array([1.0]), 1.0)
    clusters.fade(0.1)
    clusters.add(np.array([2.0]), 1.0)
    clusters.fade(0.1)
    assert (clusters.size, clusters.centres[0, 0], clusters.total) == (1, 2, 0.1)
