"""The HTTP interface. Each endpoint is one call to the store."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from polyarm.service.commits.jobs import Job
from polyarm.service.errors import UnavailableError
from polyarm.service.local import LocalBackend
from polyarm.service.messages import replies
from polyarm.service.messages.requests import (
    ChangeRequest,
    DecisionBatch,
    DecisionRequest,
    LogFormat,
    RewardBatch,
    RewardRequest,
    Settings,
)
from polyarm.service.storage.heads import checked_name
from polyarm.service.web.batcher import Batcher
from polyarm.service.web.metrics import Metrics

PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": replies.Problem, "description": words}
    for status, words in {
        401: "An API key is needed.",
        403: "The key's role, the Host or the Origin is not allowed.",
        404: "There is no such experiment.",
        409: "The name is taken.",
        413: "The body is too large.",
        422: "The request was refused, and nothing was changed.",
        503: "The store is unavailable. Try again, with the same ids.",
    }.items()
}
_BYTES = "application/octet-stream"
_MEDIA = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
_ONE = "/v1/experiments/{name}"


def add_loop(router: APIRouter, batcher: Batcher, metrics: Metrics) -> None:
    async def decided(name: str, requests: list[DecisionRequest]) -> list[replies.Answer]:
        decisions = await batcher.run(Job(name, decisions=requests))
        metrics.decisions.labels(name).inc(sum([each.n or 1 for each in requests]))
        return decisions

    async def rewarded(name: str, requests: list[RewardRequest]) -> list[Any]:
        statuses = await batcher.run(Job(name, rewards=requests))
        for status in set(statuses):
            metrics.rewards.labels(name, status).inc(statuses.count(status))
        return statuses

    @router.post(f"{_ONE}/decisions", response_model_exclude_none=True)
    async def decide(name: str, body: DecisionRequest) -> replies.Answer:
        """Choose an arm or, with `n`, a slate. A repeated `id` gets its first answer again."""
        return (await decided(name, [body]))[0]

    @router.post(f"{_ONE}/rewards")
    async def reward(name: str, body: RewardRequest) -> replies.Receipt:
        """Report a decision's reward. It is counted only if `accepted`, and so only once."""
        return replies.Receipt(status=(await rewarded(name, [body]))[0])

    @router.post(f"{_ONE}/decisions/batch", response_model_exclude_none=True)
    async def decide_many(name: str, body: DecisionBatch) -> replies.Decisions:
        """Many decisions. All are made, or none."""
        return replies.Decisions(decisions=await decided(name, body.decisions))

    @router.post(f"{_ONE}/rewards/batch")
    async def reward_many(name: str, body: RewardBatch) -> replies.Receipts:
        """Many rewards, with a status for each."""
        return replies.Receipts(statuses=await rewarded(name, body.rewards))


def add_management(router: APIRouter, local: LocalBackend) -> None:
    @router.post("/v1/experiments", status_code=201)
    async def create(body: Settings) -> replies.Report:
        """Start an experiment."""
        await run_in_threadpool(local.create, body)
        return await run_in_threadpool(local.report, body.name)

    @router.get("/v1/experiments")
    def list_experiments() -> replies.Listings:
        """Every experiment."""
        return replies.Listings(experiments=local.listings())

    @router.get(_ONE)
    def report(name: str) -> replies.Report:
        """The settings, the arms' figures, the verdict and any alarms."""
        return local.report(checked_name(name))

    @router.delete(_ONE, status_code=204)
    def delete(name: str) -> None:
        """Delete the experiment and its whole log."""
        local.delete(checked_name(name))

    @router.post(f"{_ONE}/events")
    async def change(name: str, body: ChangeRequest) -> replies.Event:
        """Add, pause, resume or retire an arm; change the policy; conclude or reopen; or forget units."""
        return await run_in_threadpool(local.change, checked_name(name), body.root)

    @router.get(f"{_ONE}/events")
    def events(name: str) -> replies.Events:
        """Every change, starting with the creation."""
        return replies.Events(events=local.events(checked_name(name)))

    @router.get(f"{_ONE}/log", **_file_of(*_MEDIA.values()))
    def log(name: str, format: LogFormat = "csv") -> Response:
        """Every decision, in order, as `polyarm evaluate` takes them."""

        def write(path: Path) -> None:
            with path.open("wb") as file:
                local.write_log(name, file, format)

        return _download(write, f"{checked_name(name)}.{format}", _MEDIA[format])

    @router.get(f"{_ONE}/bandit", **_file_of(_BYTES))
    def bandit(name: str) -> Response:
        """The learner as it stands, as a file for `Bandit.load`."""
        return Response(local.bandit(checked_name(name)), media_type=_BYTES)

    @router.get("/v1/backup", **_file_of(_BYTES))
    def backup() -> Response:
        """The whole store as of one moment, as a SQLite file."""
        return _download(local.back_up, "polyarm-backup.db", _BYTES)


def _file_of(*media: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {kind: {} for kind in media}}}}


def _download(write: Callable[[Path], None], name: str, media: str) -> Response:
    """The file is finished before any of it is sent, so that a failure is an error and never a short file."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "download")
            write(path)
            # An open file outlives its name, so nothing is left behind however the download ends.
            size, file = path.stat().st_size, path.open("rb")
    except OSError as error:
        raise UnavailableError(f"The server could not write a temporary file: {error.strerror}.") from None
    headers = {"content-disposition": f'attachment; filename="{name}"', "content-length": str(size)}
    return StreamingResponse(_pieces(file), media_type=media, headers=headers)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while piece := file.read(2**20):
            yield piece
