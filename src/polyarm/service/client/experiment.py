"""One live experiment, as Python sees it."""

import io
import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any, overload

from pydantic_core import to_json

from polyarm.core.errors import InputError, shown
from polyarm.core.files import expanded, replacing
from polyarm.core.forks import check_polars
from polyarm.service import limits
from polyarm.service.messages.conversion import plain, plain_arms, plain_context, policy_text, rows_of
from polyarm.service.messages.replies import Answer, Arm, Decision, Event, Report, RewardStatus, Slate
from polyarm.service.messages.requests import ChangeRequest, DecisionBatch, DecisionRequest, RewardBatch, RewardRequest
from polyarm.service.messages.validation import validated

if TYPE_CHECKING:
    import polars as pl

    from polyarm.bandit.bandit import Bandit
    from polyarm.service.local import LocalBackend
    from polyarm.service.remote import RemoteBackend

Key = str | int


class Experiment:
    """Whatever a call returns is already durable."""

    def __init__(self, backend: "LocalBackend | RemoteBackend", name: str) -> None:
        self._backend, self.name = backend, name

    def __repr__(self) -> str:
        return f"<Experiment {self.name}>"

    @overload
    def decide(
        self, context: Any = None, arms: Any = None, unit: Key | None = None, id: Key | None = None, n: None = None
    ) -> Decision: ...

    @overload
    def decide(
        self, context: Any = None, arms: Any = None, unit: Key | None = None, id: Key | None = None, *, n: int
    ) -> list[Decision]: ...

    def decide(
        self,
        context: Any = None,
        arms: Any = None,
        unit: Key | None = None,
        id: Key | None = None,
        n: int | None = None,
    ) -> Decision | list[Decision]:
        """Choose an arm, or a slate of `n` from the top, among `arms`: names, a dict of their features, or a table.

        A repeated `id` gets its first answer again. So does a `unit`, except in a slate or an open catalogue.
        """
        request = {"context": plain_context(context), "arms": plain_arms(arms), "unit": plain(unit), "id": plain(id)}
        if n is not None:
            request["n"] = plain(n)
        return _decisions(self._backend.decide(self.name, [validated(DecisionRequest, request)])[0])

    def decide_many(
        self,
        contexts: Any,
        arms: Any = None,
        units: Iterable[Key] | None = None,
        ids: Iterable[Key] | None = None,
        n: int | None = None,
    ) -> list[Any]:
        """What `decide` gives for each of `contexts`, or that many times if it is a count. All are made, or none."""
        if isinstance(contexts, Integral):
            if not 0 <= int(contexts) <= limits.BATCH:
                raise InputError(f"Got {contexts} decisions at once. Ask for 0 to {limits.BATCH:,}.")
            contexts = [None] * int(contexts)
        rows = _zipped(context=(contexts, plain_context), unit=(units, plain), id=(ids, plain))
        requests = validated(DecisionBatch, {"decisions": rows}).decisions
        if arms is not None or n is not None:
            # The offer is checked once and shared, as a copy for each row could fill the memory.
            shared = validated(DecisionRequest, {"arms": plain_arms(arms), "n": plain(n)})
            if isinstance(shared.arms, dict):
                limits.check_logged_size(len(requests), len(requests) * len(to_json(shared.arms)))
            for request in requests:
                request.arms, request.n = shared.arms, shared.n
        answers = self._backend.decide(self.name, requests)
        return answers if n is None else list(map(_decisions, answers))

    def reward(self, id: Key, reward: float, event: Key | None = None) -> RewardStatus:
        """Report a decision's reward. It is counted only if the answer is "accepted", and so only once."""
        request = validated(RewardRequest, {"id": plain(id), "reward": plain(reward), "event": plain(event)})
        return self._backend.reward(self.name, [request])[0]

    def reward_many(
        self, ids: Iterable[Key], rewards: Iterable[float], events: Iterable[Key] | None = None
    ) -> list[RewardStatus]:
        rows = _zipped(id=(ids, plain), reward=(rewards, plain), event=(events, plain))
        return self._backend.reward(self.name, validated(RewardBatch, {"rewards": rows}).rewards)

    def report(self) -> Report:
        """The arms' figures and the verdict, which is valid however often it is read."""
        return self._backend.report(self.name)

    def log(self) -> "pl.DataFrame":
        """Every decision, in order, as `evaluate` takes them."""
        import polars as pl

        check_polars()
        buffer = io.BytesIO()
        self._backend.write_log(self.name, buffer, "parquet")
        return pl.read_parquet(buffer.getvalue())

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the log to a .csv or .parquet file, without holding it in memory."""
        target = expanded(path)
        if target.suffix not in (".csv", ".parquet") or not target.parent.is_dir():
            raise InputError(f"Got {shown(str(path))}. Name a .csv or .parquet file in a folder that exists.")
        with replacing(target) as scratch, scratch.open("wb") as file:
            self._backend.write_log(self.name, file, "csv" if target.suffix == ".csv" else "parquet")

    def events(self) -> list[Event]:
        """Every change, starting with the creation."""
        return self._backend.events(self.name)

    def bandit(self) -> "Bandit":
        """A copy of the learner as it stands, with random draws of its own."""
        from polyarm.bandit.bandit import Bandit

        return Bandit.from_bytes(self._backend.bandit(self.name))

    def add_arm(self, arm: Arm, features: Mapping[str, Any] | None = None) -> Event:
        """The learner keeps what it knows. The verdict's comparison starts again, to be fair to the newcomer."""
        return self._change("add_arm", arm=plain(arm), features=plain_context(features))

    def pause_arm(self, arm: Arm) -> Event:
        return self._change("pause_arm", arm=plain(arm))

    def resume_arm(self, arm: Arm) -> Event:
        return self._change("resume_arm", arm=plain(arm))

    def retire_arm(self, arm: Arm) -> Event:
        return self._change("retire_arm", arm=plain(arm))

    def set_policy(self, policy: object) -> Event:
        """Train another policy on the whole log, and switch to it. Traffic is served meanwhile."""
        return self._change("set_policy", policy=policy_text(policy))

    def conclude(self, arm: Arm | None = None) -> Event:
        """Send all traffic to this arm, by default the verdict's winner."""
        return self._change("conclude", arm=plain(arm))

    def reopen(self) -> Event:
        return self._change("reopen")

    def forget(self, *units: Key) -> Event:
        """Delete these units' decisions and rewards, and relearn from the rest."""
        return self._change("forget", units=plain(units))

    def _change(self, kind: str, **details: object) -> Event:
        return self._backend.change(self.name, validated(ChangeRequest, {"kind": kind, **details}).root)


def _decisions(answer: Answer) -> Decision | list[Decision]:
    return answer.decisions if isinstance(answer, Slate) else answer


def _zipped(**columns: tuple[Any, Callable[[Any], Any]]) -> list[dict[str, Any]]:
    """Rows, from each column's values and what makes one of them plain."""
    given = {
        name: list(map(convert, rows_of(values, f"{name}s")))
        for name, (values, convert) in columns.items()
        if values is not None
    }
    if len({len(values) for values in given.values()}) > 1:
        sizes = ", ".join(f"{len(values):,} {name}s" for name, values in given.items())
        raise InputError(f"Got {sizes}. Give as many of each.")
    return [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]
