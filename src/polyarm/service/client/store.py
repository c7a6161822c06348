"""The object that `connect` returns."""

import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal, Self

from polyarm.core.errors import InputError
from polyarm.core.files import expanded
from polyarm.service import limits
from polyarm.service.client.experiment import Experiment
from polyarm.service.errors import AccessError
from polyarm.service.messages.conversion import plain, plain_arms, policy_text
from polyarm.service.messages.requests import Settings
from polyarm.service.messages.validation import validated
from polyarm.service.storage.heads import checked_name

if TYPE_CHECKING:
    from polyarm.bandit.bandit import Bandit
    from polyarm.service.local import LocalBackend
    from polyarm.service.remote import RemoteBackend


class Store:
    """A set of experiments. It is safe to share between threads, and to carry across a fork."""

    def __init__(self, backend: "LocalBackend | RemoteBackend") -> None:
        self._backend = backend

    def create(
        self,
        name: str,
        arms: Iterable[str | int] | Mapping[Any, Mapping[str, Any]] | int | None = None,
        policy: object = None,
        wait: str | float | timedelta = "1h",
        default_reward: float | None = 0.0,
        explore: float | None = None,
        margin: float | None = None,
        reward_range: tuple[float, float] | None = None,
        rewards: Literal["first", "sum"] = "first",
        bandit: "Bandit | str | os.PathLike[str] | None" = None,
    ) -> Experiment:
        """Start an experiment, from `arms` and a `policy` (by default `Auto()`) or from a trained `bandit`.

        With no `arms` the catalogue is open, and each `decide` offers its own.
        A decision with no reward after `wait` counts as `default_reward`, or as unknown if that is None.
        `explore` is the share of traffic spread evenly: by default 0.1, or 0 under `Split`.
        Arms within `margin` of each other are equivalent.
        Rewards outside `reward_range` are refused, and the verdict is exact for those within it.
        """
        settings = {
            "name": name,
            "arms": plain_arms(arms),
            "policy": None if policy is None else policy_text(policy),
            "wait": plain(wait),
            "default_reward": plain(default_reward),
            "explore": plain(explore),
            "margin": plain(margin),
            "reward_range": plain(reward_range),
            "rewards": rewards,
            "bandit": _saved(bandit),
        }
        self._backend.create(validated(Settings, settings))
        return Experiment(self._backend, name)

    def experiment(self, name: str) -> Experiment:
        """An experiment that exists already."""
        try:
            self._backend.decide(checked_name(name), [])
        except AccessError:
            # A key may be for reading alone.
            self._backend.events(name)
        return Experiment(self._backend, name)

    def experiments(self) -> list[str]:
        """The experiments' names, in order."""
        return [listing.name for listing in self._backend.listings()]

    def delete(self, name: str) -> None:
        """Delete an experiment and its whole log."""
        self._backend.delete(checked_name(name))

    def backup(self, destination: str | os.PathLike[str]) -> None:
        """Copy the store as of one moment, while it serves, to a new file or an empty PostgreSQL database."""
        self._backend.back_up(destination)

    def close(self) -> None:
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _saved(bandit: "Bandit | str | os.PathLike[str] | None") -> object:
    if isinstance(bandit, str | os.PathLike):
        try:
            limits.check_state_size(f"The saved Bandit {bandit}", expanded(bandit).stat().st_size)
            return expanded(bandit).read_bytes()
        except OSError as error:
            raise InputError(f"The saved Bandit {bandit} could not be read: {error.strerror}.") from None
    return bandit.to_bytes() if hasattr(bandit, "policy") and bandit is not None else bandit
