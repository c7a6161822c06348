"""Checks on what a user's method returns, before our own code relies on it."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from polyarm.core.errors import CodeError

Method = Callable[..., Any]
MethodT = TypeVar("MethodT", bound=Method)
# From a user's method and its name, the same method with a check on its result.
Guard = Callable[[Method, str], Method]


def built_in(thing: Any) -> bool:
    return bool(thing.__module__.partition(".")[0] == "polyarm")


def short_name(function: Method) -> str:
    """Such as Medians.update."""
    return function.__qualname__.rpartition("<locals>.")[2]


def guarded(guard: Guard) -> Callable[[MethodT], MethodT]:
    """Marks a method of a base class. Where a user's class overrides it, that method runs inside the guard."""

    def mark(method: MethodT) -> MethodT:
        vars(method)["guard"] = guard
        return method

    return mark


@functools.cache
def guarded_methods(cls: type) -> dict[str, Method]:
    """The methods that a user wrote for this class and that have a guard, each inside it."""
    found = {}
    for base in filter(built_in, cls.__mro__):
        for name, original in vars(base).items():
            if hasattr(original, "guard") and not built_in(method := getattr(cls, name)):
                found[name] = original.guard(method, short_name(method))
                vars(found[name])["guards"] = method
    return found


def returns_number(method: Method, name: str) -> Method:
    message = f"{name} returned NaN or nothing, but must return a number. An untried arm's score or mean is math.inf."

    def checked(self: Any, *arguments: Any) -> Any:
        value = method(self, *arguments)
        if value is None or value != value:
            raise CodeError(message)
        return value * 1

    return checked
