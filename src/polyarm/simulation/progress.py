"""A progress bar on standard error, for work that lasts."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_PATIENCE_SECONDS = 0.5


@contextlib.contextmanager
def progress_bar(label: str, wanted: bool | None) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share done. With `None`, only a terminal or notebook shows the bar."""
    if wanted is None:
        wanted = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    started = time.monotonic()
    with contextlib.ExitStack() as stack:
        bar = None

        def show(share: float) -> None:
            nonlocal bar
            if wanted and bar is None and time.monotonic() - started > _PATIENCE_SECONDS:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                bar.add_task(label, total=1.0)
            if bar is not None:
                bar.update(bar.task_ids[0], completed=share)

        yield show
