"""Says where a user's code went wrong: in one line if it cannot be compiled, and by name if an index is too large."""

import copy
import difflib
import inspect
import linecache
import re
from collections.abc import Callable
from typing import Any

from numba.core.callconv import CPUCallConv
from numba.core.cpu import CPUContext
from numba.core.errors import TypingError

from polyarm.core.errors import PolyarmError
from polyarm.core.guards import built_in, short_name

# Each caller wraps a callee's error in more text. The marks let the one line be found again.
_MARKED = re.compile("⟦(.*?)⟧")
_COLOURS_AND_DIGESTS = re.compile(r"\x1b\[[\d;]*m|_[0-9a-f]{16}\b")
_NUMBAS_OWN_DETAIL = re.compile(r"^\s*(File \"|During:|There are \d+ candidate)", re.MULTILINE)
_LONGEST_REASON = 240


class CompileError(PolyarmError):
    """A rule, model or environment uses something that Numba cannot compile."""


def located(error: Exception, function: Callable[..., Any]) -> Exception:
    """The error in compiling a function, with the user's line marked in it if the function is theirs."""
    if _MARKED.search(str(error)):
        return error
    if guarded := vars(function).get("guards"):
        return _marked(guarded, None, "it does not take the arguments, or return the kind of value, that it should")
    if built_in(function):
        return error
    place = getattr(error, "loc", None)
    line = place.line if place and place.filename == function.__code__.co_filename else None
    return _marked(function, line, _reason(error))


def missing(cls: type, name: str) -> Exception:
    """For a class that leaves a method to a base class that has none to give."""
    methods = {key: value for key, value in vars(cls).items() if inspect.isfunction(value) and not built_in(value)}
    reason = f"{cls.__name__} needs a method named {name}"
    nearest = difflib.get_close_matches(name, methods, n=1) or list(methods)
    return _marked(methods[nearest[0]], None, reason) if nearest else TypingError(reason)


def in_one_line(error: Exception, otherwise: str) -> CompileError:
    found = _MARKED.search(str(error))
    return CompileError(found[1] if found else f"Cannot compile {otherwise}: {_reason(error)}.")


def _marked(function: Callable[..., Any], line: int | None, reason: str) -> Exception:
    file, line = function.__code__.co_filename, line or function.__code__.co_firstlineno
    source = linecache.getline(file, line).strip()
    where = f'"{file}", line {line}' + (f" ({source})" if source else "")
    return TypingError(f"⟦Cannot compile {short_name(function)}, at {where}: {reason}.⟧")  # type: ignore[no-any-return]


def _reason(error: Exception) -> str:
    text = _NUMBAS_OWN_DETAIL.split(_COLOURS_AND_DIGESTS.sub("", str(error)))[0]
    text = re.sub(r"Failed in nopython mode pipeline \(.*\)|>>>", "", text)
    return " ".join(text.split())[:_LONGEST_REASON].rstrip(".") or type(error).__name__


class _NamingCalls(CPUCallConv):  # type: ignore[misc]
    def return_user_exc(self, builder: Any, exc: Any, exc_args: Any = None, *rest: Any, **named: Any) -> None:
        if exc is IndexError and exc_args:
            exc_args = (f"In {self.context.culprit}: {exc_args[0]}",)
        super().return_user_exc(builder, exc, exc_args, *rest, **named)


class _NamingContext(CPUContext):  # type: ignore[misc]
    call_conv = property(_NamingCalls)


def naming(context: Any, culprit: str) -> Any:
    """A copy of Numba's context, in whose code an IndexError names the culprit. Numba's own says nothing of where."""
    context = copy.copy(context)
    context.__class__, context.culprit, context.cached_internal_func = _NamingContext, culprit, {}
    return context
