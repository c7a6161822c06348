"""The forms that a context takes. An experiment's first context fixes the form of all later ones."""

from datetime import datetime
from typing import Any

from pydantic_core import from_json

from polyarm.core.errors import InputError
from polyarm.features.hashed.hashing import MOST_APART
from polyarm.service import limits
from polyarm.service.messages.fields import Context

NAMED, SINGLE = "named features", "a single value"
_INDEXES = list(map(str, range(limits.FEATURES)))


def form_of(context: Context) -> str | None:
    if context is None:
        return None
    if isinstance(context, dict):
        return NAMED
    return f"a list of {len(context)}" if isinstance(context, list) else SINGLE


def example_of(form: str | None) -> Any:
    """A made-up context of this form."""
    if form is None or form in (NAMED, SINGLE):
        return {None: None, NAMED: {"example": 1.0}, SINGLE: "example"}[form]
    return [1.0] * int(form.split()[-1])


def named(context: Context) -> dict[str, Any]:
    """A context as the log's columns have it."""
    if isinstance(context, list):
        return dict(zip(_INDEXES, context, strict=False))
    if isinstance(context, dict):
        return context
    return {} if context is None else {"value": context}


def parse_times(context: Any) -> Any:
    """A request's context, or an arm's features, as a Bandit takes them."""
    if isinstance(context, dict) and dict in map(type, context.values()):
        return dict(zip(context, parse_times([*context.values()]), strict=True))
    if isinstance(context, list) and dict in map(type, context):
        return [datetime.fromisoformat(value["time"]) if type(value) is dict else value for value in context]
    return context


def may_hold_times(text: str) -> bool:
    return '{"time":' in text


def from_log(text: str) -> Any:
    """A logged context, as a Bandit takes it."""
    return parse_times(from_json(text)) if may_hold_times(text) else from_json(text)


def check_form(context: Context, form: str) -> None:
    if form_of(context) != form and context != {}:
        raise InputError(
            f"This experiment's context is {form}, but got {form_of(context) or 'none'}. "
            "Send {} if all of it is missing."
        )


def is_long_list(form: str | None) -> bool:
    """A learner that hashes takes a long list of numbers as one vector, and any other list as separate features."""
    return form not in (None, NAMED, SINGLE) and len(example_of(form)) > MOST_APART


def is_long_and_mixed(context: Context) -> bool:
    return type(context) is list and len(context) > MOST_APART and not {float, bool}.issuperset(map(type, context))
