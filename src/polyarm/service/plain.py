"""From what a Python caller has at hand to what a request can carry."""

from collections.abc import Iterable
from typing import Any

from polyarm.core.errors import InputError, shown


def plain(value: Any, depth: int = 3) -> Any:
    """Arrays, table rows and NumPy's numbers as lists, dicts and Python's own. The request checks the rest."""
    if value is None or type(value) in (str, float, int, bool) or depth == 0:
        return value
    if hasattr(value, "items"):
        return {plain(name, 1): plain(item, depth - 1) for name, item in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist(), depth)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [plain(item, depth - 1) for item in value]
    return value


def plain_context(context: Any) -> Any:
    """One context, in any of the forms that a Bandit takes."""
    if isinstance(context, Iterable) and not isinstance(context, dict | str | bytes):
        from polyarm.tables.contexts import as_row

        context = as_row(context)
    return plain(context)


def rows_of(values: Any, what: str) -> list[Any]:
    """The items of a sequence, or the rows of a pandas or Polars frame."""
    if hasattr(values, "columns"):
        from polyarm.tables.reader import read_table

        table = read_table(values, empty=True)
        return table.features(table.columns).to_dicts()
    if isinstance(values, str | bytes | dict) or not isinstance(values, Iterable):
        raise InputError(f"Got {shown(values)} for {what}. Give a sequence, with one item for each decision.")
    return list(values)


def policy_text(policy: Any) -> str:
    if isinstance(policy, str):
        return policy
    from polyarm.policies.registry import as_policy

    return repr(as_policy(policy))
