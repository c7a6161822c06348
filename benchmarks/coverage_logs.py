"""Logs whose true values are known: made-up problems, and labelled tables turned into bandit feedback."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

import polyarm as pa
from polyarm.tables.reader import read_table

POPULATION = 20_000


@dataclass(frozen=True)
class Population:
    """A log's rows are drawn from these with replacement, so a policy's true value is an exact mean."""

    contexts: pl.DataFrame
    #: Each arm's expected reward, rows by arms.
    means: np.ndarray
    #: The probabilities of a candidate that is right more often than not.
    target: np.ndarray
    #: How much a skewed logging policy likes each arm.
    taste: np.ndarray


@dataclass(frozen=True)
class Trial:
    log: pl.DataFrame
    candidates: list
    values: list[float]
    logged: float
    options: dict = field(default_factory=dict)


def clicks(random, means):
    return 1.0 * (random.random(len(means)) < means)


def normal(random, means):
    return random.normal(means, 0.5)


def revenue(random, means, sigma=1.0):
    """One visitor in twenty buys, for a log-normal amount."""
    return (random.random(len(means)) < 0.05) * random.lognormal(-(sigma**2) / 2, sigma, len(means)) * 200 * means


def made_up(arms=4, rate=0.3, effect=0.5) -> Population:
    """Four features, whose effect on an arm's rate is partly linear. With no effect, all arms are alike."""
    random = np.random.default_rng(arms)
    x = random.normal(size=(POPULATION, 4))
    signal = np.column_stack([x, x[:, 0] * x[:, 1], np.ones(POPULATION)]) @ random.normal(size=(6, arms)) / 2
    means = special.expit(special.logit(rate) + effect * signal + 0.3 * x[:, :1])
    target = np.eye(arms)[(signal + random.normal(size=signal.shape)).argmax(axis=1)]
    taste = x @ random.normal(size=(4, arms)) / 2 + signal / 2
    return Population(pl.DataFrame(x), means * rate / means.mean(), target, taste)


def labelled(path: Path) -> Population:
    """The right label pays 1. The candidate and the skewed policy are linear classifiers, from 300 and 60 rows."""
    table = read_table(path)
    contexts = table.features([column for column in table.columns if column != "label"])
    label = np.unique(table.text("label").to_numpy(), return_inverse=True)[1]
    means = np.eye(label.max() + 1)[label]
    order, arms = np.random.default_rng(0).permutation(len(label)), means.shape[1]

    def scores(rows):
        bandit = pa.Bandit(arms, pa.Greedy(pa.Linear()))
        for arm in range(arms):
            bandit.update_many([arm] * len(rows), means[rows, arm], contexts[rows])
        return bandit.values_many(contexts).clip(0, 1)

    target = 0.9 * np.eye(arms)[scores(order[:300]).argmax(axis=1)] + 0.1 / arms
    return Population(contexts, means, target, 3 * scores(order[300:360]))


def draw(random, chances):
    return (chances.cumsum(axis=1)[:, :-1] < random.random((len(chances), 1))).sum(axis=1)


def uniform(random, population, rows, pay):
    return _fixed(random, population, rows, pay, np.full(population.means.shape, 1 / population.means.shape[1]))


def skewed(random, population, rows, pay, sharpness=1.0):
    return _fixed(random, population, rows, pay, _softmax(population, sharpness))


def _softmax(population, sharpness):
    weights = np.exp(sharpness * population.taste)
    return weights / weights.sum(axis=1, keepdims=True)


def _fixed(random, population, rows, pay, chances):
    arm = draw(random, chances[rows])
    logged = np.vdot(chances, population.means) / len(chances)
    return arm, pay(random, population.means[rows, arm]), chances[rows, arm], logged


def adaptive(random, population, rows, pay, policy, batch=50):
    """A real bandit, which learns after every batch."""
    means = population.means
    bandit, parts, logged = pa.Bandit(means.shape[1], policy, seed=0), [], 0.0
    contexts = population.contexts[rows].to_numpy(order="c") if policy.contextual else None
    for start in range(0, len(rows), batch):
        some = rows[start : start + batch]
        x = None if contexts is None else contexts[start : start + batch]
        chances = np.broadcast_to(bandit.probabilities_many(1 if x is None else x), means[some].shape)
        arm = draw(random, chances)
        reward = pay(random, means[some, arm])
        bandit.update_many(arm, reward, x)
        parts.append((arm, reward, chances[np.arange(len(some)), arm]))
        logged += (chances * means[some]).sum() / len(rows)
    return *map(np.concatenate, zip(*parts, strict=True)), logged


def trial(random, population: Population, size: int, logger: Callable = uniform, pay=clicks, visits=1) -> Trial:
    """A log, with two candidates: the first arm, and the population's target. `visits` repeats each user."""
    rows = np.repeat(random.integers(len(population.means), size=size // visits), visits)
    arm, reward, propensity, logged = logger(random, population, rows, pay)
    scale = 10 if getattr(pay, "func", pay) is revenue else 1
    log = population.contexts[rows].with_columns(arm=arm, reward=reward, propensity=propensity)
    options = {"context": population.contexts.columns}
    if visits > 1:
        # Each user has a liking of their own for each arm, which no feature shows.
        user = np.arange(len(rows)) // visits
        liking = random.normal(0, 0.5, (size // visits, population.means.shape[1]))
        log = log.with_columns(pl.col("reward") + liking[user, arm], user=user)
        options["unit"] = "user"
    table = pl.DataFrame(population.target[rows], schema=[str(arm) for arm in range(population.target.shape[1])])
    values = [population.means[:, 0].mean(), np.vdot(population.target, population.means) / len(population.means)]
    return Trial(log, [pa.Always(0), table], [scale * value for value in values], scale * logged, options)


def useless(random, population: Population, size: int, logger: Callable = uniform, pay=clicks) -> Trial:
    """Twenty candidates among eighteen identical arms: each arm, and two learners."""
    found = trial(random, population, size, logger, pay)
    candidates = [*map(pa.Always, range(18)), pa.Greedy(pa.Average()), pa.Greedy(pa.Linear())]
    return Trial(found.log, candidates, [found.values[0]] * 20, found.logged, found.options)


def learner_on_noise(random, population: Population, size: int) -> Trial:
    """Where all arms are alike, whatever a learner learns has the same, known value."""
    found = trial(random, population, size)
    candidates = [pa.Greedy(pa.Average()), pa.Greedy(pa.Linear())]
    return Trial(found.log, candidates, [found.values[0]] * 2, found.logged, found.options)
