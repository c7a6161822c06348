"""An experiment in memory. All of it follows from the log, so any copy can be thrown away and made again."""

from dataclasses import dataclass, field, replace

from pydantic import BaseModel

from polyarm.bandit.bandit import Bandit
from polyarm.core.errors import InputError
from polyarm.inference.stopping import Evidence
from polyarm.service import clock
from polyarm.service.messages.replies import Arm, Event, FixedSettings
from polyarm.service.state import contexts
from polyarm.service.state.catalogue_figures import CatalogueFigures
from polyarm.service.state.kinds import Kinds
from polyarm.service.state.learner import COLUMNS, Learner
from polyarm.service.state.novelty import Use
from polyarm.service.state.packing import packed, unpacked
from polyarm.service.state.roster import Roster
from polyarm.service.state.settled_rewards import SettledRewards
from polyarm.service.state.traffic import Traffic
from polyarm.service.storage.connection import Connection
from polyarm.service.storage.decisions import pages
from polyarm.service.storage.events import read_events, read_first_bandit
from polyarm.service.storage.heads import Head, not_found
from polyarm.service.storage.snapshots import read_snapshot, write_snapshot


class _Snapshot(BaseModel):
    """These names, and those in `Roster` and `Traffic`, are the store's format."""

    events: int
    terms: FixedSettings
    roster: Roster
    form: str | None
    traffic: Traffic
    learned: int
    taught: bool
    refused: int
    refusal: str
    uses: list[Use] = []


