"""Reading a request's body within a limit, straight into its model."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from polyarm.core.errors import InputError
from polyarm.service import limits
from polyarm.service.errors import TooLargeError
from polyarm.service.messages.requests import Settings
from polyarm.service.messages.validation import validated

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class BoundedRoute(APIRoute):
    """For endpoints that take a `body` and path parameters, and return a model.

    FastAPI's general handler is slower, and parses with a recursive reader where pydantic's limits nesting. So the
    route's ASGI application is replaced. The signature still makes the OpenAPI page.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, endpoint, **options)
        parameter = inspect.signature(endpoint).parameters.get("body")
        if parameter is None:
            return
        model, status = parameter.annotation, self.status_code or 200
        sparse = self.response_model_exclude_none
        limit = limits.CREATE_BYTES if model is Settings else limits.BODY_BYTES

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            body = validated(model, _parsed(await _read(scope, receive, limit) or b"{}"))
            reply = await endpoint(body=body, **scope["path_params"])
            text = reply.model_dump_json(exclude_none=sparse)
            await Response(text, status, media_type="application/json")(scope, receive, send)

        self.app = app


def _parsed(body: bytes) -> object:
    # Commas and brackets within strings do not count, but taking the strings out is slow and seldom needed.
    if _is_crowded(body) and _is_crowded(_STRING.sub(b"", body, limits.BODY_VALUES)):
        raise TooLargeError(
            f"The body holds over {limits.BODY_VALUES:,} values, or over {limits.BODY_CONTAINERS:,} lists and "
            "objects. Send it in smaller batches."
        )
    try:
        return from_json(body, cache_strings="keys")
    except ValueError as error:
        raise InputError(f"The body must be one JSON object, but it is not JSON: {error}.") from None


def _is_crowded(text: bytes) -> bool:
    return len(text) > limits.BODY_CONTAINERS and (
        text.count(b",") > limits.BODY_VALUES or text.count(b"[") + text.count(b"{") > limits.BODY_CONTAINERS
    )


async def _read(scope: Scope, receive: Receive, limit: int) -> bytes:
    """Starlette's limit wraps only the reading. Around a whole route it answers in plain text, and errors are JSON."""
    body = b""

    async def read(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal body
        body = await Request(scope, receive).body()

    async def refuse(response: Message) -> None:
        raise TooLargeError(f"The body is over {limit // 2**20} MiB. Send it in smaller batches.")

    try:
        await RequestBodyLimitMiddleware(read, limit)(scope, receive, send=refuse)
    except ClientDisconnect:
        raise InputError("The body was cut short.") from None
    return body
