"""Who may call: API keys and their roles, and checks that keep other web pages out."""

import ipaddress
import re
from collections.abc import Iterable
from functools import lru_cache

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from polyarm.service.storage.connection import Connection
from polyarm.service.storage.keys import digest, read_keys
from polyarm.service.web.metrics import Metrics


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Keyring:
    """The store's keys, as last read. Once a store has had a key, or off loopback, every call needs one."""

    def __init__(self, database: Connection, exposed: bool) -> None:
        self.database, self.required = database, exposed
        self.roles: dict[str, str] = {}
        self.refresh()

    def refresh(self) -> None:
        keys = read_keys(self.database)
        self.roles = {hashed: role for _, role, hashed, _ in keys if hashed is not None}
        self.required = self.required or bool(keys)


def role_needed(method: str, path: str) -> str | None:
    """The role, besides admin, that may make this call; None if anyone may. What is not listed needs admin."""
    match method, path.split("/")[1:]:
        case "GET" | "HEAD", [""] | ["docs"] | ["openapi.json"] | ["healthz"] | ["static", _]:
            return None
        case "POST", ["v1", "experiments", _, "decisions" | "rewards", *rest] if rest in ([], ["batch"]):
            return "decide"
        case "GET", ["metrics"] | ["v1", "experiments"] | ["v1", "experiments", _] | ["v1", "experiments", _, "events"]:
            return "read"
    return "admin"


class Guard:
    """ASGI middleware. It answers before any of the body is read."""

    def __init__(self, app: ASGIApp, keyring: Keyring, metrics: Metrics) -> None:
        self.app, self.keyring, self.metrics = app, keyring, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope["method"], scope["path"], scope["headers"]) if scope["type"] == "http" else None
        if refusal is None:
            await self.app(scope, receive, send)
            return
        status, detail = refusal
        self.metrics.errors.labels(status).inc()
        challenge = {"www-authenticate": "Bearer"} if status == 401 else None
        await JSONResponse({"detail": detail}, status, challenge)(scope, receive, send)

    def _refusal(self, method: str, path: str, pairs: Iterable[tuple[bytes, bytes]]) -> tuple[int, str] | None:
        headers = dict(pairs)
        host = headers.get(b"host", b"")
        # A page whose name is made to resolve to this machine still sends its own name as the Host.
        if not self.keyring.required and not _names_loopback(host):
            return 403, "Without API keys, this server answers only as localhost. Run `polyarm keys add`."
        needed = role_needed(method, path)
        if needed is None:
            return None
        if _from_another_site(headers, host):
            return 403, "Other web pages may not call this server. Call it from your own server's code."
        if not self.keyring.required:
            return None
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        role = self.keyring.roles.get(digest(key.strip())) if scheme.lower() == b"bearer" else None
        if role is None:
            return 401, "This server needs a valid API key, sent as `Authorization: Bearer KEY`."
        if role not in (needed, "admin"):
            return 403, f"This call needs a key with the role {needed}, but this key's role is {role}."
        return None


@lru_cache(maxsize=64)
def _names_loopback(host: bytes) -> bool:
    return is_loopback(re.sub(r":\d+$", "", host.decode("latin-1")))


def _from_another_site(headers: dict[bytes, bytes], host: bytes) -> bool:
    # The browser's own word comes first, since a proxy may have rewritten the Host.
    if site := headers.get(b"sec-fetch-site"):
        return site not in (b"same-origin", b"none")
    return b"origin" in headers and headers[b"origin"].partition(b"://")[2].lower() != host.lower()
