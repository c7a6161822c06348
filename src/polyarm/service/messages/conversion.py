"""From what a Python caller has at hand to what a request can carry."""

from collections.abc import Iterable, Mapping
from typing import Any

from polyarm.core.errors import InputError, shown
from polyarm.features.contexts import TAGS, TIME, VECTOR, as_row, as_value, table_rows
from polyarm.features.hashed.offers import as_offer
from polyarm.service import clock

_JSON = {str, float, int, bool, type(None)}


def plain(value: Any) -> Any:
    """NumPy's numbers as Python's own, and any sequence of them as a list. The request checks the rest."""
    if type(value) in _JSON:
        return value
    value = _scalar(value)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(map(_scalar, value))
    return value


def _scalar(value: Any) -> Any:
    return value.tolist() if type(value) not in _JSON and hasattr(value, "tolist") else value


def plain_context(context: Any) -> Any:
    """One context, or an arm's features, in any of the forms that a Bandit takes."""
    if context is None:
        return None
    if isinstance(context, str | bytes) or not isinstance(context, Iterable):
        return _scalar(context)
    row = as_row(context)
    if _JSON.issuperset(map(type, row.values() if isinstance(row, dict) else row)):
        return row
    if isinstance(row, dict):
        return {name: _feature(name, value) for name, value in row.items()}
    return [_feature(place, value) for place, value in enumerate(row)]


def _feature(name: str | int, value: Any) -> Any:
    # A dict may be a time as a request spells it.
    if type(value) in _JSON or type(value) is dict:
        return value
    known = as_value(name, value)
    if known is None:
        return None
    kind, content = known
    if kind in (TAGS, VECTOR):
        return list(content) if kind == TAGS else content.tolist()
    if kind != TIME:
        return bool(value) if getattr(value, "dtype", None) == "bool" else content
    try:
        return {"time": clock.moment(int(content) * clock.SECOND).isoformat()}
    except OverflowError:
        raise InputError(f"Feature {shown(name)} is {shown(value)}. Expected a time in the years 1 to 9999.") from None


def plain_arms(arms: Any) -> Any:
    """Names, a count, or names with their features, as a dict or a table."""
    if arms is None:
        return None
    arms = as_offer(arms)
    if isinstance(arms, Mapping):
        return {_scalar(arm): _arm_features(arm, features) for arm, features in arms.items()}
    if isinstance(arms, list) and arms and isinstance(arms[0], Mapping):
        return list(map(plain_context, arms))
    return plain(arms)


def _arm_features(arm: Any, features: Any) -> Any:
    try:
        return plain_context(features)
    except InputError as error:
        raise InputError(f"The arm {shown(arm)}: {error}") from None


def rows_of(values: Any, what: str) -> list[Any]:
    """The items of a sequence, or the rows of a pandas or Polars frame."""
    if hasattr(values, "columns"):
        return table_rows(values, empty=True)
    if isinstance(values, str | bytes | dict) or not isinstance(values, Iterable):
        raise InputError(f"Got {shown(values)} for {what}. Give a sequence, with one item for each decision.")
    return list(values)


def policy_text(policy: Any) -> str:
    if isinstance(policy, str):
        return policy
    from polyarm.policies.registry import as_policy

    return repr(as_policy(policy))
