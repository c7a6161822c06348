"""An experiment's arms. The log names an arm by its index here, which never changes."""

from functools import cached_property

from pydantic import BaseModel

from polyarm.core.errors import InputError, listed, shown
from polyarm.service import limits
from polyarm.service.messages.replies import Arm, ArmStatus, Event

_STATUS_AFTER: dict[str, ArmStatus] = {"pause_arm": "paused", "resume_arm": "active", "retire_arm": "retired"}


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

    def eligible(self, arms: list[Arm] | None) -> list[int]:
        """A caller's list less the arms that are paused or retired, so that pausing one breaks no caller."""
        if arms is None:
            return self.serving
        indexes = sorted(set(map(self.index, arms)))
        if len(indexes) < len(arms):
            raise InputError(f"An eligible arm is repeated in {listed(arms)}. Name each once.")
        if self.concluded is not None and self.concluded in indexes:
            return [self.concluded]
        if active := [index for index in indexes if self.statuses[index] == "active"]:
            return active
        raise InputError(f"None of {listed(arms)} is active. Resume one, or offer other arms.")

    def after(self, event: Event) -> "Roster":
        """The roster that an event leaves. One that makes no sense here is refused."""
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
