"""A policy as a candidate: it is fitted on the log, and judged by its exploiting choice."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError, shown
from polyarm.core.problem import Problem
from polyarm.core.spec import Spec
from polyarm.evaluation.candidates.bandit_policy import BanditPolicy, arm_or_any
from polyarm.evaluation.candidates.candidate import Candidate, TargetPolicy
from polyarm.evaluation.candidates.seat import Seat
from polyarm.evaluation.log.log import Log, arm_text, thinned
from polyarm.models.linear.linear import Linear
from polyarm.models.linear.logistic import Logistic
from polyarm.policies.wrapper import Wrapper
from polyarm.rules.always import Always
from polyarm.rules.base.rule import Policy
from polyarm.rules.split import Split
from polyarm.rules.uniform import Uniform

#: The most rows that a costly policy is fitted on, and judged on.
COSTLY_FITTED = 100_000
COSTLY_JUDGED = 500_000


class PolicyCandidate(Candidate):
    def __init__(self, policy: Policy, log: Log, seed: int, explores: bool) -> None:
        if policy.keyed and log.context is None:
            raise InputError(f"{policy!r} needs a context, and none was named. Name the log's context columns.")
        self.policy, self.log = policy, log
        self.names = names_for(policy, log)
        self.contextual = policy.contextual and log.context is not None
        self.learns = not is_fixed(policy)
        self.costly = (self.contextual and is_costly(policy)) or (
            self.learns and (log.wide or (log.featured and policy.offers))
        )
        self.seed = seed
        check_rewards(policy, policy.reward_range, log)
        self.bandit, self.seat = self._new()
        self.ignores_features = (
            self.learns and not policy.offers and (log.described or (log.featured and not _registers(policy, log)))
        )
        as_it_is = not self.learns and (explores or not isinstance(policy, Wrapper))
        self._frozen = self.bandit if as_it_is else None
        self._choice = policy if explores else _innermost(policy)
        self.as_bandit = self._fitted

    def target_policy(self, rows: Ints) -> TargetPolicy:
        if self.log.wide and isinstance(self._choice, Always | Uniform):
            arm = self.log.places[arm_text(self._choice.arm)] if isinstance(self._choice, Always) else None
            return functools.partial(arm_or_any, arm)
        self._frozen = self._frozen or self.bandit.greedy()
        # Always("a") is the worth of "a" in a slot, so it fills every position alike.
        ranks = not isinstance(self._choice, Always | Uniform)
        return BanditPolicy(self.policy, self._frozen, self.seat, ranks).for_part(self.log)

    def _new(self, shipped: bool = False) -> tuple[Bandit, Seat]:
        contexts = Log.contexts if self.contextual else None
        return seated(self.policy, self.log, contexts, self.seed, shipped)

    def advance(self, bandit: Bandit) -> None:
        """Go on with its bandit as `train` returned it, which may be a copy from another process."""
        self.bandit, self._frozen = bandit, None

    def _fitted(self) -> Bandit:
        """Afresh and in the log's own order, which matters to a policy that forgets."""
        (bandit, seat), rows = self._new(shipped=True), np.arange(len(self.log))
        return seat.teach(bandit, self.log, thinned(rows, COSTLY_FITTED) if self.costly else rows)


def seated(
    policy: Policy, log: Log, contexts: Callable[[Log, Ints], Any] | None, seed: int, shipped: bool = False
) -> tuple[Bandit, Seat]:
    """A new bandit for a log. It takes any arm if it must, or if it is to be `shipped` from a log of offers."""
    names, features = names_for(policy, log), log.arm_features or {}
    takes_offers = policy.offers and log.open
    if _registers(policy, log):
        bandit = Bandit({name: features.get(arm_text(name), {}) for name in names}, policy, seed)
    elif any(True for _ in named_arms(policy)) or not (takes_offers or log.wide or (shipped and log.open)):
        bandit = Bandit(names, policy, seed)
    else:
        bandit = Bandit(None, policy, seed)
        # Its own arms are those that it chooses among when it is offered none.
        own = [] if log.changing else names
        if takes_offers and shipped:
            own = list(dict.fromkeys([*own, *(_name(arm, log.integer_arms) for arm in features)]))
        for name in own:
            bandit.add_arm(name, features.get(arm_text(name)) if takes_offers else None)
    return bandit, Seat.of(names, log, contexts, bandit if takes_offers else None)


def _registers(policy: Policy, log: Log) -> bool:
    """Whether it takes no offers, but can use features that the arms always have, as `Linear` can."""
    able = policy.contextual and not policy.keyed and not policy.offers
    return able and log.arm_features is not None and not log.wide


def train(policy: Policy, bandit: Bandit, seat: Seat, log: Log, rows: Ints) -> Bandit:
    """The bandit, once it has learned these rows. Its policy comes first, for the reason given in `BanditPolicy`."""
    return seat.teach(bandit, log, rows)


def _innermost(policy: Policy) -> Policy:
    while isinstance(policy, Wrapper) and not policy.keyed:
        policy = policy.policy
    return policy


def is_fixed(policy: Policy) -> bool:
    return isinstance(_innermost(policy), Always | Split | Uniform)


def is_costly(policy: Policy) -> bool:
    """Whether, given a context, it runs on a model that is not linear."""
    model = policy.resolve(Problem((0, 1), features=1)).estimator
    return not policy.keyed and not isinstance(model, Linear | Logistic)


def check_rewards(who: object, allowed: tuple[float, float], log: Log) -> None:
    for reward in (log.reward.min(), log.reward.max()):
        if not allowed[0] <= reward <= allowed[1]:
            raise InputError(
                f"{who!r} takes rewards from {allowed[0]:g} to {allowed[1]:g}, but {shown(log.reward_name)} in "
                f"{log.name} reaches {reward:g}. Normal() and Linear() take any reward."
            )


def named_arms(spec: Spec) -> Iterator[Any]:
    """The arms that a policy's parameters name."""
    if isinstance(spec, Always):
        yield spec.arm
    for field in dataclasses.fields(spec):  # type: ignore[arg-type]
        value = getattr(spec, field.name)
        if isinstance(value, Spec):
            yield from named_arms(value)
        elif isinstance(value, dict):
            yield from value


def names_for(policy: Policy, log: Log) -> list[Any]:
    """The arms that the log shows or, if it is open, offers; then any others that the policy names.

    They are integers where either has them so.
    """
    named = {arm_text(arm): arm for arm in named_arms(policy)}
    integers = not any(isinstance(arm, str) for arm in named.values()) if named else log.integer_arms
    arms = log.arms[: log.shown]
    if log.open and log.offers is not None:
        arms = tuple(log.arms[arm] for arm in np.unique(log.offers.arms).tolist())
    return list(({arm: _name(arm, integers) for arm in arms} | named).values())


def _name(arm: str, integers: bool) -> int | str:
    return int(arm) if integers and re.fullmatch("0|-?[1-9][0-9]{0,18}", arm) else arm
