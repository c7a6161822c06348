"""Batches, probabilities, slates and files."""

import itertools
import pickle

import numpy as np
from mabwiser.mab import MAB

import polyarm as pa
from benchmarks.speed import peers
from benchmarks.speed.timing import Work, compare, heading, repeated

ROWS = 100_000


def fitted(name: str, arms: int, features: int, rows: int, target: float | None = None) -> tuple[pa.Bandit, MAB]:
    """Both libraries fitted to one log. With a target, the fitting is timed."""
    rng = np.random.default_rng(0)
    log = rng.integers(arms, size=rows), rng.integers(2, size=rows).astype(float)
    contexts = rng.normal(size=(rows, features)) if features else None

    def ours() -> pa.Bandit:
        bandit = pa.Bandit(arms, peers.OURS[name], seed=0)
        bandit.update_many(*log, contexts)
        bandit.choose(None if contexts is None else contexts[0])  # So that no work is left for later.
        return bandit

    def theirs() -> MAB:
        bandit = MAB(list(range(arms)), peers.MABWISER[name])
        bandit.fit(*log, contexts)
        return bandit

    if target:
        label = f"Fit {name}, {arms:,} arms, {rows:,} rows" + (f" of {features}" if features else "")
        compare(label, repeated(ours), {"MABWiser": repeated(theirs)}, target)
    return ours(), theirs()


def linear(features: int, rows: int, fit_target: float, score_target: float, arms: int = 10) -> None:
    ours, theirs = fitted("LinUCB", arms, features, rows, fit_target)
    contexts = np.random.default_rng(1).normal(size=(rows, features))
    others = {"MABWiser": repeated(lambda: theirs.predict(contexts))}
    label = f"Score LinUCB, {arms:,} arms, {rows:,} rows of {features}"
    compare(label, repeated(lambda: ours.choose_many(contexts)), others, score_target)


def headline() -> None:
    heading("Batches")
    for features in 10, 50:
        linear(features, ROWS, 1.5, 3)


def questions(name: str, arms: int, features: int) -> None:
    """MABWiser's nearest things: a value for each arm, those values sorted, and a pickle."""
    ours, theirs = fitted(name, arms, features, 20 * arms)
    x = np.ones(features) if features else None
    row, size = None if x is None else x[None], f"{name}, {arms:,} arms"

    def their_slate() -> list[int]:
        values = theirs.predict_expectations(row)
        return sorted(values, key=values.get)

    def add_and_remove(bandit: pa.Bandit | MAB) -> None:
        bandit.add_arm(arms)
        bandit.remove_arm(arms)

    pairs = {
        "Probabilities": (lambda: ours.probabilities(x), lambda: theirs.predict_expectations(row)),
        "A slate of 5": (lambda: ours.rank(x, 5), their_slate),
        "A slate of all": (lambda: ours.rank(x), their_slate),
        "Add and remove an arm": (lambda: add_and_remove(ours), lambda: add_and_remove(theirs)),
        "Save and load": (lambda: pa.Bandit.from_bytes(ours.to_bytes()), lambda: pickle.loads(pickle.dumps(theirs))),
    }
    for label, (own, other) in pairs.items():
        compare(f"{label}: {size}", repeated(own), {"MABWiser": repeated(other)})


def churn(arms: int) -> None:
    """The oldest arm leaves as each new one comes, so every removal moves another arm."""

    def turnover(bandit: pa.Bandit | MAB) -> Work:
        new = itertools.count(arms)
        return repeated(lambda: (bandit.add_arm(arm := next(new)), bandit.remove_arm(arm - arms)))

    for policy in pa.EpsilonGreedy(), pa.Auto():
        theirs = MAB(list(range(arms)), peers.MABWISER["ε-greedy"])
        label = f"Replace the oldest arm: `{type(policy).__name__}()`, {arms:,} arms"
        compare(label, turnover(pa.Bandit(arms, policy)), {"MABWiser": turnover(theirs)})


def the_rest() -> None:
    heading("Batches and other calls")
    linear(200, 30_000, 1, 1)
    linear(23, 1000, 1, 1)
    linear(77, 50_000, 1, 1, arms=100)
    linear(500, 10_000, 1, 1)
    for features, rows in (10, ROWS), (50, ROWS), (200, 30_000), (500, 10_000):
        fitted("LinUCB with a ridge", 10, features, rows, 1)
    for name in "ε-greedy", "Beta Thompson":
        fitted(name, 10, 0, ROWS, 1)
    for name, arms, features in (
        ("softmax", 10, 0),
        ("Beta Thompson", 10, 0),
        ("Beta Thompson", 1000, 0),
        ("LinUCB", 10, 20),
    ):
        questions(name, arms, features)
    for arms in 10, 1000, 100_000:
        churn(arms)
