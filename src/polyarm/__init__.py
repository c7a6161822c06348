"""Multi-armed and contextual bandits: one policy object to simulate, decide, evaluate and serve."""

import lazy_loader

from polyarm.core import forks as _forks  # noqa: F401  It has to be watching before the process forks.

# The public names are listed in __init__.pyi, and each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
