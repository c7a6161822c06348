"""`polyarm simulate`."""

import contextlib
import math
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from polyarm.cli import options
from polyarm.cli.output import note, note_lookalikes, note_sums, save, show
from polyarm.core.errors import InputError, listed, shown

if TYPE_CHECKING:
    from polyarm.environments.ratings import Ratings
    from polyarm.simulation.result import Result

_ON_COUNTS = ["EpsilonGreedy(0.1)", "UCB()", "Thompson(Beta())", "Auto()"]
_WITHOUT_CONTEXT = ["EpsilonGreedy(0.1)", "UCB()", "Thompson()", "Auto()"]
# The first is blind to the context, and so shows what the context is worth.
_WITH_CONTEXT = ["UCB()", "EpsilonGreedy(0.1, Linear())", "UCB(model=Linear())", "Auto()"]
_ON_RATINGS = ["Uniform()", "Thompson()", "Auto()"]
# Weighing an item's features against a user's costs about as much as a linear model of so many features.
_RATINGS_FEATURES = 15


def simulate(
    env: Annotated[str | None, typer.Option(metavar="TEXT", help='An environment, such as "GaussianArms(10)".')] = None,
    counts: Annotated[Path | None, typer.Option(metavar="FILE", help="Your trials and successes for each arm.")] = None,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table whose rows are contexts, and labels arms.")
    ] = None,
    ratings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with a row for each item that a user rated.")
    ] = None,
    policy: options.Policies = None,
    steps: Annotated[
        int | None,
        typer.Option(metavar="N", help="Steps in a run. [default: the total trials, the rows, or 1000]"),
    ] = None,
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="Runs to average. [default: up to 1000; fewer if long]")
    ] = None,
    delay: Annotated[int, typer.Option(metavar="N", help="Hand rewards over in batches, every N steps.")] = 0,
    swing: Annotated[
        str | None, typer.Option(metavar="FACTORS", help="Multiply all means by each in turn, such as 1,1,1.6.")
    ] = None,
    swing_every: Annotated[int | None, typer.Option(metavar="N", help="Steps for each factor of --swing.")] = None,
    swing_smooth: Annotated[bool, typer.Option("--swing-smooth", help="Move evenly from factor to factor.")] = False,
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="The labels of --table.")] = None,
    user: Annotated[str | None, typer.Option(metavar="COLUMN", help="The users of --ratings.")] = None,
    item: Annotated[str | None, typer.Option(metavar="COLUMN", help="The items of --ratings.")] = None,
    reward: Annotated[str | None, typer.Option(metavar="COLUMN", help="What an item of --ratings pays.")] = None,
    offered: Annotated[int | None, typer.Option(metavar="N", help="Items on offer at a step. [default: 20]")] = None,
    features: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Use only these of --ratings. Repeat it, or use commas."),
    ] = None,
    liked: Annotated[float | None, typer.Option(metavar="RATING", help="Pay 1 from this rating up, else 0.")] = None,
    clicks: Annotated[bool, typer.Option("--clicks", help="Take --reward as the chance of being paid 1.")] = False,
    arm: options.Arm = None,
    trials: options.Trials = None,
    successes: options.Successes = None,
    encoding: options.Encoding = None,
    threads: Annotated[int | None, typer.Option(metavar="N", help="[default: all cores]")] = None,
    scheduler: options.Scheduler = None,
    seed: options.Seed = None,
    as_json: options.Json = False,
    plot: options.Plot = None,
) -> None:
    """Compare policies on your own data or a made-up problem."""
    if sum(source is not None for source in (env, counts, table, ratings)) != 1:
        raise InputError(
            'Give exactly one of --env "GaussianArms(10)", --counts FILE, --table FILE and --ratings FILE.'
        )
    given = {"user": user, "item": item, "reward": reward, "features": options.split_names(features)}
    paid = {"offered": offered, "liked": liked, "clicks": clicks or None}
    of_ratings = {name: value for name, value in (given | paid).items() if value is not None}
    if of_ratings and ratings is None:
        raise InputError(f"--{next(iter(of_ratings))} describes --ratings, which was not given.")
    if label is not None and table is None:
        raise InputError("--label names a column of --table, which was not given.")
    if (arm, trials, successes) != (None, None, None) and counts is None:
        raise InputError("--arm, --trials and --successes name columns of --counts, which was not given.")
    if encoding is not None and env is not None:
        raise InputError("--encoding is that of --counts, --table or --ratings, and none was given.")
    if swing is None and (swing_every is not None or swing_smooth):
        raise InputError("--swing-every and --swing-smooth describe --swing, which was not given.")
    if swing is not None and swing_every is None:
        raise InputError("--swing needs --swing-every: how many steps each factor lasts, such as a day's traffic.")

    import polyarm as pa
    from polyarm.core import executors
    from polyarm.core.spec import count

    policies = [pa.parse_policy(text) for text in policy or ()]
    if counts is not None:
        environment: pa.Environment = pa.CountArms(counts, arm, trials, successes, encoding)
    elif table is not None:
        environment = pa.LabelledTable(table, label or "label", encoding=encoding)
    elif ratings is not None:
        environment = _read_ratings(ratings, encoding=encoding, **of_ratings)
    else:
        environment = pa.parse_environment(env or "")
    note_lookalikes(environment.names or ())
    world = environment.start()
    defaults, width = _WITH_CONTEXT if world.x.size else _WITHOUT_CONTEXT, world.x.size
    if isinstance(environment, pa.CountArms):
        note_sums(environment.counts)
        defaults = _ON_COUNTS
    if isinstance(environment, pa.Ratings):
        _note_columns(environment.columns)
    if environment.offers_vary:
        defaults, width = _ON_RATINGS, _RATINGS_FEATURES
    policies = policies or [pa.parse_policy(text) for text in defaults]
    on_counts = isinstance(environment, pa.CountArms)
    if on_counts and pa.Uniform() not in policies:
        policies.insert(0, pa.Uniform())
    if swing is not None:
        environment = pa.Swinging(environment, _factors(swing), count("--swing-every", swing_every), swing_smooth)
    if runs is None:
        runs = _usual_runs(steps or environment.natural_steps, world.means.size, width)

    with executors.scheduler(scheduler) as client:
        result = pa.simulate(policies, environment, steps, runs, seed, delay=delay, threads=threads, executor=client)
    note(result.title)
    if on_counts:
        _show_gains(result, policies.index(pa.Uniform()), as_json)
    else:
        _show_summary(result, as_json)
    if plot:
        save(result.plot(), plot)


