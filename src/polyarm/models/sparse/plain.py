"""`Sparse` on a problem whose contexts are plain vectors, and whose arms are fixed."""

from collections.abc import Callable

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.problem import Problem, Room
from polyarm.features.hashed import requests
from polyarm.features.hashed.requests import AMOUNT, ENTRY, FIRST_TERM, KEY, KIND, NUMBER_TERMS, TERM
from polyarm.models.model import Beliefs

# About as many slots as the weights of one arm and one number take.
_SLOTS_EACH = 64


class PlainBeliefs(Beliefs):
    """Writes each context and its arms out as a request. An arm is named by a number that it gets when first taught."""

    axes = {"names": "arms"}

    def __init__(self, start: Callable[[int, Room], Beliefs], problem: Problem) -> None:
        features, length = problem.features, ENTRY * (1 + problem.features + problem.arms)
        slots = max(_SLOTS_EACH * (len(problem.first_names or problem.names) + 8) * (features + 1), 4096)
        room = Room(length, ENTRY * (1 + features), FIRST_TERM + NUMBER_TERMS * features, FIRST_TERM, 0, 0, slots)
        self.inner, self.names, self.named = start(problem.arms, room), np.zeros(problem.arms), 0.0
        self._request, self._features = np.zeros(length), features
        self._places, self._only = np.zeros(problem.arms, np.int64), np.zeros(1, np.int64)

    def _enter(self, number: int, kind: int, term: int, key: float, amount: float) -> None:
        entry = self._request[ENTRY * (1 + number) :]
        entry[KIND], entry[TERM], entry[KEY], entry[AMOUNT] = kind, term, key, amount

    def _write(self, x: Floats, arms: Ints) -> None:
        request, features = self._request, self._features
        request[requests.LENGTH], request[requests.ARMS] = ENTRY * (1 + features + arms.size), arms.size
        for j in range(features):
            self._enter(j, requests.NUMBER, FIRST_TERM + NUMBER_TERMS * j, 0.0, x[j])
        for i in range(arms.size):
            self._enter(features + i, requests.NAME, requests.NAME_TERM, self.names[arms[i]], 1.0)
            self._places[arms[i]] = i

    def consider(self, x: Floats, arms: Ints) -> None:
        self._write(x, arms)
        self.inner.consider(self._request, arms)

    def update(self, x: Floats, arm: int, reward: float) -> None:
        if self.names[arm] == 0.0:
            self.names[arm] = self.named = self.named + 1.0
        self._only[0] = arm
        self._write(x, self._only)
        self.inner.update(self._request, 0, reward)

    def mean(self, arm: int) -> float:
        return self.inner.mean(self._places[arm])

    def width(self, arm: int) -> float:
        return self.inner.width(self._places[arm])

    def noise(self) -> float:
        return self.inner.noise()

    def count(self, arm: int) -> float:
        return self.inner.record_of(self.names[arm])[0]  # type: ignore[attr-defined, no-any-return]
