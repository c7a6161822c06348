"""Estimating the propensities that a log did not record."""

import numpy as np
import polars as pl
from scipy import optimize, special

from polyarm.core.arrays import Floats, Ints
from polyarm.evaluation.log.log import Log, thinned
from polyarm.features.encoder import Encoder

# The fit holds rows by arms, and rows by features.
MOST_ROWS = 50_000
MOST_CELLS = 2_000_000
# Standardised features are cut here, so that a wild value cannot make a propensity vanish.
WILDEST = 6.0
SMALLEST = 1e-6


def estimate_propensities(log: Log) -> Floats:
    """Each arm's share of the log; given context, positions or eligible arms, a multinomial logistic fit."""
    log.check_narrow("Estimating propensities", "Give the logged ones.")
    share = np.bincount(log.arm, minlength=len(log.arms)) / len(log)
    if log.context is None and log.position is None and log.offers is None:
        return share[log.arm]

    everything = np.arange(len(log))
    rows = thinned(everything, min(MOST_ROWS, MOST_CELLS // len(log.arms)))
    encoder = Encoder()
    sample = encoder.learn_many(_inputs(log, rows))
    centre, scale = sample.mean(axis=0), sample.std(axis=0)
    scale[scale <= 1e-12 * np.abs(centre)] = np.inf
    prior = np.log(np.maximum(share, 1e-300))

    def design(encoded: Floats) -> Floats:
        return np.column_stack([np.clip((encoded - centre) / scale, -WILDEST, WILDEST), np.ones(len(encoded))])

    def log_probabilities(weights: Floats, features: Floats, rows: Ints) -> Floats:
        scores = prior + features @ weights.reshape(features.shape[1], -1)
        if (eligible := log.eligible(rows)) is not None:
            scores[~eligible] = -np.inf
        return np.asarray(special.log_softmax(scores, axis=1))

    features, logged = design(sample), (np.arange(len(rows)), log.arm[rows])

    def loss(weights: Floats) -> tuple[float, Floats]:
        fitted = log_probabilities(weights, features, rows)
        error = np.exp(fitted)
        error[logged] -= 1
        gradient = (features.T @ error).ravel() + weights
        return (weights @ weights / 2 - fitted[logged].sum()) / len(rows), gradient / len(rows)

    start = np.zeros(features.shape[1] * len(log.arms))
    weights = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x
    propensity = np.empty(len(log))
    for chunk in log.chunks(everything, every_arm=True):
        fitted = log_probabilities(weights, design(encoder.encode_many(_inputs(log, chunk))), chunk)
        propensity[chunk] = np.exp(fitted[np.arange(len(chunk)), log.arm[chunk]])
    return np.maximum(propensity, SMALLEST, out=propensity)


def _inputs(log: Log, rows: Ints) -> pl.DataFrame:
    inputs = log.situations(rows)
    return pl.DataFrame({"constant": np.zeros(len(rows))}) if inputs is None else inputs
