"""`polyarm backup`: copy a store while it serves."""

from contextlib import closing
from typing import Annotated

import typer

from polyarm.cli.options import DEFAULT_STORE, Store
from polyarm.cli.output import note
from polyarm.core.extras import optional


def backup(
    destination: Annotated[str, typer.Argument(help="A new file, or an empty postgresql:// database.")],
    store: Store = None,
) -> None:
    """Copy a store of experiments as of one moment, while it serves."""
    optional("polyarm.service.storage.backup", "serve")
    from polyarm.service.storage.backup import back_up
    from polyarm.service.storage.schema import open_database

    with closing(open_database(store or DEFAULT_STORE, create=False)) as database:
        back_up(database, destination)
    note("The copy is complete. It is a store in its own right: give it to --store.")
