"""A store behind `polyarm serve`. It has the methods of `LocalBackend`, each as one HTTP request."""

import os
from typing import IO, Any

import httpx
from pydantic import BaseModel, ValidationError

from polyarm.core.errors import InputError, PolyarmError
from polyarm.service.errors import STATUSES, AccessError, UnavailableError
from polyarm.service.messages import replies
from polyarm.service.messages.requests import (
    Change,
    DecisionBatch,
    DecisionRequest,
    LogFormat,
    RewardBatch,
    RewardRequest,
    Settings,
)
from polyarm.service.messages.validation import Model
from polyarm.service.storage.backup import new_backup_file

_ERRORS = {status: kind for kind, status in STATUSES.items()} | {401: AccessError}
_USUAL_TIMEOUT = httpx.Timeout(60, connect=5)
# Retraining, exporting and copying take as long as the log is.
_NO_TIMEOUT = httpx.Timeout(None, connect=5)


class RemoteBackend:
    def __init__(self, address: str, key: str | None) -> None:
        try:
            self._url = httpx.URL(address)
        except httpx.InvalidURL:
            raise InputError("The server's address is malformed. Expected http://host:port.") from None
        if self._url.userinfo or self._url.query:
            raise InputError("The server's address must hold no secret or query. Pass key=, or set POLYARM_KEY.")
        key = (key or os.environ.get("POLYARM_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError("The API key holds characters that no key has. Copy it again.")
        self._headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {key}"} if key else {})
        self._client: httpx.Client | None = None
        self._process = 0

    def create(self, settings: Settings) -> None:
        self._call("POST", "", replies.Report, settings, _NO_TIMEOUT)

    def listings(self) -> list[replies.Listing]:
        return self._call("GET", "", replies.Listings).experiments

    def decide(self, name: str, requests: list[DecisionRequest]) -> list[replies.Answer]:
        return self._call(
            "POST", f"/{name}/decisions/batch", replies.Decisions, DecisionBatch(decisions=requests)
        ).decisions

    def reward(self, name: str, requests: list[RewardRequest]) -> list[replies.RewardStatus]:
        return self._call("POST", f"/{name}/rewards/batch", replies.Receipts, RewardBatch(rewards=requests)).statuses

    def report(self, name: str) -> replies.Report:
        return self._call("GET", f"/{name}", replies.Report)

    def change(self, name: str, change: Change) -> replies.Event:
        return self._call("POST", f"/{name}/events", replies.Event, change, _NO_TIMEOUT)

    def events(self, name: str) -> list[replies.Event]:
        return self._call("GET", f"/{name}/events", replies.Events).events

    def write_log(self, name: str, file: IO[bytes], format: LogFormat) -> None:
        self._send("GET", f"experiments/{name}/log?format={format}", into=file)

    def bandit(self, name: str) -> bytes:
        return self._send("GET", f"experiments/{name}/bandit")

    def delete(self, name: str) -> None:
        self._send("DELETE", f"experiments/{name}")

    def back_up(self, destination: str | os.PathLike[str]) -> None:
        with new_backup_file(destination) as scratch, scratch.open("wb") as file:
            self._send("GET", "backup", into=file)

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None and self._process == os.getpid():
            client.close()

    def _call(
        self,
        method: str,
        path: str,
        reply: type[Model],
        body: BaseModel | None = None,
        timeout: httpx.Timeout = _USUAL_TIMEOUT,
    ) -> Model:
        content = None if body is None else body.model_dump_json(exclude_unset=isinstance(body, DecisionBatch))
        answer = self._send(method, f"experiments{path}", content=content, timeout=timeout)
        try:
            return reply.model_validate_json(answer)
        except ValidationError:
            raise PolyarmError(f"{self._url} did not answer as polyarm does. Check the address.") from None

    def _send(self, method: str, path: str, into: IO[bytes] | None = None, **options: Any) -> bytes:
        """The answer's body, unless it is streamed `into` a file."""
        # A forked child must not talk over its parent's sockets.
        if self._client is None or self._process != os.getpid():
            self._client = httpx.Client(base_url=self._url, headers=self._headers, timeout=_NO_TIMEOUT)
            self._process = os.getpid()
        try:
            with self._client.stream(method, f"v1/{path}", **options) as response:
                if not response.is_success:
                    raise self._error(response)
                if into is None:
                    return response.read()
                into.writelines(response.iter_bytes())
                return b""
        except httpx.HTTPError as error:
            raise UnavailableError(
                f"{self._url} could not be reached: {error}. Try again with the same ids when it is back."
            ) from None

    def _error(self, response: httpx.Response) -> PolyarmError:
        status = response.status_code
        try:
            return _ERRORS.get(status, PolyarmError)(replies.Problem.model_validate_json(response.read()).detail)
        except ValidationError:
            kind = UnavailableError if response.is_server_error else PolyarmError
            return kind(f"{self._url} answered {status} {response.reason_phrase}, not as polyarm does.")
