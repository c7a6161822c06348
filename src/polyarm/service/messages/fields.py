"""The kinds of value in a request."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import durationpy
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, GetPydanticSchema, with_config
from pydantic_core import core_schema
from typing_extensions import TypedDict  # Pydantic refuses the standard one before Python 3.12.

from polyarm.features.contexts import LONGEST_VECTOR, MOST_TAGS
from polyarm.service import limits

# PostgreSQL cannot store the NUL character.
_NO_NUL = r"^[^\x00]*$"
_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]*$"
PATTERNS_IN_WORDS = {
    _NO_NUL: "expected text with no NUL character",
    _NAME: "expected letters, digits, '_', '.' and '-', starting with a letter or digit",
}


def expecting(words: str) -> GetPydanticSchema:
    """One plain message for a union, in place of one for each of its members."""
    return GetPydanticSchema(
        lambda source, handler: core_schema.custom_error_schema(
            handler(source), "expected", custom_error_message=f"expected {words}"
        )
    )


def _in_utc(text: str) -> str:
    """As a Bandit reads a time: to the second, and as UTC if it has no zone."""
    given = datetime.fromisoformat(text)
    try:
        return given.replace(microsecond=0, tzinfo=given.tzinfo or UTC).astimezone(UTC).isoformat()
    except OverflowError as error:
        raise ValueError(error) from None


def _unless_empty(numbers: list[float]) -> list[float] | None:
    """An empty list is a missing value, of whatever kind."""
    return numbers or None


@with_config(ConfigDict(extra="forbid"))
class Moment(TypedDict):
    """A date or a time, in ISO 8601. JSON has none, and text that looks like one is a category like any other."""

    time: Annotated[str, Field(max_length=64, examples=["2030-01-31T09:30:00Z"]), AfterValidator(_in_utc)]


Name = Annotated[str, Field(max_length=100, pattern=_NAME, examples=["headline"])]
Identifier = Annotated[str, Field(min_length=1, max_length=limits.IDENTIFIER_CHARACTERS, pattern=_NO_NUL)]
Whole = Annotated[int, Field(strict=True, ge=-(2**63), lt=2**63)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)]
Flag = Annotated[bool, Field(strict=True)]
Label = Annotated[
    Identifier | Whole, expecting(f"text of 1 to {limits.IDENTIFIER_CHARACTERS} characters, or an integer")
]
_Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS, pattern=_NO_NUL)]
_Vector = Annotated[
    list[Number],
    Field(max_length=LONGEST_VECTOR, fail_fast=True, description="A vector."),
    AfterValidator(_unless_empty),
]
_Tags = Annotated[list[_Text], Field(max_length=MOST_TAGS, fail_fast=True, description="Tags.")]
_Plain = Number | Flag | _Text | None
_PLAIN = f"a finite number, a boolean, null, or text of at most {limits.TEXT_CHARACTERS:,} characters"
_VALUE = (
    f"{_PLAIN}; a list of up to {LONGEST_VECTOR:,} finite numbers, or of up to {MOST_TAGS:,} tags; "
    'or a time, as {"time": "2030-01-31T09:30:00Z"}'
)
# The first member that fits is taken, so that a plain value is not tried against the lists.
Value = Annotated[_Plain | Moment | _Vector | _Tags, Field(union_mode="left_to_right"), expecting(_VALUE)]
Features = Annotated[dict[Identifier, Value], Field(max_length=limits.FEATURES)]
Context = (
    Features
    | Annotated[list[Value], Field(min_length=1, max_length=limits.FEATURES, fail_fast=True)]
    | Annotated[_Plain, expecting(_PLAIN)]
)
Policy = Annotated[str, Field(max_length=limits.POLICY_CHARACTERS, pattern=_NO_NUL, examples=["Auto()"])]


class Message(BaseModel):
    """A request or a reply. A misspelt field is refused, never ignored."""

    model_config = ConfigDict(extra="forbid", ser_json_bytes="base64", val_json_bytes="base64")


def is_name(text: object) -> bool:
    return isinstance(text, str) and len(text) <= 100 and re.fullmatch(_NAME, text) is not None


def seconds(wait: object) -> object:
    """A duration in seconds, from a number, a `timedelta`, or text with a unit.

    >>> seconds("90m"), seconds(2.5)
    (5400.0, 2.5)
    """
    try:
        duration = durationpy.from_str(wait.strip().replace(" ", "")) if isinstance(wait, str) else wait
    except durationpy.DurationError:
        raise ValueError("expected seconds, or text such as '30s', '10m', '1h' or '7d'") from None
    return duration.total_seconds() if isinstance(duration, timedelta) else duration
