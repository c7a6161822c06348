"""`polyarm keys`: a server's API keys."""

from contextlib import closing
from typing import Annotated, Literal

import typer

from polyarm.cli.options import DEFAULT_STORE, Json, Store
from polyarm.cli.output import note, show
from polyarm.core.errors import InputError
from polyarm.core.extras import optional


def keys(
    action: Annotated[Literal["add", "list", "revoke"], typer.Argument()],
    name: Annotated[str, typer.Argument(help="Who or what the key is for.", show_default=False)] = "",
    role: Annotated[
        Literal["decide", "read", "admin"],
        typer.Option(help="decide: decisions and rewards. read: reports and metrics. admin: everything."),
    ] = "decide",
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Add, list or revoke the server's API keys. Once a store has had a key, every call needs one."""
    if action != "list" and not name:
        raise InputError(f"Name the key, as in `polyarm keys {action} website`.")
    optional("polyarm.service.storage.keys", "serve")
    from polyarm.service import clock
    from polyarm.service.storage.keys import add_key, read_keys, revoke_key
    from polyarm.service.storage.schema import open_database

    with closing(open_database(store or DEFAULT_STORE, create=action == "add")) as database:
        if action == "add":
            typer.echo(add_key(database, name, role))
            note("Keep this key now: only its hash is stored.")
        elif action == "revoke":
            revoke_key(database, name)
            note("Revoked. Running servers refuse it within a second or two.")
        else:
            import polars as pl

            rows = [
                (each, its_role, f"{clock.moment(created):%Y-%m-%d}", hashed is None)
                for each, its_role, hashed, created in read_keys(database)
            ]
            show(pl.DataFrame(rows, ["name", "role", "created", "revoked"], orient="row"), as_json)
