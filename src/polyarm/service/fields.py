"""The kinds of value in a request, and how a refusal of one is worded."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema, ValidationError
from pydantic_core import core_schema

from polyarm.core.errors import InputError, shown
from polyarm.service import limits

# PostgreSQL cannot store the NUL character.
_NO_NUL = r"^[^\x00]*$"
_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]*$"
_PATTERNS = {
    _NO_NUL: "expected text with no NUL character",
    _NAME: "expected letters, digits, '_', '.' and '-', starting with a letter or digit",
}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}


def expecting(words: str) -> GetPydanticSchema:
    """One plain message for a union, in place of one for each of its members."""
    return GetPydanticSchema(
        lambda source, handler: core_schema.custom_error_schema(
            handler(source), "expected", custom_error_message=f"expected {words}"
        )
    )


Name = Annotated[str, Field(max_length=100, pattern=_NAME, examples=["headline"])]
Identifier = Annotated[str, Field(min_length=1, max_length=limits.IDENTIFIER_CHARACTERS, pattern=_NO_NUL)]
Whole = Annotated[int, Field(strict=True, ge=-(2**63), lt=2**63)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)]
Flag = Annotated[bool, Field(strict=True)]
Label = Annotated[
    Identifier | Whole, expecting(f"text of 1 to {limits.IDENTIFIER_CHARACTERS} characters, or an integer")
]
Value = Annotated[
    Number | Flag | Annotated[str, Field(max_length=limits.TEXT_CHARACTERS, pattern=_NO_NUL)] | None,
    expecting(f"a finite number, a boolean, null, or text of at most {limits.TEXT_CHARACTERS:,} characters"),
]
Features = Annotated[dict[Identifier, Value], Field(max_length=limits.FEATURES)]
Context = Features | Annotated[list[Value], Field(min_length=1, max_length=limits.FEATURES)] | Value
Policy = Annotated[str, Field(max_length=limits.POLICY_CHARACTERS, pattern=_NO_NUL, examples=["Auto()"])]


class Message(BaseModel):
    """A request or a reply. A misspelt field is refused, never ignored."""

    model_config = ConfigDict(extra="forbid", ser_json_bytes="base64", val_json_bytes="base64")


Model = TypeVar("Model", bound=BaseModel)


def checked(model: type[Model], **given: object) -> Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise refusal(error.errors()) from None


def is_name(text: object) -> bool:
    return isinstance(text, str) and len(text) <= 100 and re.fullmatch(_NAME, text) is not None


def refusal(problems: Sequence[Mapping[str, Any]]) -> InputError:
    """One sentence from pydantic's list. Of a union's members, the one that got furthest speaks."""
    problem = max(problems, key=lambda each: (len(each["loc"]), not each["type"].endswith("_type")))
    # Pydantic puts the types of a union's members among the names of the fields.
    path = [str(part)[:80] for part in problem["loc"] if not re.match(r"[a-z-]+\[|custom-error", str(part))]
    where = ".".join(path) or "the request"
    if problem["type"] == "missing":
        return InputError(f"{where} is required.")
    if problem["type"] == "extra_forbidden":
        return InputError(f"{where} is not a known field. Check its spelling.")
    if problem["type"] == "union_tag_not_found":
        return InputError("kind is required.")
    if problem["type"] == "json_invalid":
        return InputError(f"The body must be one flat JSON object. {problem['msg']}.")
    words = _PATTERNS.get(problem.get("ctx", {}).get("pattern"), problem["msg"]).removeprefix("Value error, ")
    return InputError(f"{where}: got {shown(problem['input'])}; {words[0].lower()}{words[1:]}.")


def seconds(wait: object) -> object:
    """A duration in seconds, from a number or from text with a unit.

    >>> seconds("90m"), seconds(2.5)
    (5400.0, 2.5)
    """
    if not isinstance(wait, str):
        return wait
    match = re.fullmatch(r"\s*([0-9]{1,12}(?:\.[0-9]{1,9})?)\s*(ms|s|m|h|d)\s*", wait)
    if match is None:
        raise ValueError("expected seconds, or text such as '30s', '10m', '1h' or '7d'")
    return float(match[1]) * _SECONDS[match[2]]
