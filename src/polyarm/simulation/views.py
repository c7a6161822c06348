"""A table's step in the form that one learner reads: a request, or a vector and the eligible arms."""

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.jit.options import outlined
from polyarm.core.numerics.vectors import copy
from polyarm.core.problem import Room
from polyarm.core.state import State
from polyarm.environments.environment import World
from polyarm.environments.table_features import Parts, Requests, shared
from polyarm.features.hashed.requests import ARMS, ENTRY, LENGTH
from polyarm.simulation.run import Run, WeightedRun


class View(State):
    """`x` stands for the context, and `arms` has the learner's number for each place on offer."""

    def __init__(self, features: int, places: int) -> None:
        self.x, self.arms = np.zeros(features), np.arange(places)

    def look(self, world: World) -> None:
        raise NotImplementedError


class NamedView(View):
    """For a learner that has an arm for each item."""

    def __init__(self, contexts: Floats, places: int) -> None:
        super().__init__(contexts.shape[1], places)
        self.contexts = shared(contexts)

    def look(self, world: World) -> None:
        copy(self.contexts[world.table_row()], self.x)
        for place in range(world.on_offer()):
            self.arms[place] = world.arm_at(place)


class RequestView(View):
    """Joins the parts as `RequestEncoder.request` does."""

    def __init__(self, requests: Requests, room: Room, places: int) -> None:
        super().__init__(room.length, places)
        self.x[:ENTRY] = np.frombuffer(requests.encoder.request(b"", []))
        self.contexts, self.items, self.pairs = map(_Parts, (requests.contexts, requests.arms, requests.pairs))

    @outlined
    def look(self, world: World) -> None:
        end = self.contexts.append(world.table_row(), self.x, ENTRY)
        for place in range(world.on_offer()):
            end = self.items.append(world.arm_at(place), self.x, end)
            if self.pairs.numbers.size:
                end = self.pairs.append(world.pair_at(place), self.x, end)
        self.x[LENGTH], self.x[ARMS] = end, world.on_offer()


class _Parts(State):
    def __init__(self, parts: Parts) -> None:
        self.numbers, self.starts = map(shared, parts)

    def append(self, part: int, request: Floats, end: int) -> int:
        """Returns the request's new end."""
        numbers = self.numbers[self.starts[part] : self.starts[part + 1]]
        copy(numbers, request[end : end + numbers.size])
        return int(end + numbers.size)


class ViewedRun(Run):
    """One whose learner sees the world through a `View`. `arm` is a place on offer."""

    seen: View

    def look(self) -> None:
        self.seen.look(self.world)

    def choose(self, arms: Ints) -> None:
        eligible = self.seen.arms[: self.world.on_offer()]
        chosen, self.arm = self.ask(self.seen.x, eligible), -1
        for place in range(eligible.size):
            if eligible[place] == chosen:
                self.arm = place

    def announce(self, arm: int) -> None:
        self.learner.chosen(self.seen.x, self.seen.arms[arm])

    def learn(self, arm: int, reward: float) -> None:
        self.post.send(self.learner, self.seen.x, self.seen.arms[arm], reward, self.propensity)

    def values(self, arms: Ints, out: Floats) -> int:
        size = self.world.on_offer()
        self.learner.values(self.seen.x, self.seen.arms[:size], out[:size])
        return size


class WeightedViewedRun(ViewedRun, WeightedRun):
    pass
