"""`polyarm serve`: the HTTP service and its dashboard."""

import logging
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from polyarm.cli.options import DEFAULT_STORE, Store
from polyarm.cli.output import note
from polyarm.core.extras import optional


def serve(
    store: Store = None,
    host: Annotated[str, typer.Option(help="Any address but loopback needs API keys.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    demo: Annotated[
        bool, typer.Option("--demo", help="Add simulated visitors. With no --store, nothing is kept.")
    ] = False,
) -> None:
    """Serve live experiments over HTTP, with a dashboard."""

    def announce(address: str) -> None:
        note(f"Serving on {address}" + (f"\nSimulated visitors: {address}/#/demo" if demo else ""))

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    server = optional("polyarm.service.web.server", "serve")
    with ExitStack() as stack:
        if demo and store is None:
            store = str(Path(stack.enter_context(tempfile.TemporaryDirectory()), "demo.db"))
        server.serve(store or DEFAULT_STORE, host, port, demo, announce)
