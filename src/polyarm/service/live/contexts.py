"""Contexts are learned long after they are accepted, so whatever could clash then is refused now.

An experiment's first context fixes the form of all later ones, and a feature's first value fixes its kind.
"""

from typing import Any

from polyarm.core.errors import InputError, shown
from polyarm.service import limits
from polyarm.service.fields import Context

NAMED, SINGLE = "named features", "a single value"
_KINDS: dict[type, str] = {float: "number", bool: "boolean", str: "text"}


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
        return {str(place): value for place, value in enumerate(context)}
    if isinstance(context, dict):
        return context
    return {} if context is None else {"value": context}


def check(context: Context, form: str, known: dict[str, str], new: dict[str, str]) -> None:
    """Refuse a context that clashes with earlier ones. Features that it brings are added to `new`."""
    if form_of(context) != form and context != {}:
        raise InputError(
            f"This experiment's context is {form}, but got {form_of(context) or 'none'}. "
            "Send {} if all of it is missing."
        )
    for name, value in named(context).items():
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
