"""Reading a request's body within a limit, straight into its model."""

import inspect
import re
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json

from polyarm.core.errors import InputError
from polyarm.service import limits
from polyarm.service.messages.fields import validated
from polyarm.service.messages.requests import Settings

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class BoundedRoute(APIRoute):
    """For endpoints that take a `body` and path parameters, and return a model.

    FastAPI's general handler would read a body of any size, and parse it with a recursive reader. Pydantic's
    own reader limits nesting, and is several times quicker. The signature still makes the OpenAPI page.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        parameter = inspect.signature(self.endpoint).parameters.get("body")
        if parameter is None:
            return super().get_route_handler()
        model, endpoint, status = parameter.annotation, self.endpoint, self.status_code or 200
        limit = limits.CREATE_BYTES if model is Settings else limits.BODY_BYTES

        async def handle(request: Request) -> Response:
            body = validated(model, _parsed(await _read(request, limit) or b"{}"))
            reply = await endpoint(body=body, **request.path_params)
            return Response(reply.model_dump_json(), status, media_type="application/json")

        return handle


def _parsed(body: bytes) -> object:
    # Marks within strings do not count, but taking the strings out is slow and seldom needed.
    if _is_crowded(body) and _is_crowded(_STRING.sub(b"", body, limits.BODY_VALUES)):
        raise HTTPException(
            413,
            f"The body holds over {limits.BODY_VALUES:,} values, or over {limits.BODY_CONTAINERS:,} lists and "
            "objects. Send it in smaller batches.",
        )
    try:
        return from_json(body, cache_strings="keys")
    except ValueError as error:
        raise InputError(f"The body must be one JSON object, but it is not JSON: {error}.") from None


def _is_crowded(text: bytes) -> bool:
    return len(text) > limits.BODY_CONTAINERS and (
        text.count(b",") > limits.BODY_VALUES or text.count(b"[") + text.count(b"{") > limits.BODY_CONTAINERS
    )


async def _read(request: Request, limit: int) -> bytes:
    pieces: list[bytes] = []
    size, more = 0, True
    promised = int(request.headers.get("content-length", 0))
    while more and max(size, promised) <= limit:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise HTTPException(400, "The body was cut short.")
        pieces.append(message.get("body", b""))
        size, more = size + len(pieces[-1]), message.get("more_body", False)
    if max(size, promised) > limit:
        raise HTTPException(413, f"The body is over {limit // 2**20} MiB. Send it in smaller batches.")
    return b"".join(pieces)
