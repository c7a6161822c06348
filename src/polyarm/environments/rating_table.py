"""Reads a table of ratings: who rated what, and whether each other column describes the user or the item."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, shown
from polyarm.environments.ids import Ids
from polyarm.environments.table_features import TableFeatures

if TYPE_CHECKING:
    import polars as pl

    from polyarm.tables.table import Table

USER, ITEM, REWARD = "user", "item", "reward"
OF_USER, OF_ITEM, OF_PAIR, LEFT_OUT = "user's feature", "item's feature", "pair's feature", "left out"


class RatingTable(NamedTuple):
    """The ratings in order of user, and then of item. Those of user u run from `starts[u]` to `starts[u + 1]`."""

    starts: Ints
    items: Ints
    rewards: Floats
    pairs: Ints
    """Each rating's row in the pairs' features, or nothing if there are none."""
    features: TableFeatures
    roles: dict[str, str]
    doubts: list[str]
    """Remarks on cells that may be slips."""


def read_ratings(
    table: "Table", user: str, item: str, reward: str, features: Sequence[str] | None, chances: bool
) -> RatingTable:
    """With `chances`, rewards must lie from 0 to 1."""
    import polars as pl

    roles = _named_roles(table, user, item, reward, features)
    user, item, reward = list(roles)[:3]
    users, items = Ids(table, user, USER), Ids(table, item, ITEM)
    doubts = users.odd_ids() + items.odd_ids()
    order = _in_order(table, users, items)
    expected = "a chance from 0 to 1, to pay as a click"
    rewards = table.numbers_within(reward, 0, 1, expected) if chances else table.numbers(reward)
    kept: dict[str, dict[str, Any]] = {OF_USER: {user: users.names}, OF_ITEM: {}, OF_PAIR: {}}
    for name in [name for name, role in roles.items() if not role]:
        cells = table.features([name]).to_series().alias("")
        if users.settle(cells):
            roles[name], kept[OF_USER][name] = OF_USER, _checked(table, name, cells, users.firsts)
        elif items.settle(cells):
            roles[name], kept[OF_ITEM][name] = OF_ITEM, _checked(table, name, cells, items.firsts)
        elif features is not None:
            roles[name], kept[OF_PAIR][name] = OF_PAIR, _checked(table, name, cells, np.arange(len(table)))
        else:
            doubts += items.odd_cells(name, cells) or users.odd_cells(name, cells)
    of_users, of_items, of_pairs = map(pl.DataFrame, kept.values())
    found = TableFeatures(of_users, tuple(items.names), of_items, of_pairs, users.names)
    starts = np.append(0, np.bincount(users.codes).cumsum())
    roles = {name: roles.get(name) or LEFT_OUT for name in table.columns}
    return RatingTable(
        starts, items.codes[order], rewards[order], order if kept[OF_PAIR] else order[:0].copy(), found, roles, doubts
    )


def _named_roles(table: "Table", user: str, item: str, reward: str, features: Sequence[str] | None) -> dict[str, str]:
    """By the columns' real names. A feature's role is yet to be found, and empty."""
    roles: dict[str, str] = {}
    for name, role in (user, USER), (item, ITEM), (reward, REWARD), *((name, "") for name in features or ()):
        if taken := roles.get(column := table.find(name)):
            wanted = f"the {role}" if role else "a feature"
            raise InputError(f"{table.name}: {shown(column)} cannot be both the {taken} and {wanted}.")
        roles[column] = role
    return roles | {name: "" for name in table.columns if features is None and name not in roles}


def _in_order(table: "Table", users: Ids, items: Ids) -> Ints:
    """The rows, by user and then by item."""
    keys = users.codes * len(items.names) + items.codes
    order: Ints = keys.argsort(kind="stable")
    if (repeats := order[1:][np.diff(keys[order]) == 0]).size:
        row = int(repeats.min())
        user, item = users.names[int(users.codes[row])], items.names[int(items.codes[row])]
        first = table.where(int((keys == keys[row]).argmax()))
        raise InputError(
            f"{table.where(row)}: user {shown(user)} has already rated item {shown(item)}, in {first}. "
            "Keep one row for each pair, such as the last or their mean."
        )
    return order


def _checked(table: "Table", name: str, cells: "pl.Series", rows: Ints) -> "pl.Series":
    """These rows of a column. What an encoder would refuse is refused here, where its row is known."""
    from polyarm.features.columns import read_columns
    from polyarm.features.schema import Schema

    read_columns(dataclasses.replace(table, columns=(name,)).take(rows), Schema())
    return cells.gather(rows)
