"""What a caller gets back, in Python and over HTTP alike."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from polyarm.core.arrays import Floats
from polyarm.inference.stopping import Verdict

if TYPE_CHECKING:
    import polars as pl

Arm = str | int
ArmStatus = Literal["active", "paused", "retired"]
RewardStatus = Literal["accepted", "duplicate", "conflict", "late", "unknown"]


class Decision(BaseModel):
    id: str
    arm: Arm
    propensity: float = Field(description="The probability of this arm; in a slate, of this arm at this position.")
    position: int | None = Field(default=None, description="From 1 at the top of a slate. A single decision has none.")


class Slate(BaseModel):
    id: str = Field(description="The request's id. A reward goes to the id of one of the decisions.")
    decisions: list[Decision] = Field(description="From the top.")


Answer = Decision | Slate


class Decisions(BaseModel):
    decisions: list[Answer] = Field(description="A slate for each request that gave `n`.")


class Receipt(BaseModel):
    status: RewardStatus


class Receipts(BaseModel):
    statuses: list[RewardStatus]


class Event(BaseModel):
    """A change to an experiment, and where in the log it fell."""

    number: int
    time: datetime
    kind: str
    details: dict[str, Any]
    decided: int = Field(description="The number of the last decision made before it.")
    settled: int = Field(description="The number of the last decision settled before it.")


class Events(BaseModel):
    events: list[Event]


class Listing(BaseModel):
    name: str
    created: datetime
    decisions: int


class Listings(BaseModel):
    experiments: list[Listing]


def known(numbers: Floats) -> Any:
    """As lists, with None for what is not finite, and no negative zero."""
    found = (numbers + 0.0).astype(object)
    found[~np.isfinite(numbers)] = None
    return found.tolist()


class Interval(BaseModel):
    """An estimate and its 95% bounds, valid however often they are read. Null is not yet known."""

    value: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, numbers: Floats) -> "Interval":
        value, low, high = known(numbers)
        return cls(value=value, low=low, high=high)


class ArmReport(BaseModel):
    arm: Arm
    status: ArmStatus
    decisions: int
    count: int = Field(description="Settled decisions with a known reward. Of a slate, only the top counts.")
    value: float | None = Field(description="Their mean reward.")
    low: float | None
    high: float | None
    gap: float | None = Field(description="This arm less the leader, corrected for who saw which, and when.")
    gap_low: float | None
    gap_high: float | None


class ItemReport(BaseModel):
    """One of an open catalogue's leading items."""

    arm: Arm
    decisions: int = Field(description="Its settled decisions with a known reward, at any position.")
    earned: float = Field(description="The sum of their rewards.")
    count: int = Field(description="Those of them that were single, or at the top of a slate.")
    value: float | None = Field(description="The mean reward of these.")
    low: float | None
    high: float | None


class Alarm(BaseModel):
    kind: Literal["sample_ratio", "rewards_stopped", "not_learned"]
    message: str


class Period(BaseModel):
    start: datetime
    decisions: list[int] = Field(
        description="For each arm, in the order of the report's arms. An open catalogue has one total."
    )


class FixedSettings(BaseModel):
    """The settings that give the log its meaning, and so never change."""

    wait: float
    default_reward: float | None
    explore: float
    margin: float | None
    reward_range: tuple[float, float] | None
    rewards: Literal["first", "sum"]
    simulated: bool


class Report(FixedSettings):
    """An experiment: its settings, what it has found, and whether it can stop."""

    name: str
    policy: str
    context: str | None = Field(description="The form of context that its decisions carry, if any.")
    open: bool = Field(default=False, description="True for an open catalogue, which has `items` and no `arms`.")

    verdict: Verdict | None = Field(description="Null for an open catalogue, where no arm can win.")
    winner: Arm | None
    leader: Arm | None
    concluded: Arm | None = Field(description="The arm that now gets all traffic.")
    explanation: str
    exact: bool = Field(description="False where unbounded rewards make the bounds asymptotic.")
    alarms: list[Alarm]
    arms: list[ArmReport]
    items: list[ItemReport] = Field(default=[], description="The open catalogue's items that have earned the most.")
    gain: Interval = Field(description="The reward for each decision beyond a random choice among the same arms.")
    relative_gain: Interval | None = Field(
        default=None, description="For an open catalogue, the gain as a share of what a random choice earns."
    )

    decisions: int
    settled: int
    compared: int = Field(
        description="The settled decisions on which the verdict rests, or the requests behind an open catalogue's gain."
    )
    waiting: int
    waiting_until: datetime | None = Field(description="When all that now wait will have counted.")
    period: float = Field(description="The length of each period of traffic, in seconds.")
    traffic: list[Period]

    @property
    def table(self) -> "pl.DataFrame":
        """One row for each arm, or for each of an open catalogue's leading items."""
        import polars as pl

        fields = (ItemReport if self.open else ArmReport).model_fields
        numbers = {name: pl.Float64 for name, field in fields.items() if field.annotation == float | None}
        rows = [each.model_dump() for each in self.items or self.arms]
        return pl.DataFrame(rows, list(fields), schema_overrides=numbers, infer_schema_length=None)

    def __repr__(self) -> str:
        import polars as pl

        alarms = "".join(f"\nAlarm: {alarm.message}" for alarm in self.alarms)
        waiting = f"Decisions: {self.settled:,} settled and {self.waiting:,} waiting"
        if self.waiting_until:
            waiting += f", to count by {self.waiting_until:%Y-%m-%d %H:%M:%S} UTC"
        with pl.Config(
            tbl_cols=-1,
            tbl_width_chars=160,
            float_precision=4,
            tbl_hide_column_data_types=True,
            tbl_hide_dataframe_shape=True,
        ):
            return f"{self.name}: {self.explanation}\n{waiting}.{alarms}\n{self.table}"

    __str__ = __repr__


class Problem(BaseModel):
    detail: str
