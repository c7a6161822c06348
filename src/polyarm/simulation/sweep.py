"""`sweep`: how does a policy's reward depend on its parameters?"""

import inspect
import itertools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from polyarm.core.errors import InputError, shown
from polyarm.environments.environment import Environment
from polyarm.policies.registry import as_policy
from polyarm.rules.base.rule import Policy
from polyarm.simulation.result import Result, frame
from polyarm.simulation.simulate import simulate

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

MOST_SETTINGS = 10_000


class Sweep:
    def __init__(self, result: Result, policies: list[Policy], settings: list[dict[str, Any]]) -> None:
        self.result, self.policies, self.settings = result, policies, settings

    def summary(self) -> "pl.DataFrame":
        """A simulation's summary, with a column for each swept parameter."""
        swept = {}
        for name in self.settings[0]:
            values = [setting[name] for setting in self.settings]
            swept[name] = values if all(isinstance(value, int | float) for value in values) else list(map(repr, values))
        labels, *measures = self.result.summary()
        return labels.to_frame().hstack([*frame(**swept), *measures])

    def curves(self) -> "pl.DataFrame":
        return self.result.curves()

    @property
    def best(self) -> Policy:
        """The policy that earns the most."""
        return self.policies[int(self.result.gains()["gain"].to_numpy().argmax())]

    def plot(self) -> "Figure":
        """Mean reward against the first swept parameter, with a line for each setting of the others."""
        from polyarm.simulation.plots import draw_sweep

        title = f"{type(self.policies[0]).__name__} on {self.result.title}"
        return draw_sweep(title, self.settings, *self.result.estimate("reward"))

    def __repr__(self) -> str:
        return f"{self.result.title}\n{self.summary()}"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def sweep(make: Callable[..., Policy], /, environment: Environment | str, **arguments: Any) -> Sweep:
    """Simulate `make(**setting)` for every combination of the parameters that are given as lists.

    `make` is a policy's class, or any function that returns a policy. The arguments of `simulate` are passed
    on to it; any other that is not a list is the same in every setting.

    >>> import polyarm as pa
    >>> sweep(pa.Always, arm=[0, 1], environment=pa.BernoulliArms([0.2, 0.9]), steps=10, runs=2).best
    Always(1)
    """
    options = {name: arguments.pop(name) for name in inspect.signature(simulate).parameters if name in arguments}
    grid = {
        name: [value.item() if hasattr(value, "item") else value for value in values]
        for name, values in arguments.items()
        if isinstance(values, Iterable) and not isinstance(values, str | dict)
    }
    combinations = list(itertools.islice(itertools.product(*grid.values()), MOST_SETTINGS + 1))
    if not grid or not 0 < len(combinations) <= MOST_SETTINGS:
        raise InputError(
            f"sweep needs lists of values, such as c=[0.5, 1, 2], and takes {MOST_SETTINGS:,} settings at most."
        )
    settings = [dict(zip(grid, combination, strict=True)) for combination in combinations]
    try:
        inspect.signature(make).bind(**arguments)
    except TypeError as error:
        raise InputError(f"Cannot sweep {getattr(make, '__name__', shown(make))}: {error}.") from None
    policies = [as_policy(make(**arguments | setting)) for setting in settings]
    return Sweep(simulate(policies, environment, **options), policies, settings)
