"""An experiment's Bandit, and how far through the log it has learned."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from polyarm.bandit.bandit import Bandit
from polyarm.core.errors import InputError
from polyarm.core.text import specs_within
from polyarm.models.regressor.regressor import Regressor
from polyarm.service.messages.replies import Arm
from polyarm.service.state import contexts
from polyarm.service.state.latency_budget import LatencyBudget
from polyarm.service.state.roster import Roster
from polyarm.service.storage.connection import Row

# An arm, its propensity, and the least probability of any that was eligible.
Draw = tuple[Arm, float, float]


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

    def draw(self, context: Any, arms: list[Arm] | None, explore: float) -> Draw:
        context = contexts.parse_times(context)
        if context is None or self.taught:
            return self.bandit.draw(context, arms, explore)
        # A Bandit lays out its features by the first context that it meets. That must be the log's first,
        # on every replica, so a copy takes the decisions until then.
        if self._stand_in is None:
            self._stand_in = self.copy()
        return self._stand_in.draw(context, arms, explore)

    def learn(self, rows: list[Row], roster: Roster, form: str | None, default: float | None) -> None:
        """Take in settled rows of arm, reward, propensity and context."""
        usable = [
            (roster.arms[arm], default if reward is None else reward, context, propensity)
            for arm, reward, propensity, context in rows
            if roster.statuses[arm] != "retired" and (reward is not None or default is not None)
        ]
        if usable:
            started = time.thread_time()
            self._update(usable, form)
            self.budget.spend(time.thread_time() - started, len(usable))

    def _update(self, rows: list[Row], form: str | None) -> None:
        arms, rewards, texts, propensities = map(list, zip(*rows, strict=True))
        # Decisions from before the first context have every feature missing.
        given = None if form is None else [contexts.from_log(text or "{}") for text in texts]
        try:
            self.bandit.update_many(arms, rewards, given, propensities)
            self.taught, self._stand_in = True, None
        except InputError as error:
            # A row that the Bandit will not have (one context too many, say) must not block those after it.
            if len(rows) == 1:
                self.refused, self.refusal = self.refused + 1, str(error)
            else:
                self._update(rows[: len(rows) // 2], form)
                self._update(rows[len(rows) // 2 :], form)

    def warm_up(self, form: str | None) -> None:
        """Draw and learn once on a copy, so that nothing is compiled while a transaction is open."""
        copy = self.copy()
        examples: list[Any] = [None] if form is None else [{}, contexts.example_of(form)]
        for context in examples:
            with suppress(InputError):
                copy.update_many([copy.draw(context)[0]], [0.0], None if form is None else [context])
