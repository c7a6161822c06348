"""Options that several subcommands share."""

import csv
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_STORE = "polyarm.db"
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def _check_picture(path: Path | None) -> Path | None:
    """Refuse now what would otherwise fail after a long run."""
    if path is not None and path.suffix.lower() not in _PICTURES:
        raise typer.BadParameter(f"{path.name!r} must end in one of {', '.join(_PICTURES)}.")
    if path is not None and not path.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {str(path.parent)!r}.")
    return path


def split_names(names: list[str] | None) -> list[str] | None:
    """Names between commas. One that holds a comma goes in double quotes, as in CSV."""
    return names and [name for row in csv.reader(names, skipinitialspace=True) for name in row if name]


Json = Annotated[bool, typer.Option("--json", help="Print the table as a list of row objects.")]
Plot = Annotated[
    Path | None,
    typer.Option(
        "--plot", metavar="FILE", dir_okay=False, callback=_check_picture, help="Draw it, as PNG, SVG or PDF."
    ),
]
Seed = Annotated[int | None, typer.Option("--seed", metavar="N", help="Fix the random numbers.")]
Policies = Annotated[
    list[str] | None,
    typer.Option("--policy", metavar="POLICY", help='Such as Auto or "UCB(c=2)". Repeat it to compare several.'),
]
Arm = Annotated[str | None, typer.Option("--arm", metavar="COLUMN", help="The column of arms' names.")]
Trials = Annotated[str | None, typer.Option("--trials", metavar="COLUMN", help="The column of trials.")]
Successes = Annotated[str | None, typer.Option("--successes", metavar="COLUMN", help="The column of successes.")]
Store = Annotated[
    str | None,
    typer.Option(
        "--store", envvar="POLYARM_STORE", show_default=DEFAULT_STORE, help="A SQLite file, or a postgresql:// address."
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="The file's encoding, such as cp1251. [default: a guess]"),
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
