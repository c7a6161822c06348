"""Creating an experiment."""

import secrets
from typing import Any

from polyarm.core.errors import InputError, shown
from polyarm.policies.registry import parse_policy
from polyarm.rules.split import Split
from polyarm.service import clock, limits
from polyarm.service.commits.group_committer import GroupCommitter
from polyarm.service.errors import ExistsError
from polyarm.service.management.admission import admit_bandit, admit_policy
from polyarm.service.messages.replies import FixedSettings
from polyarm.service.messages.requests import Settings
from polyarm.service.messages.validation import validated
from polyarm.service.state.experiment_state import ExperimentState
from polyarm.service.storage.events import append_event, next_event
from polyarm.service.storage.heads import Head


def create(committer: GroupCommitter, settings: Settings) -> None:
    if settings.reward_range and settings.reward_range[1] - settings.reward_range[0] < limits.LEAST_SPAN:
        raise InputError(
            f"reward_range is {settings.reward_range}. "
            f"Give the low end, then a higher one, at least {limits.LEAST_SPAN:g} above it."
        )
    head = Head(secrets.randbits(47), settings.name, clock.now())
    details, explore = _arms_and_policy(settings), settings.explore
    if explore is None:  # Exploring would move a split off the shares that were asked for.
        explore = 0.0 if isinstance(parse_policy(details["policy"]), Split) else 0.1
    fixed = FixedSettings.model_validate(vars(settings) | {"explore": explore})
    event = next_event(head, "create", fixed.model_dump() | details)
    state = ExperimentState.first(head.key, event, settings.bandit)
    state.check_policy_fits()
    state.make_ready()
    with committer.writer.transaction() as database:
        statement = "INSERT INTO polyarm_experiments VALUES (?, ?, ?, 1, 0, 0, NULL, 0, 0) ON CONFLICT DO NOTHING"
        if not database.run(statement + " RETURNING key", head.key, head.name, head.created):
            raise ExistsError(
                f"There is already an experiment named {shown(head.name)}. Open that one, or pick another name."
            )
        append_event(database, head, event, settings.bandit)
        state.save(database, head)


def _arms_and_policy(settings: Settings) -> dict[str, Any]:
    arms, policy = settings.arms, settings.policy or "Auto()"
    if settings.bandit is not None:
        if arms is not None or settings.policy is not None:
            raise InputError("A saved Bandit brings its own arms and policy. Leave those two out.")
        bandit = admit_bandit(settings.bandit)
        arms = None if bandit.is_open else validated(Settings, {"name": settings.name, "arms": bandit.arms}).arms
        policy = repr(bandit.policy)
    if arms is None and settings.margin is not None:
        raise InputError("margin is for a verdict among listed arms, which an open catalogue has not. Leave it out.")
    names = list(range(arms) if isinstance(arms, int) else arms or ())
    if settings.bandit is None:
        admit_policy(policy, names)
    return {
        "arms": names,
        "features": list(arms.values()) if isinstance(arms, dict) else None,
        "policy": policy,
    }
