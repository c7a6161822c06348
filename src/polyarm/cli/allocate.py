"""`polyarm allocate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from polyarm.cli import options
from polyarm.cli.output import note_lookalikes, note_sums, save, show

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

_MOST_DRAWN = 30


def allocate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Your trials and successes for each arm.")],
    arm: options.Arm = None,
    trials: options.Trials = None,
    successes: options.Successes = None,
    encoding: options.Encoding = None,
    explore: Annotated[float, typer.Option(metavar="SHARE", help="The share of traffic to spread evenly.")] = 0.1,
    seed: Annotated[int | None, typer.Option(hidden=True)] = None,
    as_json: options.Json = False,
    plot: options.Plot = None,
) -> None:
    """Split the next traffic by each arm's chance of being best."""
    from polyarm.inference.allocation import allocation
    from polyarm.tables.counts import read_counts

    # Nothing here is random. --seed is accepted so that a script can pass it to every command.
    if not 0 <= explore <= 1:
        raise typer.BadParameter(f"{explore} is not from 0 to 1.", param_hint="--explore")
    counts = read_counts(file, arm, trials, successes, encoding)
    note_sums(counts)
    note_lookalikes(counts.arms)
    table = allocation(counts, explore)
    show(table, as_json, percent=["rate", "low", "high", "probability_best", "share"])
    if plot:
        save(_draw(table), plot)


def _draw(table: "pl.DataFrame") -> "Figure":
    from matplotlib.ticker import PercentFormatter

    from polyarm.core.figures import COLOURS, fitted, picture, tidy

    top = table.sort("share", "rate", descending=True, maintain_order=True).head(_MOST_DRAWN)
    figure = picture(11, 1.4 + 0.45 * len(top))
    rates, shares = figure.subplots(1, 2, sharey=True)
    rows = range(len(top))
    rates.hlines(rows, top["low"], top["high"], color=COLOURS[0], linewidth=2)
    rates.plot(top["rate"], rows, "o", color=COLOURS[0])
    rates.set_yticks(rows, [fitted(name, 50) for name in top["arm"]], parse_math=False)
    rates.invert_yaxis()
    bars = shares.barh(rows, top["share"], height=0.6, color=COLOURS[1])
    shares.bar_label(bars, fmt="{:.1%}", padding=3)
    shares.margins(x=0.15)
    for axes, title in [(rates, "Rate, with its 95% interval"), (shares, "Share of the next traffic")]:
        tidy(axes, title, "")
        axes.locator_params("x", nbins=5)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    if len(top) < len(table):
        figure.suptitle(f"The {len(top)} largest shares, of {len(table):,} arms")
    return figure
