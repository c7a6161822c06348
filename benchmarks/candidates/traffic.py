"""Requests with a known truth, which every player meets with the same luck."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from polyarm.core.arrays import Floats


@dataclass
class Traffic:
    contexts: list[Any]
    # For each request, a dict from the names on offer to their features.
    offers: list[dict[Any, Any]]
    # Requests by places in the offer: each candidate's mean reward, and what it pays if it is seen.
    means: Floats
    rewards: Floats
    # What `Bandit` is made with. If this is set, the offers are not passed.
    arms: Any = None
    # The chance that each position of a slate is seen. With one, there is no slate.
    seen: tuple[float, ...] = (1.0,)
    # What a peer that knows the structure is told.
    told: dict[str, Any] = field(default_factory=dict)

    def earned(self, places: Any) -> Floats:
        """The mean reward at each request, given the places in its offer of the arms shown."""
        return np.take_along_axis(self.means, np.reshape(places, (len(self.means), -1)), axis=1) @ self.seen

    def best(self) -> Floats:
        return self.earned(np.argsort(-self.means, axis=1)[:, : len(self.seen)])

    def random(self) -> Floats:
        return self.means.mean(axis=1) * sum(self.seen)

    def looks(self) -> Any:
        """Requests by positions: was it seen?"""
        return np.random.default_rng(len(self.means)).random((len(self.means), len(self.seen))) < self.seen


def clicks(means: Floats, random: np.random.Generator) -> Floats:
    return 1.0 * (random.random(means.shape) < means)


def logistic(scores: Floats) -> Floats:
    return 1.0 / (1.0 + np.exp(-scores))


def with_noise(traffic: Traffic, seed: int) -> Traffic:
    """With ten fields that say nothing: six categories of 2 to 5,000 values, and four numbers.

    The context gets them all, unless the offers have features: then they get half, drawn anew for each request.
    """
    random, steps = np.random.default_rng([seed, 10]), len(traffic.contexts)
    sizes = {"n0": 2, "n1": 300, "n2": 12, "n3": 0, "n4": 0, "n5": 5000, "n6": 40, "n7": 5, "n8": 0, "n9": 0}

    def draw(names: list[str], rows: int) -> list[dict[str, Any]]:
        columns = [
            [f"v{v}" for v in random.integers(sizes[name], size=rows)]
            if sizes[name]
            else random.normal(size=rows).tolist()
            for name in names
        ]
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    names, offers = list(sizes), traffic.offers
    if traffic.arms is None and any(offers[0].values()):
        names, pool = names[5:], draw(names[:5], 50_000)
        picks = random.integers(len(pool), size=traffic.means.shape).tolist()
        offers = [
            {name: features | pool[pick] for (name, features), pick in zip(offer.items(), row, strict=True)}
            for offer, row in zip(offers, picks, strict=True)
        ]
    contexts = [(context or {}) | more for context, more in zip(traffic.contexts, draw(names, steps), strict=True)]
    return replace(traffic, contexts=contexts, offers=offers)
