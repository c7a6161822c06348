"""A table of ratings as a bandit problem in which each step offers other items."""

import functools
import math
import warnings
from collections.abc import Hashable, Sequence

import numpy as np

from polyarm.core.errors import InputError, listed
from polyarm.core.numerics.random import Random
from polyarm.core.numerics.vectors import fill
from polyarm.core.problem import MOST_ARMS
from polyarm.environments.environment import CoinWorld, TableEnvironment, World
from polyarm.environments.rating_table import LEFT_OUT, RatingTable, read_ratings
from polyarm.environments.table_features import TableFeatures, shared


class ColumnsLeftOut(UserWarning):
    """`Ratings` was not told which columns to use, and did not use them all."""


class Ratings(TableEnvironment):
    """At each step a random user comes, `offered` of the items that they rated are on offer, and one pays its reward.

    Columns that are constant for each user are context, and those constant for each item are the arms' features.
    Others are left out, unless `features` lists all the columns to use. `columns` tells what became of each.

    With `liked`, a rating of at least that pays 1 at the first of the `rates`, and a lower one at the second.
    With `clicks`, a reward from 0 to 1 is the chance of being paid 1.

    >>> import polyarm as pa
    >>> table = {"user": [1, 1, 2, 2], "item": ["a", "b", "a", "b"], "stars": [5, 3, 5, 4], "age": [30, 30, 41, 41]}
    >>> ratings = Ratings(table, reward="stars", liked=5)
    >>> ratings.columns
    {'user': 'user', 'item': 'item', 'stars': 'reward', 'age': "user's feature"}
    >>> pa.simulate(pa.Always("b"), ratings, steps=10, runs=2).summary().select("reward", "regret").row(0)
    (0.0, 10.0)
    """

    user: str = "user"
    item: str = "item"
    reward: str = "reward"
    offered: int = 20
    features: Sequence[str] | None = None
    liked: float | None = None
    rates: Sequence[float] = (1, 0)
    clicks: bool = False
    encoding: str | None = None

    def check(self) -> None:
        for name in "user", "item", "reward":
            self.check_kind(name, str, "a column's name")
        self.check_number("offered", least=1, most=MOST_ARMS, whole=True)
        features = () if self.features is None else self.features
        if not isinstance(features, tuple) or not all(isinstance(name, str) for name in features):
            raise self.refuse("features", "a list of columns' names")
        self.check_number("liked", optional=True)
        self.check_rates("a liked item's, and the others'")
        if self.liked is None and self.rates != (1, 0):
            raise InputError("Ratings: rates are those of liked items and of the others, so give liked too.")
        self.check_kind("clicks", bool, "True or False")
        for doubt in self._ratings.doubts:
            warnings.warn(doubt, stacklevel=4)
        left_out = [name for name, role in self.columns.items() if role == LEFT_OUT]
        if left_out and self.features is None:
            message = (
                f"Ratings leaves out {listed(left_out)}: what varies within both a user and an item may give the "
                "reward away. To choose the columns yourself, list them in features=."
            )
            warnings.warn(message, ColumnsLeftOut, stacklevel=4)

    @functools.cached_property
    def _ratings(self) -> RatingTable:
        from polyarm.tables.reader import read_table

        table, liked = read_table(self.table, encoding=self.encoding), self.liked
        ratings = read_ratings(table, self.user, self.item, self.reward, self.features, self.clicks and liked is None)
        if liked is None:
            return ratings
        least, most = ratings.rewards.min(), ratings.rewards.max()
        if not least < liked <= most:
            raise self.refuse("liked", f"above the lowest rating, {least:g}, and at most the highest, {most:g}")
        return ratings._replace(rewards=np.where(ratings.rewards >= liked, *np.array(self.rates, float)))

    @property
    def columns(self) -> dict[str, str]:
        """How each of the table's columns is used."""
        return dict(self._ratings.roles)

    @property
    def names(self) -> tuple[Hashable, ...]:
        return tuple(self._ratings.features.names)

    @property
    def natural_steps(self) -> int:
        return self._ratings.items.size

    @property
    def contexts(self) -> float:
        return self._ratings.starts.size - 1

    @property
    def table_features(self) -> TableFeatures:
        return self._ratings.features

    def pays_clicks(self) -> bool:
        return self.clicks or self.liked is not None or bool(np.isin(self._ratings.rewards, (0, 1)).all())

    def start(self) -> World:
        return (RatingsClickWorld if self.pays_clicks() else RatingsWorld)(self._ratings, self.offered)


class RatingsWorld(World):
    """`rows` has the ratings on offer, in order. A place that is left empty has a mean of minus infinity."""

    def __init__(self, ratings: RatingTable, offered: int) -> None:
        super().__init__(min(offered, int(np.diff(ratings.starts).max())), features=1)
        self.starts, self.items, self.rewards, self.pairs = map(shared, ratings[:4])
        self.rows, self.size = np.zeros(self.means.size, np.int64), 0

    def step(self, rng: Random) -> None:
        user = rng.below(self.starts.size - 1)
        first, end = self.starts[user], self.starts[user + 1]
        self.x[0], self.size = user, 0
        # Floyd's sample without repeats (Bentley and Floyd, 1987), whose cost is the same however many they rated.
        for last in range(max(end - self.rows.size, first), end):
            self._add(last if end - first <= self.rows.size else first + rng.below(last - first + 1), last)
        fill(self.means, self.means.size, -math.inf)
        for place in range(self.size):
            self.means[place] = self.rewards[self.rows[place]]

    def _add(self, row: int, otherwise: int) -> None:
        """Put the row on offer or, if it is already, the other, which comes after them all."""
        place = self.size
        while place and self.rows[place - 1] > row:
            place -= 1
        if place and self.rows[place - 1] == row:
            place, row = self.size, otherwise
        for later in range(self.size, place, -1):
            self.rows[later] = self.rows[later - 1]
        self.rows[place] = row
        self.size += 1

    def reward(self, arm: int, rng: Random) -> float:
        return float(self.means[arm])

    def table_row(self) -> int:
        return int(self.x[0])

    def on_offer(self) -> int:
        return self.size

    def arm_at(self, place: int) -> int:
        return int(self.items[self.rows[place]])

    def pair_at(self, place: int) -> int:
        return int(self.pairs[self.rows[place]])


class RatingsClickWorld(CoinWorld, RatingsWorld):
    pass
