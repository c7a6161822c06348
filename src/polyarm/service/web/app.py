"""The ASGI application: routes, pages, errors, and the chores that run while it serves."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from polyarm.core.errors import PolyarmError
from polyarm.service.errors import STATUSES, UnavailableError
from polyarm.service.local import LocalBackend
from polyarm.service.messages.validation import refusal
from polyarm.service.web.batcher import Batcher
from polyarm.service.web.bodies import BoundedRoute
from polyarm.service.web.demo import Demo
from polyarm.service.web.guards import Guard, Keyring
from polyarm.service.web.metrics import Metrics
from polyarm.service.web.routes import PROBLEMS, add_loop, add_management

logger = logging.getLogger("polyarm.service")
_STATIC = Path(__file__).with_name("static")
_PAGE_HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


def build_app(local: LocalBackend, keyring: Keyring, demo: Demo | None = None) -> FastAPI:
    metrics = Metrics()
    batcher = Batcher(local, metrics)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        chores = [
            _repeat(lambda: asyncio.to_thread(keyring.refresh), seconds=1),
            _repeat(batcher.settle_quiet_experiments, seconds=0.5),
            _repeat(lambda: asyncio.to_thread(local.purge), seconds=60),
            *([_repeat(lambda: demo.feed(batcher), seconds=0.1)] if demo else []),
        ]
        tasks = [asyncio.create_task(chore) for chore in chores]
        yield
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await batcher.close()

    app = FastAPI(
        title="polyarm",
        version="1",
        summary="Bandit experiments. Whatever is acknowledged is already durable.",
        lifespan=lifespan,
        openapi_url=None,
        redirect_slashes=False,
        responses=PROBLEMS,
        generate_unique_id_function=lambda route: route.name,
    )
    app.router.route_class = BoundedRoute
    add_loop(app.router, batcher, metrics)
    add_management(app.router, local)
    _add_operations(app, local, metrics)
    _add_errors(app, metrics)
    app.add_middleware(Guard, keyring=keyring, metrics=metrics)
    return app


async def _repeat(chore: Callable[[], Awaitable[None]], seconds: float) -> None:
    while True:
        try:
            await chore()
        except UnavailableError:
            pass  # Requests and /healthz report it, and the next round tries again.
        except Exception:
            logger.exception("A background chore failed, and will be tried again.")
        await asyncio.sleep(seconds)


def _add_operations(app: FastAPI, local: LocalBackend, metrics: Metrics) -> None:
    @app.get("/healthz")
    def health() -> dict[str, str]:
        """200 while the store can be used, else 503. It needs no key."""
        try:
            local.check_health()
        except UnavailableError as error:
            # Anyone may ask, so the cause, which names hosts, goes only to the log.
            raise UnavailableError("The store is unavailable. The server's log says why.") from error
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def prometheus() -> Response:
        """This replica's counters, for Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/openapi.json", include_in_schema=False)
    async def description() -> Response:
        # Keys are checked in middleware, which FastAPI cannot see.
        schema: dict[str, Any] = app.openapi() | {"security": [{"key": []}, {}]}
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return JSONResponse(schema)

    @app.get("/", include_in_schema=False)
    @app.get("/docs", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html", headers=_PAGE_HEADERS)

    app.mount("/static", StaticFiles(directory=_STATIC))


def _add_errors(app: FastAPI, metrics: Metrics) -> None:
    last_logged = -float("inf")

    @app.exception_handler(PolyarmError)
    async def explain(request: Request, error: PolyarmError) -> Response:
        nonlocal last_logged
        status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 422)
        metrics.errors.labels(status).inc()
        if status == 503 and time.monotonic() > last_logged + 10:
            last_logged = time.monotonic()
            logger.error("%s", error.__cause__ or error)
        return JSONResponse({"detail": str(error)}, status, {"retry-after": "1"} if status == 503 else None)

    @app.exception_handler(RequestValidationError)
    async def refuse(request: Request, error: RequestValidationError) -> Response:
        return await explain(request, refusal(error.errors()))
