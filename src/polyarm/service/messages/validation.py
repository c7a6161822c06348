"""Checking a request, and wording its refusal as one sentence."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from polyarm.core.errors import InputError, shown
from polyarm.service.messages.fields import PATTERNS_IN_WORDS

_MOST_PROBLEMS = 10_000
Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], given: object) -> Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        # Listing them would take a kilobyte each.
        if error.error_count() > _MOST_PROBLEMS:
            raise InputError(
                f"Over {_MOST_PROBLEMS:,} of the request's fields or values are wrong. Send a few, to see why."
            ) from None
        raise refusal(error.errors(include_url=False)) from None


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
    if problem["type"] in ("model_type", "model_attributes_type"):
        return InputError(f"{where}: got {shown(problem['input'])}; expected an object with named fields.")
    words = PATTERNS_IN_WORDS.get(problem.get("ctx", {}).get("pattern"), problem["msg"]).removeprefix("Value error, ")
    return InputError(f"{where}: got {shown(problem['input'])}; {words[0].lower()}{words[1:]}.")
