"""A policy or a saved Bandit is measured before it is built, so that refusing one takes no memory."""

import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress

from polyarm.bandit.bandit import Bandit
from polyarm.bandit.changing_arms import MOST_HELD
from polyarm.core.errors import InputError
from polyarm.core.jit.memory import size_of, within_memory
from polyarm.core.problem import Problem
from polyarm.core.text import specs_within
from polyarm.policies.registry import parse_policy
from polyarm.service import limits
from polyarm.service.messages.replies import Arm


def admit_policy(text: str, arms: Sequence[Arm]) -> None:
    policy = parse_policy(text)
    window = sum(getattr(spec, "window", None) or 0 for spec in specs_within(policy))
    if window > limits.WINDOW:
        raise InputError(
            f"{policy!r} would remember {window:,} updates, and an experiment's limit is {limits.WINDOW:,}. "
            "Use a shorter window, or discount=."
        )
    # A learner holds a bounded number of an open catalogue's items, and one that takes offers holds none.
    spare = 0 if arms else 1 if policy.offers else MOST_HELD
    # A state's large arrays start as zeros, which take no memory until they are written.
    problem = Problem(tuple(arms), features=2 if policy.contextual else 0, contexts=16, spare=spare)
    try:
        with within_memory():
            size = size_of(policy.resolve(problem).start(problem))
    except InputError as error:
        if arms:
            raise
        raise InputError(f"{policy!r} cannot serve an open catalogue, so give the experiment arms. {error}") from None
    limits.check_state_size(f"{policy!r} on {problem.arms:,} arms", size)


def admit_bandit(saved: bytes) -> Bandit:
    # A small file may unpack to a large one. If it is no zip at all, loading it says so.
    unpacked = len(saved)
    with suppress(zipfile.BadZipFile, RuntimeError, ValueError), zipfile.ZipFile(io.BytesIO(saved)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    limits.check_state_size("The saved Bandit", max(unpacked, len(saved)))
    return Bandit.from_bytes(saved, name="the saved Bandit")
