"""What a schema knows of one feature, for each kind but a time."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

from polyarm.core.errors import InputError, shown
from polyarm.features.contexts import NUMBER, TAGS, TEXT, VECTOR, Name
from polyarm.features.vocabulary import Vocabulary

_NUMERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


@dataclass(frozen=True)
class Number:
    """A missing number counts as the `first` one seen, with an indicator that says so.

    One that came `late`, after the first context, is measured from its first value and has an indicator for being
    present. The earlier rows, which are 0 in both columns, then read as having lacked it.
    """

    kind: ClassVar[str] = NUMBER
    column: int
    first: Any
    late: bool
    indicator: int | None = None

    def amount(self, value: Any) -> Any:
        """What its column holds, for one value or an array of them."""
        return value - self.first if self.late else value


@dataclass(frozen=True)
class Vector(Number):
    """Numbers that are present or missing together. They have the columns from `column` on, and one indicator."""

    kind: ClassVar[str] = VECTOR


@dataclass(frozen=True)
class Text:
    """A category. If it has several words, and the feature has a vocabulary of `words`, each of them counts too."""

    kind: ClassVar[str] = TEXT
    categories: Vocabulary
    words: Vocabulary | None

    @property
    def numbered(self) -> bool:
        """Categories that are numbers, as in a `pd.Categorical` of them, come as numbers in the frame's rows."""
        return bool(_NUMERAL.fullmatch(next(iter(self.categories.columns), "")))

    def category(self, number: Any) -> str:
        whole = number % 1 == 0 and "." not in next(iter(self.categories.columns))
        return str(int(number) if whole else float(number))


@dataclass(frozen=True)
class Tags:
    kind: ClassVar[str] = TAGS
    tags: Vocabulary


def check_vector_length(name: Name, expected: int, given: int) -> None:
    if given != expected:
        raise InputError(
            f"Feature {shown(name)} has been a vector of {expected:,} numbers, but this one has {given:,}. "
            "Keep each vector to one length, with None for a missing one. Give ids or tags as strings."
        )
