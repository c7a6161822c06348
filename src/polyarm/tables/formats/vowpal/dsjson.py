"""DSJSON, the log of Vowpal Wabbit's client library and of Azure Personalizer: a JSON object for each event."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from polyarm.core.errors import shown
from polyarm.tables.formats.vowpal.decision import (
    CATEGORY,
    NUMBER,
    TAG,
    UNLABELLED,
    VECTOR,
    Action,
    BadLine,
    Decision,
    Feature,
    Records,
    finite,
    refuse_slots,
)
from polyarm.tables.formats.vowpal.text import token


def read_events(text: Iterable[str]) -> Records:
    for number, line in enumerate(text, 1):
        if not line.strip():
            continue
        try:
            event = json.loads(line)
            # A list is a checkpoint of the service that wrote the log.
            if not isinstance(event, list):
                yield _decision(number, event)
        except BadLine as error:
            raise BadLine(str(error), number) from None
        except (ValueError, RecursionError):
            raise BadLine(f"{shown(line.strip())} is not one whole JSON object.", number) from None


def _decision(line: int, event: Any) -> Decision | str:
    _expect(event, dict, "the line", "a JSON object")
    # Vowpal Wabbit's plain --json has the features beside the label.
    context = _expect(event.get("c", event if "_multi" in event else {}), dict, "'c'", "an object of features")
    if "_outcomes" in event or "_slots" in context:
        raise refuse_slots()
    dropped = finite(event.get("pdrop", 0), "'pdrop'")
    if event.get("_skipLearn") or dropped >= 1:
        return "marked as not to be learned from"
    if event.get("_label_cost") is None:
        return "with a reward but no decision" if "RewardValue" in event else UNLABELLED

    # Both run from the action that was taken down the ranking, and actions are numbered from 1.
    ranking, chances = (_expect(event.get(key, []), list, repr(key), "a list") for key in ("a", "p"))
    cost = finite(event["_label_cost"], "'_label_cost'")
    probability = finite(event.get("_label_probability", next(iter(chances), None)), "'_label_probability'")
    if "_labelIndex" in event:
        chosen = _expect(event["_labelIndex"], int, "'_labelIndex'", "a whole number") + 1
    else:
        chosen = _expect(event.get("_label_Action", next(iter(ranking), None)), int, "'_label_Action'", "a number")
    shared = tuple(_features("", context))
    if "_multi" not in context:
        allowed = tuple(_expect(each, int, "an action in 'a'", "a whole number") for each in ranking)
        return Decision(line, shared, chosen, cost, probability, (), allowed if len(allowed) > 1 else (), dropped)
    actions = tuple(map(_action, _expect(context["_multi"], list, "'_multi'", "a list of actions")))
    if not 0 < chosen <= len(actions):
        raise BadLine(f"the label is for action {chosen}, counted from 1, but '_multi' has {len(actions)}.")
    return Decision(line, shared, chosen - 1, cost, probability, actions, (), dropped)


def _action(action: Any) -> Action:
    _expect(action, dict, "an action in '_multi'", "an object of features")
    tag = action.get("_tag", action.get("_id"))
    return Action("" if tag is None else str(tag), tuple(_features("", action)))


def _features(namespace: str, values: dict[str, Any]) -> Iterator[Feature]:
    """An object or a list is a namespace. A name that starts with an underscore is no feature."""
    for name, value in values.items():
        if name == "_text" and isinstance(value, str):
            yield from (token(namespace, word) for word in value.split())
        elif name.startswith("_") or value is None or value is False:
            continue
        elif value is True:
            yield Feature(namespace, name, TAG, None)
        elif isinstance(value, str):
            yield Feature(namespace, name, CATEGORY, value)
        elif isinstance(value, dict | list):
            yield from _items(name, value if isinstance(value, list) else [value])
        else:
            yield Feature(namespace, name, NUMBER, finite(value, f"the feature {shown(name)}"))


def _items(namespace: str, items: list[Any]) -> Iterator[Feature]:
    what = f"a number in {shown(namespace)}"
    if numbers := tuple(finite(item, what) for item in items if isinstance(item, int | float)):
        yield Feature(namespace, "", VECTOR, numbers)
    for item in items:
        if isinstance(item, dict):
            yield from _features(namespace, item)
        elif isinstance(item, list):
            yield from _items(namespace, item)
        elif isinstance(item, str):
            yield Feature(namespace, item, TAG, None)


def _expect(value: Any, kind: type, what: str, expected: str) -> Any:
    if type(value) is not kind:
        raise BadLine(f"{what} is {'missing' if value is None else shown(value)}. Expected {expected}.")
    return value
