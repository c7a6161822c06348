"""Every environment by name."""

from polyarm import environments
from polyarm.core.errors import InputError, shown
from polyarm.core.text import load_specs, parse
from polyarm.environments.environment import Environment


def parse_environment(text: str) -> Environment:
    """The environment that this text spells. The text is parsed, never run.

    >>> parse_environment("GaussianArms(10, drift=0.01)")
    GaussianArms(10, drift=0.01)
    """
    load_specs(environments)
    return parse(text, Environment)


def as_environment(environment: Environment | str) -> Environment:
    if isinstance(environment, str):
        return parse_environment(environment)
    if not isinstance(environment, Environment):
        raise InputError(f"Expected an environment, such as GaussianArms(10), but got {shown(environment)}.")
    return environment