def _read_ratings(path: Path, **arguments: Any) -> "Ratings":
    from polyarm.environments.ratings import ColumnsLeftOut, Ratings

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ColumnsLeftOut)  # `_note_columns` says it in the command's terms.
        return Ratings(path, **arguments)


def _note_columns(columns: dict[str, str]) -> None:
    from polyarm.environments.rating_table import LEFT_OUT, OF_ITEM, OF_PAIR, OF_USER

    for role, heading in {
        OF_USER: "Users' features",
        OF_ITEM: "Items' features",
        OF_PAIR: "Features of a user and an item together",
        LEFT_OUT: "Left out, unless listed in --features",
    }.items():
        if names := [name for name in columns if columns[name] == role]:
            note(f"{heading}: {listed(names, most=len(names))}.")


def _factors(text: str) -> list[float]:
    with contextlib.suppress(ValueError):
        factors = [float(part) for part in text.split(",")]
        if all(0 < factor < math.inf for factor in factors):
            return factors
    raise InputError(f"--swing is {shown(text)}, but must be numbers above 0 with commas between, such as 1,1,1.6.")


def _usual_runs(steps: int, arms: int, features: int) -> int:
    """As many as take a few seconds, but enough for an interval."""
    work = max(steps, 1) * arms * (1 + features) ** 2
    return min(max(10**8 // work, 5 if features else 100), 1000)


def _show_summary(result: "Result", as_json: bool) -> None:
    table = result.summary()
    if table["regret"].count():
        show(table, as_json, percent=["optimal", "wrong_pick"])
        return
    reward, margin = result.estimate("reward")
    table = table.with_columns(reward_low=reward - margin, reward_high=reward + margin).fill_nan(None)
    show(table if as_json else table.select("policy", "reward", "reward_low", "reward_high"), as_json)
    note("This environment does not tell its expected rewards, so there is no regret or share of best choices.")


def _show_gains(result: "Result", even_split: int, as_json: bool) -> None:
    table = result.summary().hstack(result.gains(even_split).drop("policy"))
    if not as_json:
        table = table.select("policy", "gain", "gain_low", "gain_high", "reward", "optimal", "wrong_pick")
    show(table, as_json, percent=["reward", "optimal", "wrong_pick"])
    note(
        f"gain: successes expected beyond an even split, in {result.steps:,} trials. Over the rates that "
        "your counts make plausible,\n95% of runs gain between gain_low and gain_high."
    )
