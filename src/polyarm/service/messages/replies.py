"""What a caller gets back, in Python and over HTTP alike."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field

from polyarm.inference.stopping import Verdict

if TYPE_CHECKING:
    import polars as pl

Arm = str | int
ArmStatus = Literal["active", "paused", "retired"]
RewardStatus = Literal["accepted", "duplicate", "conflict", "late", "unknown"]


class Decision(BaseModel):
    id: str
    arm: Arm
    propensity: float


class Decisions(BaseModel):
    decisions: list[Decision]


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


class Interval(BaseModel):
    """An estimate and its 95% bounds, valid however often they are read. Null is not yet known."""

    value: float | None
    low: float | None
    high: float | None


class ArmReport(BaseModel):
    arm: Arm
    status: ArmStatus
    decisions: int
    count: int = Field(description="Settled decisions with a known reward.")
    value: float | None = Field(description="Their mean reward.")
    low: float | None
    high: float | None
    gap: float | None = Field(description="This arm less the leader, corrected for who saw which, and when.")
    gap_low: float | None
    gap_high: float | None


class Alarm(BaseModel):
    kind: Literal["sample_ratio", "rewards_stopped", "not_learned"]
    message: str


class Period(BaseModel):
    start: datetime
    decisions: list[int] = Field(description="For each arm, in the order of the report's arms.")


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

    verdict: Verdict
    winner: Arm | None
    leader: Arm | None
    concluded: Arm | None = Field(description="The arm that now gets all traffic.")
    explanation: str
    exact: bool = Field(description="False where unbounded rewards make the bounds asymptotic.")
    alarms: list[Alarm]
    arms: list[ArmReport]
    gain: Interval = Field(description="The reward for each decision beyond an even split's.")

    decisions: int
    settled: int
    compared: int = Field(description="The settled decisions on which the verdict rests.")
    waiting: int
    waiting_until: datetime | None = Field(description="When all that now wait will have counted.")
    period: float = Field(description="The length of each period of traffic, in seconds.")
    traffic: list[Period]

    @property
    def table(self) -> "pl.DataFrame":
        """One row for each arm."""
        import polars as pl

        numbers = dict.fromkeys(("value", "low", "high", "gap", "gap_low", "gap_high"), pl.Float64)
        rows = [arm.model_dump() for arm in self.arms]
        return pl.DataFrame(rows, schema_overrides=numbers, infer_schema_length=None)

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
