"""`simulate`: how would these policies do in this environment?"""

from collections.abc import Iterable, Mapping
from typing import Any

from polyarm.core.errors import InputError
from polyarm.core.numerics.random import seed_word
from polyarm.core.spec import count
from polyarm.environments.environment import Environment
from polyarm.environments.registry import as_environment
from polyarm.policies.registry import as_policy
from polyarm.rules.base.rule import Policy
from polyarm.simulation.plan import Plan
from polyarm.simulation.progress import progress_bar
from polyarm.simulation.recorder import check_size, recorded_runs
from polyarm.simulation.result import Result
from polyarm.simulation.spread import all_cores, spread

MOST_STEPS = 10**11
MOST_RUNS = 10**7


def simulate(
    policies: Policy | str | Iterable[Policy | str] | Mapping[str, Policy | str],
    environment: Environment | str,
    steps: int | None = None,
    runs: int = 200,
    seed: int | None = None,
    *,
    delay: int = 0,
    last: int | None = None,
    record: bool | Iterable[int] = False,
    threads: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> Result:
    """Run each policy `runs` times, for `steps` steps. All of them meet the same problems and the same luck.

    A dict gives the policies labels. `steps` defaults to a table's own size, or 1,000. `delay=d` hands the
    rewards over in batches, every d steps. `last=n` makes the summary score only the last n steps.
    `record=True`, or a list of runs' numbers, keeps each of their steps for `Result.records`.
    A seed fixes the result, whatever the number of `threads`, which is all the cores unless given, and
    also on an `executor`: a Dask client, or any from `concurrent.futures`.

    >>> import polyarm as pa
    >>> result = simulate(pa.Always(1), pa.GaussianArms([3, 1], sd=0), steps=10, runs=2)
    >>> result.summary().select("reward", "regret", "optimal").row(0)
    (1.0, 20.0, 0.0)
    """
    if isinstance(policies, str) or not isinstance(policies, Iterable):
        policies = [policies]
    chosen = [as_policy(each) for each in (policies.values() if isinstance(policies, Mapping) else policies)]
    if not chosen:
        raise InputError("There is no policy to simulate. Give at least one, such as Auto().")
    labels = list(map(str, policies)) if isinstance(policies, Mapping) else list(map(repr, chosen))
    environment = as_environment(environment)
    steps = count("steps", environment.natural_steps if steps is None else steps, most=MOST_STEPS)
    runs = count("runs", runs, most=MOST_RUNS)
    plan = Plan(
        environment,
        steps,
        runs,
        scored=steps if last is None else count("last", last, most=steps),
        delay=count("delay", delay, least=0),
        seed=seed_word(seed),
        recorded=recorded_runs(record, runs),
    )
    check_size(plan, len(chosen))
    threads = all_cores() if threads is None else count("threads", threads, most=1024)
    with progress_bar("Simulating", progress) as show:
        return Result(labels, spread(chosen, plan, threads, executor, show), plan)
