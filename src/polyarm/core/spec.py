"""Frozen descriptions whose repr is their text: policies, models, schedules and environments."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from polyarm.core.errors import InputError, shown
from polyarm.core.guards import built_in

EachArm = float | tuple[float, ...] | list[float] | Mapping[Any, float]


class FrozenDict(dict[Any, Any]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


@dataclass_transform(frozen_default=True)
class Spec:
    """Each subclass is a frozen dataclass, and can be named in text."""

    named: ClassVar[dict[str, type["Spec"]]] = {}

    def __init_subclass__(cls, abstract: bool = False) -> None:
        if vars(cls).get("is_view"):  # Of a spec that is also a state.
            return
        dataclasses.dataclass(frozen=True, repr=False, eq="__eq__" not in vars(cls))(cls)
        taken = Spec.named.get(cls.__name__)
        if not abstract and (taken is None or built_in(cls) or not built_in(taken)):
            Spec.named[cls.__name__] = cls

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        # A user's class that is sent to a worker is defined there anew each time. The one in use keeps the name.
        if not built_in(Spec.named.get(cls.__name__, Spec)):
            Spec.named[cls.__name__] = cls
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):  # type: ignore[arg-type]
            object.__setattr__(self, field.name, self.frozen(field.name, getattr(self, field.name)))
        self.check()

    def frozen(self, name: str, value: Any) -> Any:
        """The value as it is kept: hashable, and made of what text can spell."""
        if hasattr(value, "__array__"):
            value = np.asarray(value).tolist()
        if isinstance(value, list | tuple | range):
            return tuple(self.frozen(name, each) for each in value)
        if isinstance(value, Mapping):
            return FrozenDict({self.frozen(name, key): self.frozen(name, each) for key, each in value.items()})
        return value

    def check(self) -> None:
        """Raise `InputError` if a parameter is out of range."""

    def __repr__(self) -> str:
        given = []
        for position, field in enumerate(dataclasses.fields(self)):  # type: ignore[arg-type]
            value = getattr(self, field.name)
            if field.default is dataclasses.MISSING:
                given.append(self.spelled(field.name, value))
            elif field.default != value or (position == 0 and isinstance(value, float)):
                given.append(f"{field.name}={self.spelled(field.name, value)}")
        return f"{type(self).__name__}({', '.join(given)})"

    def spelled(self, name: str, value: Any) -> str:
        return repr(list(value) if isinstance(value, tuple) else value)

    def refuse(self, name: str, expected: str) -> InputError:
        return InputError(f"{type(self).__name__}: {name} is {shown(getattr(self, name))}, but must be {expected}.")

    def check_number(
        self,
        name: str,
        *,
        above: float | None = None,
        least: float | None = None,
        most: float | None = None,
        whole: bool = False,
        optional: bool = False,
        each: bool = False,
    ) -> None:
        """Refuse the parameter unless it is a number in range or, with `each`, a list or dict of them."""
        value = getattr(self, name)
        if value is None and optional:
            return
        values = numbers_in(value) if each else [value]
        if not all(is_number(number, above, least, most, whole) for number in values):
            limits = {"above": above, "at least": least, "at most": most}
            words = " and ".join(f"{word} {limit:,}" for word, limit in limits.items() if limit is not None)
            raise self.refuse(name, f"a {'whole' if whole else 'finite'} number {words}".strip())

    def check_kind(self, name: str, kind: type, example: str) -> None:
        if not isinstance(getattr(self, name), kind):
            raise self.refuse(name, example)


def numbers_in(value: EachArm) -> list[Any]:
    """The numbers of a parameter that may be given for each arm."""
    if isinstance(value, tuple | dict) and value:
        return list(value.values() if isinstance(value, dict) else value)
    return [value]


# Squares and fourth powers of anything smaller, summed over any real number of steps, stay finite.
LARGEST = 1e50


def is_number(
    value: object,
    above: float | None = None,
    least: float | None = None,
    most: float | None = None,
    whole: bool = False,
) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | np.integer if whole else int | float | np.number):
        return False
    number: Any = value
    return bool(
        abs(number) <= (2**62 if whole else LARGEST)
        and number > (-math.inf if above is None else above)
        and (least is None or number >= least)
        and (most is None or number <= most)
    )


def count(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    """An argument that must be a whole number in range."""
    if not is_number(value, least=least, most=most, whole=True):
        limits = f"from {least:,} " + ("up" if most is None else f"to {most:,}")
        raise InputError(f"{name} is {shown(value)}, but must be a whole number {limits}.")
    return int(value)  # type: ignore[call-overload,no-any-return]
