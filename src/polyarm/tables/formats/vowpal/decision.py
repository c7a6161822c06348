"""One logged decision, in terms that the text format and DSJSON share."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from polyarm.core.errors import InputError, shown

TAG, CATEGORY, NUMBER, VECTOR = "tag", "category", "number", "vector"


class Feature(NamedTuple):
    namespace: str
    name: str
    kind: str
    #: None for a tag; else text, a float or a tuple of floats.
    value: Any


Features = tuple[Feature, ...]


class Action(NamedTuple):
    #: The id or tag that the log gives it, if any.
    tag: str
    features: Features


@dataclass(frozen=True)
class Decision:
    line: int
    context: Features
    #: Where actions have features, the chosen one's place among them. Otherwise its number.
    chosen: int
    cost: float
    probability: float
    actions: tuple[Action, ...] = ()
    #: Where actions are only numbers, those that were allowed. Empty if all were.
    allowed: tuple[int, ...] = ()
    #: The chance that the logger had of dropping it.
    dropped: float = 0.0

    def __post_init__(self) -> None:
        if not 0 < self.probability <= 1:
            raise BadLine(f"the probability is {self.probability:g}. Expected one above 0 and at most 1.", self.line)


#: A decision, or the reason for which a record is left out.
Records = Iterable[Decision | str]
UNLABELLED = "with no cost"


class BadLine(InputError):
    """The reader adds the file's name."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(cause)
        self.line = line


def finite(value: Any, what: str) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise BadLine(f"{what} is {shown(value)}. Expected a finite number.")


def refuse_slots() -> BadLine:
    return BadLine(
        "this is a decision with several slots (--ccb_explore_adf or --slates), whose probabilities depend on the "
        "other slots. Expected one choice, as in --cb or --cb_adf."
    )
