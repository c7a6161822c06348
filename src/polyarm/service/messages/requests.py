"""What a caller may ask. The same models check a Python call and an HTTP body, and make the OpenAPI page."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, RootModel

from polyarm.service import limits
from polyarm.service.messages.fields import (
    Context,
    Features,
    Flag,
    Label,
    Message,
    Name,
    Number,
    Policy,
    expecting,
    seconds,
)
from polyarm.service.messages.offers import Arms, OfferedArms

# Ids and units are text, so that user 7 and user "7" are one user.
if TYPE_CHECKING:
    Key = str
else:
    Key = Annotated[Label, AfterValidator(str)]
LogFormat = Literal["csv", "parquet"]


class Settings(Message):
    """A new experiment."""

    name: Name
    arms: (
        Arms
        | Annotated[dict[Label, Features], Field(min_length=1, max_length=limits.ARMS)]
        | Annotated[int, Field(strict=True, ge=1, le=limits.ARMS)]
        | None
    ) = Field(
        default=None,
        description="Names, names with features, or a count. With none, each request offers its own.",
        examples=[["a", "b"]],
    )
    policy: Policy | None = Field(default=None, description="Auto() if left out.")
    wait: Annotated[
        float,
        Field(strict=True, gt=0, le=limits.WAIT_SECONDS),
        BeforeValidator(seconds, json_schema_input_type=float | str),
    ] = Field(default=3600.0, description="How long a reward may take: seconds, or '10m', '1h', '7d'.")
    default_reward: Number | None = Field(default=0.0, description="Counted when none comes; null for unknown.")
    explore: Annotated[float, Field(strict=True, ge=0, le=1)] | None = Field(
        default=None, description="The share of traffic spread evenly. If left out, 0.1, or 0 under Split."
    )
    margin: Annotated[Number, Field(gt=0)] | None = Field(default=None, description="Smaller gaps do not matter.")
    reward_range: tuple[Number, Number] | None = Field(default=None, description="Others are refused.")
    rewards: Literal["first", "sum"] = Field(default="first", description="Keep the first reward, or add them up.")
    bandit: bytes | None = Field(default=None, description="A saved Bandit to start from, in base64.")
    simulated: Flag = Field(default=False, description="Label the traffic as simulated.")


class DecisionRequest(Message):
    context: Context = Field(default=None, description="Named features, or a list of numbers.")
    arms: OfferedArms | None = Field(
        default=None,
        description="The arms on offer: names, an object from each name to its features, or rows with `arm`.",
        examples=[["a", "b"], {"a": {"price": 95, "tags": ["sale"], "photo": [0.1, 0.7]}, "b": {"price": 12}}],
    )
    n: Annotated[int, Field(strict=True, ge=1, le=limits.SLATE)] | None = Field(
        default=None, description="Ask for a slate of this many distinct arms."
    )
    unit: Key | None = Field(
        default=None,
        description="A user, to be kept on one arm and counted once. A slate or an open catalogue only logs it.",
    )
    id: Key | None = Field(default=None, description="Your own id, which makes a retry safe.")


class RewardRequest(Message):
    id: Key = Field(description="The decision's id.")
    reward: Annotated[Number | Annotated[Flag, AfterValidator(float)], expecting("a finite number")]
    event: Key | None = Field(default=None, description="With rewards='sum', tells one reward from another.")


class DecisionBatch(Message):
    decisions: list[DecisionRequest] = Field(max_length=limits.BATCH, fail_fast=True)


class RewardBatch(Message):
    rewards: list[RewardRequest] = Field(max_length=limits.BATCH, fail_fast=True)


class AddArm(Message):
    kind: Literal["add_arm"] = "add_arm"
    arm: Label
    features: Features | None = None


class SetStatus(Message):
    """A paused arm may be resumed. A retired one is gone for good, though its rows stay in the log."""

    kind: Literal["pause_arm", "resume_arm", "retire_arm"]
    arm: Label


class SetPolicy(Message):
    """Switch to another policy, trained on the whole log."""

    kind: Literal["set_policy"] = "set_policy"
    policy: Policy


class Conclude(Message):
    """Send all traffic to one arm: by default, the verdict's winner."""

    kind: Literal["conclude"] = "conclude"
    arm: Label | None = None


class Reopen(Message):
    kind: Literal["reopen"] = "reopen"


class Forget(Message):
    """Delete these units' decisions and rewards, and all that was learned from them."""

    kind: Literal["forget"] = "forget"
    units: list[Key] = Field(min_length=1, max_length=limits.BATCH, fail_fast=True)


Change = AddArm | SetStatus | SetPolicy | Conclude | Reopen | Forget


class ChangeRequest(RootModel[Annotated[Change, Field(discriminator="kind")]]):
    """One change to a running experiment."""
