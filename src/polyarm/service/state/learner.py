"""An experiment's Bandit, and how far through the log it has learned."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic_core import from_json

from polyarm.bandit.bandit import Bandit
from polyarm.core.errors import InputError
from polyarm.core.text import specs_within
from polyarm.models.regressor.regressor import Regressor
from polyarm.service.messages.replies import Arm
from polyarm.service.state import contexts
from polyarm.service.state.latency_budget import LatencyBudget
from polyarm.service.state.offer import Offer
from polyarm.service.state.roster import Roster
from polyarm.service.storage.connection import Row

# An arm, its propensity, and the least probability of any that was eligible.
Draw = tuple[Arm, float, float]
COLUMNS = "arm, item, reward, propensity, context, features, position"


@dataclass
class Learner:
    bandit: Bandit
    learned: int = 0
    # Whether it has learned from any row at all; how many it refused, and why it refused the last.
    taught: bool = False
    refused: int = 0
    refusal: str = ""
    _stand_in: Bandit | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        # Learning then depends on the log alone, not on which decisions this replica happened to make.
        self.bandit.in_order = True
        self.bandit.warns = False  # An experiment has `default_reward` for the failures.
        self.lock = threading.Lock()
        self.budget = LatencyBudget(
            always_slow=any(isinstance(spec, Regressor) for spec in specs_within(self.bandit.policy))
        )

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        return self.bandit.reward_range

    def copy(self) -> Bandit:
        bandit = Bandit.from_bytes(self.bandit.to_bytes())
        bandit.reseed(None)
        return bandit

    @property
    def hashes(self) -> bool:
        """Whether it takes offers. Such a Bandit fixes a feature's kind at first sight, even in a draw."""
        return self.bandit.arm_features is not None

    def take_up_offers(self) -> None:
        """Make it one that takes offers now, so that the moment does not depend on which replica was asked."""
        bandit = self.bandit
        check_takes_offers(bandit)
        if not self.hashes:
            # A missing value adds no feature.
            bandit.values(None if bandit.features is None else {}, {bandit.arms[0]: {"": None}})

    def draw(self, context: Any, offer: Offer, n: int | None, explore: float) -> list[Draw]:
        bandit, context = self.bandit, context and contexts.parse_times(context)
        if context is not None and not self.taught:
            # A Bandit lays out its features by the first context that it meets. That must be the log's first,
            # on every replica, so a copy takes the decisions until then.
            bandit = self._stand_in = self._stand_in or self.copy()
        if n is None:
            return [bandit.draw(context, _arms_of(offer), explore)]
        if offer.below is None:
            return bandit.draw_slate(context, n, _arms_of(offer), explore)
        top = bandit.draw(context, _arms_of(offer), explore)
        return [top, *bandit.draw_slate(context, n - 1, _arms_of(offer.below), explore)]

    def learn(self, rows: list[Row], roster: Roster, form: str | None, default: float | None) -> None:
        """Take in settled rows of `COLUMNS`."""
        usable = [
            (roster.arms[arm] if item is None else from_json(item), default if reward is None else reward, *rest)
            for arm, item, reward, *rest in rows
            if (item or roster.statuses[arm] != "retired") and (reward is not None or default is not None)
        ]
        if usable:
            started = time.thread_time()
            self._update(usable, form)
            self.budget.spend(time.thread_time() - started, len(usable))

    def _update(self, rows: list[Row], form: str | None) -> None:
        arms, rewards, propensities, texts, offered, positions = map(list, zip(*rows, strict=True))
        # Decisions from before the first context have every feature missing.
        given = None if form is None else [contexts.from_log(text or "{}") for text in texts]
        features = [text and contexts.from_log(text) for text in offered] if any(offered) else None
        try:
            self.bandit.update_many(arms, rewards, given, propensities, features, positions if any(positions) else None)
            self.taught, self._stand_in = True, None
        except InputError as error:
            # A row that the Bandit will not have (one context too many, say) must not block those after it.
            if len(rows) == 1:
                self.refused, self.refusal = self.refused + 1, str(error)
            else:
                self._update(rows[: len(rows) // 2], form)
                self._update(rows[len(rows) // 2 :], form)

    def warm_up(self, form: str | None, arms: list[Arm] | None = None, slates: bool = False) -> None:
        """Draw and learn once on a copy, so that nothing is compiled while a transaction is open."""
        copy = self.copy()
        examples: list[Any] = [None] if form is None else [{}, contexts.example_of(form)]
        for context in examples:
            with suppress(InputError):
                arm = copy.draw(context, arms)[0]
                copy.update_many([arm], [0.0], None if form is None else [context])
                if slates:
                    copy.draw_slate(context, 1, arms)
                    copy.update(arm, 0.0, context, position=1)
                    copy.update(arm, 0.0, context, propensity=1.0)


def check_takes_offers(bandit: Bandit) -> None:
    if not bandit.policy.offers:
        raise InputError(
            f"{bandit.policy!r} cannot use the features that arms are offered with. "
            "Offer names alone, or use Auto() or a rule with model=Sparse()."
        )


def _arms_of(offer: Offer) -> Any:
    """As a Bandit takes them."""
    if offer.features:
        return dict(zip(offer.features, map(contexts.parse_times, offer.features.values()), strict=True))
    return None if offer.whole else offer.names
