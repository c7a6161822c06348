"""Imports of the libraries that come with an extra."""

import importlib
from typing import Any

from polyarm.core.errors import PolyarmError


class MissingExtraError(PolyarmError, ImportError):
    """A feature needs a library that is not installed."""


def optional(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        advice = f'In polyarm\'s folder, run: pip install ".[{extra}]"'
        raise MissingExtraError(f"This needs {error.name}, which comes with the {extra} extra. {advice}") from error
