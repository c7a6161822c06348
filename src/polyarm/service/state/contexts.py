"""Contexts are learned long after they are accepted, so whatever could clash then is refused now.

An experiment's first context fixes the form of all later ones, and a feature's first value fixes its kind.
"""

from datetime import datetime
from typing import Any

from pydantic_core import from_json

from polyarm.core.errors import InputError, shown
from polyarm.service import limits
from polyarm.service.messages.fields import Context

NAMED, SINGLE = "named features", "a single value"
_KINDS: dict[type, str] = {float: "number", bool: "boolean", str: "text", dict: "time"}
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


def from_log(text: str) -> Any:
    """A logged context, as a Bandit takes it."""
    return parse_times(from_json(text)) if '{"time":' in text else from_json(text)


def check(context: Context, form: str, known: dict[str, str], new: dict[str, str]) -> None:
    """Refuse a context that clashes with earlier ones. Features that it brings are added to `new`."""
    if form_of(context) != form and context != {}:
        raise InputError(
            f"This experiment's context is {form}, but got {form_of(context) or 'none'}. "
            "Send {} if all of it is missing."
        )
    values = named(context)
    # Nearly every context brings nothing new, which this sees with no loop in Python.
    if list(map(known.get, values)) == list(map(_KINDS.get, map(type, values.values()))):
        return
    for name, value in values.items():
        if value is not None:
            kind = known.get(name) or new.setdefault(name, _KINDS[type(value)])
            if kind != _KINDS[type(value)]:
                raise InputError(
                    f"Feature {shown(name)} has held {kind} values so far, but got {shown(value)}. "
                    "Send the same kind, or use a new name."
                )
    if len(known) + len(new) > limits.FEATURES:
        raise InputError(
            f"An experiment holds at most {limits.FEATURES:,} feature names. Put what varies in the values."
        )