@dataclass
class ExperimentState:
    key: int
    events: int
    settings: FixedSettings
    roster: Roster
    form: str | None
    learner: Learner
    rewards: SettledRewards
    traffic: Traffic
    # For an open catalogue, whose `rewards` and `traffic` count all items as one arm.
    catalogue: CatalogueFigures | None = None
    uses: list[Use] = field(default_factory=list)
    kinds: Kinds = field(default_factory=Kinds)
    snapshot_bytes: int = 0

    @classmethod
    def first(cls, key: int, created: Event, saved: bytes | None) -> "ExperimentState":
        details = created.details
        settings, roster = FixedSettings.model_validate(details), Roster.of(details["arms"])
        if saved is None:
            described = map(contexts.parse_times, details["features"] or ())
            arms = dict(zip(roster.arms, described, strict=True)) if details["features"] else roster.arms
            bandit = Bandit(arms or None, details["policy"])
        else:
            bandit = Bandit.from_bytes(saved)
        scale = settings.reward_range or (0.0, 1.0), settings.explore
        rewards, catalogue = SettledRewards(Evidence(*scale)), CatalogueFigures.empty(*scale) if roster.open else None
        rewards.restart_comparison(len(roster.arms) or 1, decided=0)
        return cls(key, created.number, settings, roster, None, Learner(bandit), rewards, Traffic(), catalogue)

    @property
    def reward_range(self) -> tuple[float, float]:
        """The rewards that both the experiment and its policy accept."""
        return self.settings.reward_range or self.learner.reward_range

    @property
    def wait_microseconds(self) -> int:
        return round(self.settings.wait * clock.SECOND)

    @property
    def example_arms(self) -> list[Arm] | None:
        """For a draw that is only a rehearsal."""
        return ["example"] if self.roster.open else None

    @property
    def needs_hashing(self) -> bool:
        return "offered_features" in self.uses or ("long_vectors" in self.uses and self.learner.bandit.policy.offers)

    def is_current(self, head: Head) -> bool:
        """False once the experiment has been changed, or deleted and made again, behind this state's back."""
        return (self.key, self.events) == (head.key, head.events)

    def lag(self, head: Head) -> int:
        """How many rows the report's figures have yet to read."""
        return head.decided - self.traffic.counted + head.settled - self.rewards.tallied

    def learn(self, database: Connection, head: Head) -> None:
        learner = self.learner
        for rows in pages(database, self.key, COLUMNS, learner.learned, head.settled):
            learner.learn(rows, self.roster, self.form, self.settings.default_reward)
        learner.learned = max(learner.learned, head.settled)

    def read_features(self, database: Connection, head: Head) -> None:
        if head.features and len(self.kinds) < head.features:
            self.kinds = Kinds.read(database, head)

    def update_figures(self, database: Connection, head: Head) -> None:
        """Bring the report's figures up to date. A decision needs only `learn`, so this can wait."""
        self.rewards.catch_up(database, head, self.settings.default_reward)
        self.traffic.catch_up(database, head)
        if self.catalogue:
            self.catalogue.catch_up(database, head, self.settings.default_reward)

    def catch_up(self, database: Connection, head: Head) -> None:
        self.learn(database, head)
        self.update_figures(database, head)

    def apply(self, event: Event) -> None:
        """Make a change, on a state that has caught up with the log as far as that change."""
        before, self.roster, self.events = self.roster, self.roster.after(event), event.number
        bandit, arm = self.learner.bandit, event.details.get("arm")
        if event.kind == "add_arm":
            bandit.add_arm(arm, contexts.parse_times(event.details["features"]))
        elif len(self.roster.kept) < len(before.kept):
            bandit.remove_arm(arm)
        elif event.kind == "set_policy":
            self.learner = Learner(bandit.untrained(event.details["policy"]))
        self.take_up(event.details.get("uses", []))
        if len(self.roster.active) > len(before.active):
            self.rewards.restart_comparison(len(self.roster.arms) - len(before.arms), event.decided)

    def take_up(self, uses: list[Use]) -> None:
        self.uses = sorted({*self.uses, *uses})
        if self.needs_hashing:
            self.learner.take_up_offers()

    def save(self, database: Connection, head: Head, bandit: bytes | None = None) -> None:
        """`bandit` is the learner's bytes, if they were made before the transaction."""
        self.update_figures(database, head)
        snapshot = _Snapshot(terms=self.settings, **vars(self), **vars(self.learner))
        parts = [snapshot.model_dump_json().encode(), packed(self.rewards), bandit or self.learner.bandit.to_bytes()]
        parts += self.catalogue.to_parts() if self.catalogue else []
        write_snapshot(database, self.key, parts)
        head.saved, self.snapshot_bytes = head.decided + head.settled, sum(map(len, parts))

    @classmethod
    def load(cls, database: Connection, head: Head) -> "ExperimentState":
        """The latest snapshot, which is a bounded number of rows behind the log."""
        text, arrays, bandit, *figures = parts = read_snapshot(database, head)
        saved = _Snapshot.model_validate_json(text)
        try:
            learner = Learner(Bandit.from_bytes(bandit), saved.learned, saved.taught, saved.refused, saved.refusal)
        except InputError:
            # A user's rule has been edited since, say. The log is the truth.
            return replay(database, head)
        rewards = unpacked(SettledRewards, arrays)
        state = cls(head.key, saved.events, saved.terms, saved.roster, saved.form, learner, rewards, saved.traffic)
        state.catalogue = CatalogueFigures.from_parts(*figures) if figures else None
        state.uses, state.snapshot_bytes = saved.uses, sum(map(len, parts))
        return state

    def make_ready(self) -> None:
        """Before this state serves. Fresh entropy keeps replicas and restarts from repeating a draw."""
        self.learner.bandit.reseed(None)
        self.learner.warm_up(self.form, self.example_arms, "slates" in self.uses)

    def check_policy_fits(self) -> None:
        """Refuse a policy that could not learn from what this experiment accepts."""
        bandit, default = self.learner.bandit, self.settings.default_reward
        (least, most), (low, high) = bandit.reward_range, self.reward_range
        if low < least or high > most:
            raise InputError(
                f"{bandit.policy!r} takes rewards from {least:g} to {most:g}, "
                f"but reward_range is {low:g} to {high:g}. Choose another model, or a narrower range."
            )
        if default is not None and not low <= default <= high:
            raise InputError(
                f"default_reward is {default:g}, but rewards must lie from {low:g} to {high:g}. "
                "Give a default in that range, or None for unknown."
            )
        if self.form is not None:
            self.learner.copy().draw(contexts.example_of(self.form), self.example_arms)


def replay(database: Connection, head: Head, then: Event | None = None) -> ExperimentState:
    """The state that the log alone gives, with no snapshot; and with one more event, if given."""
    events = read_events(database, head) + ([then] if then else [])
    if not events or events[0].number != 1:
        raise not_found(head.name)
    state = ExperimentState.first(head.key, events[0], read_first_bandit(database, head.key))
    # The learner is told from the start what requests will bring, and learns under the last policy only.
    state.form = next((event.details["form"] for event in events if event.kind == "use_context"), None)
    retrained = max((event.number for event in events if event.kind == "set_policy"), default=0)
    uses = [use for event in events for use in event.details.get("uses", [])]
    state.take_up([] if retrained else uses)
    for event in events[1:]:
        there = replace(head, decided=event.decided, settled=event.settled)
        if event.number > retrained:
            state.catch_up(database, there)
        state.apply(event)
        if event.number == retrained:
            state.take_up(uses)
    state.catch_up(database, head)
    return state
