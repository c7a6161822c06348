"""Contextual problems, drawn in full beforehand so that every player meets the same luck."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from polyarm.core.arrays import Floats

CLEAN = (1.0, 0.0)
CLICKS = (0.10, 0.02)


@dataclass(frozen=True)
class Stream:
    """One run of a problem. Every array has a row for each step."""

    raw: pl.DataFrame  # what polyarm is given
    prepared: Floats  # what peers are given: standardised numbers and one-hot categories
    means: Floats
    rewards: Floats
    noise: float  # the reward's sd, which only matched Thompson sampling is told
    prior: float  # likewise, the sd of a weight

    def regret(self, choices: list[int]) -> float:
        """The expected reward lost against each step's best arm, summed over steps."""
        earned = self.means[np.arange(len(choices)), choices]
        return float((self.means.max(axis=1) - earned).sum())


def prepare(table: pl.DataFrame) -> Floats:
    """Standardise numbers over the whole table, and spread categories into columns of 0 and 1."""
    columns = []
    for column in table:
        if column.dtype.is_numeric():
            values = column.to_numpy().astype(float)
            columns.append((values - values.mean()) / (values.std() or 1.0))
        else:
            columns.extend((column == level).to_numpy() for level in column.unique().sort())
    return np.column_stack(columns).astype(float)


def labelled(table: pl.DataFrame, steps: int, rates: tuple[float, float], seed: int) -> Stream:
    """Rows are contexts and labels are arms; the table is reshuffled for each pass."""
    random = np.random.default_rng(seed)
    passes = -(-steps // len(table))
    rows = np.concatenate([random.permutation(len(table)) for _ in range(passes)])[:steps]
    names, labels = np.unique(table["label"].to_numpy(), return_inverse=True)
    means = np.where(labels[rows, None] == np.arange(len(names)), *rates)
    rewards = (random.random(means.shape) < means).astype(float)
    features = table.drop("label")
    prepared = prepare(features)
    # What a linear model cannot explain is noise to it. The weights share the means' variance.
    prior = means.std() / np.sqrt(prepared.var(axis=0).sum())
    return Stream(features[rows], prepared[rows], means, rewards, rewards.std(), prior)


def linear(arms: int, features: int, steps: int, seed: int) -> Stream:
    """Normal contexts, normal weights that give each arm's mean a variance of 1, and unit noise."""
    random = np.random.default_rng(seed)
    prior = 1 / np.sqrt(features)
    contexts = random.normal(size=(steps, features))
    means = contexts @ random.normal(0, prior, (features, arms))
    rewards = means + random.normal(size=means.shape)
    return Stream(pl.DataFrame(contexts, orient="row"), contexts, means, rewards, 1.0, prior)


def shared_effect(arms: int, features: int, steps: int, seed: int) -> Stream:
    """As `linear`, but the context moves all arms together ten times as much as it moves them apart."""
    base = linear(arms + 1, features, steps, seed)
    means = base.means[:, :1] + 0.1 * base.means[:, 1:]
    return replace(base, means=means, rewards=means + (base.rewards - base.means)[:, 1:])


def revenue(arms: int, features: int, steps: int, seed: int) -> Stream:
    """One visitor in ten spends a log-normal amount, whose mean the context moves by up to 30%."""
    base, random = linear(arms, features, steps, seed), np.random.default_rng([seed, 2])
    means = 2 + 0.6 * np.tanh(base.means)
    rewards = means * 10 * (random.random(means.shape) < 0.1) * random.lognormal(-0.5, 1, means.shape)
    return replace(base, means=means, rewards=rewards, noise=rewards.std(), prior=means.std() * base.prior)


def irrelevant(arms: int, features: int, steps: int, seed: int) -> Stream:
    """Rates from U(0, 1), with features that have nothing to do with them."""
    random = np.random.default_rng(seed)
    means = np.tile(random.random(arms), (steps, 1))
    rewards = (random.random(means.shape) < means).astype(float)
    contexts = random.normal(size=(steps, features))
    raw = pl.DataFrame(contexts, orient="row")
    return Stream(raw, contexts, means, rewards, 0.5, 0.3 / np.sqrt(features))


def swinging(stream: Stream, factors: Floats, seed: int) -> Stream:
    """A stream of clicks, with all its rates multiplied by each step's factor."""
    means = stream.means * factors[:, None]
    return replace(stream, means=means, rewards=1.0 * (np.random.default_rng([seed, 3]).random(means.shape) < means))


def with_wild_reward(stream: Stream, step: int, value: float) -> Stream:
    rewards = stream.rewards.copy()
    rewards[step] = value
    return replace(stream, rewards=rewards)


def with_placeholder(stream: Stream, step: int) -> Stream:
    """The first feature is 999999 at this step."""
    return replace(stream, raw=stream.raw.with_columns(stream.raw.to_series(0).clone().scatter(step, 999_999)))


def read_tables(folder: Path) -> dict[str, pl.DataFrame]:
    """The tables in a folder, by name. Each has a column `label`."""
    return {
        path.name.split(".")[0]: pl.read_csv(path, infer_schema_length=None) for path in sorted(folder.glob("*.csv*"))
    }
