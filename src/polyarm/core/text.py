"""Reads a spec from its text. The text is parsed, never run."""

import ast
import dataclasses
import difflib
import functools
import importlib
import pkgutil
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any, TypeVar

from polyarm.core.errors import InputError, listed, shown
from polyarm.core.spec import Spec

MOST_CHARACTERS = 1_000_000
MOST_DEPTH = 12
MOST_PARTS = 10_000
SpecT = TypeVar("SpecT", bound=Spec)


@functools.cache
def load_specs(*packages: ModuleType) -> None:
    """Import all the packages' files. A spec is registered by being defined, so there is no list to keep."""
    for package in packages:
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


def parse(text: str, kind: type[SpecT], parts: tuple[type[Spec], ...] = ()) -> SpecT:
    """The spec of this kind that the text spells. Only it and `parts` may be named within."""
    noun = kind.__name__.lower()
    if not isinstance(text, str):
        raise InputError(f"Expected the text of a {noun}, but got {shown(text)}.")
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The {noun}'s text has {len(text):,} characters; the limit is {MOST_CHARACTERS:,}.")
    # Python 3.11 takes quadratic time over the braces of an f-string, before it can be refused.
    _check_parts(text.count("{"), "braces")
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", "it is not Python syntax")
        raise InputError(f"Cannot read the {noun} {shown(text)}: {reason}.") from None
    _check_parts(sum(isinstance(node, ast.Name) for node in ast.walk(tree)), "names")
    known = {name: cls for name, cls in Spec.named.items() if issubclass(cls, (kind, *parts))}
    spec = _value(tree, known, 0)
    if not isinstance(spec, kind):
        names = sorted(name for name, cls in known.items() if issubclass(cls, kind))
        raise InputError(f"{shown(text)} names no {noun}. Choose from {listed(names, most=40)}.")
    return spec


def _check_parts(count: int, what: str) -> None:
    if count > MOST_PARTS:
        raise InputError(f"The text has {count:,} {what}; the limit is {MOST_PARTS:,}.")


def specs_within(spec: Spec) -> Iterator[Spec]:
    """The spec, and every other that its text names."""
    yield spec
    for value in vars(spec).values():
        if isinstance(value, Spec):
            yield from specs_within(value)


def _value(node: ast.expr | None, known: dict[str, type[Spec]], depth: int) -> Any:
    if depth > MOST_DEPTH:
        raise InputError(f"The text is nested more than {MOST_DEPTH} deep.")

    def inner(child: ast.expr | None) -> Any:
        return _value(child, known, depth + 1)

    match node:
        case ast.Constant(value=str() | None as value):
            return value
        case ast.Constant(value=int() | float() as value):
            return _finite(value)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as value)):
            return -_finite(value)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return tuple(map(inner, items))
        case ast.Dict(keys=keys, values=values):
            return dict(zip(map(_key, map(inner, keys)), map(inner, values), strict=True))
        case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="pa" | "polyarm"), attr=name):
            return _build(_find(name, known), [], {})
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(value=ast.Name(id="pa" | "polyarm"), attr=name)):
            cls, keywords = _find(name, known), {str(each.arg): inner(each.value) for each in node.keywords}
            if len(keywords) < len(node.keywords):
                raise InputError(f"{name} is given the same parameter twice.")
            return _build(cls, list(map(inner, node.args)), keywords)
    raise InputError(
        f"The text holds something at character {getattr(node, 'col_offset', 0) + 1} that is not a number, "
        "a string, a list, a dict or a call such as UCB(c=2)."
    )


def _finite(number: float) -> float:
    """Any other would not read back from a spec's own text."""
    if number > sys.float_info.max:
        raise InputError(f"A number in the text is {shown(number)}, but must be finite, and below 1e308.")
    return number


def _key(value: object) -> object:
    if not isinstance(value, str | int | float):
        raise InputError(f"A dict's key is {shown(value)}, but must be a string or a number.")
    return value


def _find(name: str, known: dict[str, type[Spec]]) -> type[Spec]:
    if name in known:
        return known[name]
    lowered = {each.lower(): each for each in known}
    close = difflib.get_close_matches(name[:80].lower(), lowered, n=1)
    advice = f"Did you mean {lowered[close[0]]}?" if close else f"Choose from {listed(sorted(known), most=40)}."
    raise InputError(f"Unknown name {shown(name)}. {advice} (An arm's name goes in quotes.)")


def _build(cls: type[Spec], arguments: list[Any], keywords: dict[str, Any]) -> Spec:
    try:
        return cls(*arguments, **keywords)
    except TypeError as error:
        names = ", ".join(field.name for field in dataclasses.fields(cls)) or "nothing"  # type: ignore[arg-type]
        reason = str(error).rpartition("__init__() ")[2][:200]
        raise InputError(f"{cls.__name__} {reason}. It takes: {names}.") from None
