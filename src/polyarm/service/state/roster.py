"""An experiment's arms. The log names an arm by its index here, which never changes. An open catalogue has none."""

import json
from dataclasses import replace
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from polyarm.bandit.arms.names import offered_names
from polyarm.core.errors import InputError, listed, shown
from polyarm.service import limits
from polyarm.service.messages.replies import Arm, ArmStatus, Event
from polyarm.service.state.offer import Described, Offer

_STATUS_AFTER: dict[str, ArmStatus] = {"pause_arm": "paused", "resume_arm": "active", "retire_arm": "retired"}
# What to do there in place of each change.
_IN_AN_OPEN_CATALOGUE = {
    **dict.fromkeys(("add_arm", "resume_arm"), "Include the item in the arms of a decision."),
    **dict.fromkeys(("pause_arm", "retire_arm"), "Leave the item out of the arms of each decision."),
    **dict.fromkeys(("conclude", "reopen"), "It has no winner, and serves for as long as it is asked."),
}


class Roster(BaseModel, frozen=True):
    arms: list[Arm]
    statuses: list[ArmStatus]
    concluded: int | None = None

    @classmethod
    def of(cls, arms: list[Arm]) -> "Roster":
        if len(set(map(str, arms))) < len(arms):
            raise InputError(f"Arms must differ, even as text, but got {listed(arms)}.")
        return cls(arms=arms, statuses=["active"] * len(arms))

    @cached_property
    def open(self) -> bool:
        return not self.arms

    @cached_property
    def _by_text(self) -> dict[Arm, Arm]:
        return {str(arm): arm for arm in self.arms}

    @cached_property
    def indexes(self) -> dict[Arm, int]:
        return {arm: index for index, arm in enumerate(self.arms)}

    @cached_property
    def active(self) -> list[int]:
        return [index for index, status in enumerate(self.statuses) if status == "active"]

    @cached_property
    def kept(self) -> list[int]:
        """The arms that the learner knows: paused ones too, but not retired ones."""
        return [index for index, status in enumerate(self.statuses) if status != "retired"]

    @cached_property
    def serving(self) -> list[int]:
        """The arms among which a decision chooses, unless it names its own."""
        return self.active if self.concluded is None else [self.concluded]

    def index(self, arm: Arm) -> int:
        if arm not in self.indexes:
            raise InputError(f"There is no arm {shown(arm)}. The arms are {listed(self.arms)}.")
        return self.indexes[arm]

    def offer(self, arms: list[Arm] | dict[Arm, Any] | None, n: int | None = None) -> Offer:
        """A caller's arms, less those that are paused or retired, so that pausing one breaks no caller."""
        if arms is None and n is None:
            return self._usual_offer
        asked, offer = self._latest[0]
        if offer is not None and asked == (arms, n):
            return offer
        offer = self._open_offer(arms) if self.open else self._listed_offer(arms, n)
        if n is not None and n > offer.size:
            raise InputError(
                f"A slate of {n:,} needs as many arms, but only {offer.size:,} are eligible. Offer more, or lower n."
            )
        if not isinstance(arms, dict):
            self._latest[0] = (arms, n), offer
        return offer

    @cached_property
    def _usual_offer(self) -> Offer:
        return self._open_offer(None) if self.open else self._listed_offer(None, None)

    @cached_property
    def _latest(self) -> list[tuple[object, Offer | None]]:
        """The last list of names that was asked for, with its offer, as the next is often the same."""
        return [(None, None)]

    def _open_offer(self, arms: list[Arm] | dict[Arm, Any] | None) -> Offer:
        if arms is None:
            raise InputError(
                "This experiment is an open catalogue, with no arms of its own. "
                "Offer some in arms: a list of names, or each name with its features."
            )
        return Offer(offered_names(arms), features=_described(arms), logged=True)

    def _listed_offer(self, arms: list[Arm] | dict[Arm, Any] | None, n: int | None) -> Offer:
        active, features = self.active, None
        if arms is not None:
            # The keys of a JSON object are text, even where the arms are numbers.
            names = [self._by_text.get(arm, arm) for arm in arms] if isinstance(arms, dict) else arms
            indexes = sorted(set(map(self.index, names)))
            if len(indexes) < len(arms):
                raise InputError(f"An eligible arm is repeated in {listed(arms)}. Name each once.")
            if not (active := [index for index in indexes if self.statuses[index] == "active"]):
                raise InputError(f"None of {listed(arms)} is active. Resume one, or offer other arms.")
            features = dict(zip(names, arms.values(), strict=True)) if isinstance(arms, dict) else None
        if self.concluded is None or self.concluded not in active:
            return self._among(active, features, is_usual=arms is None)
        others = [index for index in active if index != self.concluded] if n and n > 1 else None
        winner = self._among([self.concluded], features, is_usual=arms is None)
        if not others:
            return winner
        below = self._among(others, features, is_usual=False)
        return replace(winner, below=below, logged=winner.logged or below.logged)

    def _among(self, indexes: list[int], features: dict[Arm, Any] | None, is_usual: bool) -> Offer:
        names = [self.arms[index] for index in indexes]
        described = _described({name: features[name] for name in names}) if features else None
        whole, compared = len(indexes) == len(self.kept), len(indexes) >= max(len(self.active), 2)
        listed = None if is_usual else json.dumps(indexes)
        return Offer(names, indexes, described, whole, compared, listed, described is not None)

    def after(self, event: Event) -> "Roster":
        """The roster that an event leaves. One that makes no sense here is refused."""
        if self.open:
            if advice := _IN_AN_OPEN_CATALOGUE.get(event.kind):
                raise InputError(f"{event.kind} needs listed arms, and this experiment is an open catalogue. {advice}")
            return self
        arms, statuses, concluded = self.arms, list(self.statuses), self.concluded
        arm = event.details.get("arm", "")
        if event.kind == "add_arm":
            self._check_new(arm)
            arms, statuses = [*arms, arm], [*statuses, "active"]
        elif event.kind in _STATUS_AFTER:
            if statuses[self.index(arm)] == "retired" and event.kind != "retire_arm":
                raise InputError(f"Arm {shown(arm)} is retired for good. Add an arm with a new name.")
            statuses[self.index(arm)] = _STATUS_AFTER[event.kind]
        elif event.kind == "conclude":
            concluded = self.index(arm)
        elif event.kind == "reopen":
            concluded = None
        if "active" not in statuses:
            raise InputError(f"{shown(arm)} is the last active arm. Add or resume another first.")
        if concluded is not None and statuses[concluded] != "active":
            raise InputError(f"Arm {shown(arm)} must be active for as long as it is the concluded winner.")
        return Roster(arms=arms, statuses=statuses, concluded=concluded)

    def _check_new(self, arm: Arm) -> None:
        if str(arm) in map(str, self.arms):
            raise InputError(f"There is already an arm {shown(arm)}. Pick another name.")
        if len(self.arms) >= limits.ARMS:
            raise InputError(f"An experiment holds at most {limits.ARMS:,} arms, retired ones included.")


def _described(arms: list[Arm] | dict[Arm, Any]) -> Described | None:
    if isinstance(arms, dict) and any(arms.values()):
        return {name: features or {} for name, features in arms.items()}
    return None
