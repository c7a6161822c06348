"""Logs of slates whose true values are known, written by a real bandit's `draw_slate`."""

import functools
import json
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

import polyarm as pa
from benchmarks.coverage_logs import Trial

#: The chance that each position is seen.
SEEN = np.array([1.0, 0.6, 0.35])
ARMS, ITEMS, VISITS = 6, 400, 500
#: The shares that the logger and the second candidate spread evenly.
LOGGER_EXPLORES, CANDIDATE_EXPLORES = 0.4, 0.3


@dataclass(frozen=True)
class Visit:
    context: dict
    #: None where the arms are always the same.
    offer: dict | None
    #: Each arm's chance of a click, once it is seen.
    means: dict


@dataclass(frozen=True)
class Shop:
    """A log's visits are drawn from these with replacement, so a policy's true value is an exact mean."""

    visits: list[Visit]
    offers: bool

    def bandit(self, policy, rows=0):
        """After so many random choices."""
        bandit, random = pa.Bandit(None if self.offers else ARMS, policy, seed=0), np.random.default_rng(rows)
        for visit in random.choice(self.visits, rows):
            arm = list(visit.means)[random.integers(ARMS)]
            reward = float(random.random() < visit.means[arm])
            bandit.update(arm, reward, visit.context, features=visit.offer and visit.offer[arm])
        return bandit

    def greedy_value(self, bandit, explore):
        """By hand: the arms in order of their values or, with probability `explore`, in any order."""
        total = 0.0
        for visit in self.visits:
            values = bandit.values(visit.context, visit.offer)
            best = [visit.means[arm] for arm in sorted(values, key=values.get, reverse=True)[: len(SEEN)]]
            total += (1 - explore) * np.mean(SEEN * best) + explore * SEEN.mean() * np.mean([*visit.means.values()])
        return total / len(self.visits)


@functools.cache
def setting(offers: bool):
    """The shop, two candidates with their values, and a logger that does not learn with its value."""
    random = np.random.default_rng(1)
    items, visits = random.normal(size=(ITEMS if offers else ARMS, 2)), []
    for taste in random.normal(size=VISITS):
        arms = random.choice(len(items), ARMS, replace=False).tolist()
        means = {arm: special.expit(-1 + 0.5 * items[arm, 0] + 0.5 * items[arm, 1] * taste) / 1.1 for arm in arms}
        offer = {arm: {"score": items[arm, 0], "style": items[arm, 1]} for arm in arms}
        visits.append(Visit({"taste": taste}, offer if offers else None, {arm: min(means[arm], 0.55) for arm in arms}))
    shop, model = Shop(visits, offers), pa.Sparse() if offers else pa.Linear()
    first = shop.bandit(pa.Greedy(model), 1500)
    second = shop.bandit(pa.Floor(pa.Greedy(model), CANDIDATE_EXPLORES), 200)
    logger = shop.bandit(pa.Softmax(0.1, model=model), 300)
    logged = np.mean([_value(logger, visit) for visit in visits * 10])
    values = [shop.greedy_value(first, 0), shop.greedy_value(second, CANDIDATE_EXPLORES)]
    return shop, [first, second], values, logger, logged


def _value(logger, visit, explore=LOGGER_EXPLORES):
    total = 0.0
    for position, seen in enumerate(SEEN, 1):
        for arm, chance in logger.probabilities(visit.context, visit.offer, position).items():
            total += seen * visit.means[arm] * ((1 - explore) * chance + explore / ARMS)
    return total / len(SEEN)


def trial(random, offers: bool, learner=None, explore: float = LOGGER_EXPLORES, slates: int = 700) -> Trial:
    """No column names the slates. A visitor's mood moves all the clicks of a slate together."""
    shop, candidates, values, logger, logged = setting(offers)
    if learns := learner is not None:
        logger, logged = shop.bandit(learner), 0.0
    logger.reseed(int(random.integers(2**32)))
    rows = []
    for visit in random.choice(shop.visits, slates):
        slate = logger.draw_slate(visit.context, len(SEEN), visit.offer, explore)
        logged += _value(logger, visit, explore) / slates if learns else 0.0
        mood, offer = random.choice([0.2, 1.8]), visit.offer and json.dumps(visit.offer)
        for position, (arm, propensity, _) in enumerate(slate, 1):
            reward = float(random.random() < mood * SEEN[position - 1] * visit.means[arm])
            row = {"arm": arm, "reward": reward, "propensity": propensity, "position": position, "offer": offer}
            rows.append(visit.context | row)
            if learns:
                logger.update(arm, reward, visit.context, propensity, visit.offer and visit.offer[arm], position)
    options = {"context": "taste", "position": "position", "eligible": "offer" if offers else None, "adaptive": learns}
    return Trial(pl.DataFrame(rows), candidates, values, logged, options)
