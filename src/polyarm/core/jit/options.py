"""The options that Numba compiles with, and the marks by which a function asks for others."""

from collections.abc import Callable
from typing import Any, TypeVar

from polyarm.core.guards import built_in

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


def options_for(function: Callable[..., Any], bounds_checked: bool) -> dict[str, Any]:
    marks = vars(function)
    return {
        "boundscheck": bounds_checked,
        # Division by zero gives infinity, as in NumPy. A check would stop loops from being vectorised.
        "error_model": "numpy",
        "fastmath": marks.get("fastmath", False),
        "forceinline": not marks.get("outlined", False),
        # Our own methods allocate nothing, so they need no reference counts. A user's may allocate.
        "_nrt": not built_in(function),
        "no_cfunc_wrapper": True,
    }


def outlined(function: FunctionT) -> FunctionT:
    """Marks long or seldom-run code, which is not worth copying into each of its callers."""
    vars(function)["outlined"] = True
    return function


def reordered(function: FunctionT) -> FunctionT:
    """Lets a sum be taken in any order, and so vectorised."""
    vars(function)["fastmath"] = {"reassoc", "contract", "nsz"}
    return function


def fused(function: FunctionT) -> FunctionT:
    """Lets a · b + c be one instruction."""
    vars(function)["fastmath"] = {"contract"}
    return function
