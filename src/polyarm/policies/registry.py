"""Every policy, model and schedule by name."""

from polyarm import models, policies, rules
from polyarm.core.errors import InputError, shown
from polyarm.core.schedules import Schedule
from polyarm.core.text import load_specs, parse
from polyarm.models.model import Model
from polyarm.models.regressor.estimators import Estimator
from polyarm.rules.base.rule import Policy


def parse_policy(text: str) -> Policy:
    """The policy that this text spells. The text is parsed, never run.

    >>> parse_policy("UCB(2, Linear)")
    UCB(c=2, model=Linear())
    """
    load_specs(models, rules, policies)
    return parse(text, Policy, (Model, Schedule, Estimator))


def as_policy(policy: Policy | str) -> Policy:
    """A policy, given as itself or as its text."""
    if isinstance(policy, str):
        return parse_policy(policy)
    if isinstance(policy, type) and issubclass(policy, Policy):
        raise InputError(f"{policy.__name__} is a class. Call it to make a policy: {policy.__name__}().")
    if not isinstance(policy, Policy):
        raise InputError(f"Expected a policy, such as Auto() or UCB(c=2), but got {shown(policy)}.")
    return policy
