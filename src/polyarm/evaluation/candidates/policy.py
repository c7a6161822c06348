"""A policy as a candidate: it is fitted on the log, and judged by its exploiting choice."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from polyarm.bandit.bandit import Bandit
from polyarm.core.arrays import Ints
from polyarm.core.errors import InputError, shown
from polyarm.core.problem import Problem
from polyarm.core.spec import Spec
from polyarm.evaluation.candidates.bandit_policy import BanditPolicy, as_table, columns_of
from polyarm.evaluation.candidates.candidate import Candidate, TargetPolicy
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
        self.names = _names(policy, log)
        self.contextual = policy.contextual and log.context is not None
        self.learns = not is_fixed(policy)
        self.costly = self.contextual and is_costly(policy)
        self.seed = seed
        check_rewards(policy, policy.reward_range, log)
        self.bandit = Bandit(self.names, policy, seed)
        self._columns = columns_of(self.bandit, log)
        as_it_is = not self.learns and (explores or not isinstance(policy, Wrapper))
        self._frozen = self.bandit if as_it_is else None
        self.as_bandit = self._fitted

    def target_policy(self, rows: Ints) -> TargetPolicy:
        self._frozen = self._frozen or self.bandit.greedy()
        # A fixed policy fills every position alike: Always("a") is the worth of "a" in a slot.
        random = np.random.default_rng([self.seed, rows[0]]) if self.learns else None
        form = as_table if self.contextual else None
        return BanditPolicy(self.policy, self._frozen, self._columns, form, random).simplified(self.log)

    def advance(self, bandit: Bandit) -> None:
        """Go on with its bandit as `train` returned it, which may be a copy from another process."""
        self.bandit, self._frozen = bandit, None

    def _fitted(self) -> Bandit:
        """Afresh and in the log's own order, which matters to a policy that forgets."""
        bandit, rows = Bandit(self.names, self.policy, self.seed), np.arange(len(self.log))
        return train(self.policy, bandit, self.log, thinned(rows, COSTLY_FITTED) if self.costly else rows)


def train(policy: Policy, bandit: Bandit, log: Log, rows: Ints) -> Bandit:
    """The bandit, once it has learned these rows. Its policy comes first, for the reason given in `BanditPolicy`."""
    names = np.array(bandit.arms, object)
    for chunk in log.chunks(rows):
        contexts = log.contexts(chunk) if policy.contextual else None
        bandit.update_many(names[log.arm[chunk]], log.reward[chunk], contexts, log.propensity[chunk])
    return bandit


def is_fixed(policy: Policy) -> bool:
    while isinstance(policy, Wrapper) and not policy.keyed:
        policy = policy.policy
    return isinstance(policy, Always | Split | Uniform)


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


def _names(policy: Policy, log: Log) -> list[Any]:
    """The arms that the log shows, then any others that the policy names: integers where either has them so."""
    named = {arm_text(arm): arm for arm in named_arms(policy)}
    integers = not any(isinstance(arm, str) for arm in named.values()) if named else log.integer_arms
    names = {
        arm: int(arm) if integers and re.fullmatch("0|-?[1-9][0-9]{0,18}", arm) else arm
        for arm in log.arms[: log.shown]
    }
    return list((names | named).values())
