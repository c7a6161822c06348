"""Registers the subcommands, and turns errors into messages."""

import _thread
import atexit
import gc
import io
import sys
import threading
import warnings
from typing import Annotated

import typer

from polyarm.cli.allocate import allocate
from polyarm.cli.backup import backup
from polyarm.cli.book import book
from polyarm.cli.evaluate import evaluate
from polyarm.cli.keys import keys
from polyarm.cli.output import note
from polyarm.cli.serve import serve
from polyarm.cli.simulate import simulate
from polyarm.core.errors import PolyarmError

# Plain help starts sooner than Rich's, and leaves brackets in examples alone.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (simulate, allocate, evaluate, book, serve, keys, backup):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("polyarm", version("polyarm"))
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Multi-armed and contextual bandits: simulate, decide, evaluate and serve."""


def _hear_interrupt(ignored: "sys.UnraisableHookArgs") -> None:
    """Python prints and drops a Ctrl-C that lands in a finaliser, or in one of the compiler's callbacks."""
    if ignored.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(ignored)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # Or Python spends half a second at exit on the compiler's objects.
    previous, sys.unraisablehook = sys.unraisablehook, _hear_interrupt
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *place, **details: note(str(message))
            app(arguments, prog_name="polyarm")
    except (PolyarmError, OSError) as error:
        note(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        note("Error: this needs more memory than the machine has. Try fewer rows, arms or runs.")
        sys.exit(1)
    finally:
        sys.unraisablehook = previous
