"""Running the application on a port."""

import gc
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import closing, suppress

import uvicorn
from prometheus_client import disable_created_metrics
from starlette.types import ASGIApp

from polyarm.core.errors import InputError
from polyarm.service.local import LocalBackend
from polyarm.service.web.app import build_app
from polyarm.service.web.demo import Demo
from polyarm.service.web.guards import Keyring, is_loopback


def serve(
    store: str | os.PathLike[str],
    host: str = "127.0.0.1",
    port: int = 8000,
    demo: bool = False,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve until SIGTERM or Ctrl-C, which let the requests in hand finish. `announce` is given the address."""
    with closing(LocalBackend(store)) as local:
        keyring = Keyring(local.reader, exposed=not is_loopback(host))
        if not is_loopback(host) and not keyring.roles:
            raise InputError(
                f"Serving on {host} lets other machines in, so it needs API keys, and this store has none. "
                "Make one with `polyarm keys add NAME --role admin`, on the same store."
            )
        with listen(host, port) as listener:
            app = build_app(local, keyring, Demo(local) if demo else None)
            name = f"[{host}]" if ":" in host else host
            announce(f"http://{name}:{listener.getsockname()[1]}")
            run(app, listener)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --host or --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: ASGIApp, listener: socket.socket) -> None:
    # Idle connections outlast those of clients and load balancers, which would otherwise race their closing.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=20,
    )
    # Each counter would otherwise bring a second series, with the time of its creation.
    disable_created_metrics()  # type: ignore[no-untyped-call]
    # At its usual pace, the garbage collector takes the requests in flight for growth, and pauses to walk the heap.
    gc.freeze()
    gc.set_threshold(50_000)
    # A commit gives up Python's lock at each statement, and must win it back from a model that is fitting.
    sys.setswitchinterval(0.001)
    # Uvicorn raises the signal again once it has shut down. As an exception, that lets the store be closed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
