"""`polyarm book`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from polyarm.cli import options
from polyarm.core.errors import InputError, listed, shown


def book(
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Where to draw.")] = Path("book"),
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Just this one, such as figure-2.2. Repeatable.")
    ] = None,
    runs: Annotated[
        int | None, typer.Option(metavar="N", min=2, help="Runs for each figure, in place of its own number.")
    ] = None,
    kind: Annotated[Literal["png", "svg", "pdf"], typer.Option("--format", help="The kind of file.")] = "png",
    seed: options.Seed = 0,
) -> None:
    """Draw the figures of Sutton and Barto's chapter on bandits."""
    from polyarm.book.contents import FIGURES
    from polyarm.book.drawing import RunOptions

    for name in only or ():
        if name not in FIGURES:
            raise InputError(f"There is no figure {shown(name)}. Choose from {listed(FIGURES, most=30)}.")
    out.mkdir(parents=True, exist_ok=True)
    for name in only or FIGURES:
        path = out / f"{name}.{kind}"
        FIGURES[name](RunOptions(runs, seed)).savefig(path)
        print(path, flush=True)
