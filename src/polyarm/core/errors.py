"""The errors that polyarm raises on purpose, and help with their wording."""

import reprlib
from collections.abc import Collection

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80


class PolyarmError(Exception):
    """Any error whose message is meant for the user. The command prints it with no traceback."""


class InputError(PolyarmError, ValueError):
    """Something given was refused, and nothing was changed."""


class CodeError(PolyarmError):
    """A user's own rule, model or environment gave a result that cannot be used."""


def shown(value: object) -> str:
    """A value as it stands in a message: its repr, cut to a readable length."""
    try:
        return _SHORT.repr(value)
    except ValueError:  # Python will not print a whole number of thousands of digits.
        return "too long to show"


def listed(values: Collection[object], most: int = 12) -> str:
    """The first few values, for a message.

    >>> listed(["a", 1, "c"], most=2)
    "'a', 1 and 1 more"
    """
    text = ", ".join(shown(value) for value, _ in zip(values, range(most), strict=False))
    return f"{text} and {len(values) - most:,} more" if len(values) > most else text
